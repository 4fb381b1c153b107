"""The steps of resampling: find the taps of each pixel of a run, read them, and blend them.

A pixel has four taps: two pairs of neighbours in a row.
Each step is a loop of its own, so that all but the reading work on many pixels at once.
"""

from typing import Any

import numpy as np
from numpy import float32, int32, int64, uint32, uint64
from numpy.typing import NDArray
lazy from llvmlite import ir
lazy from numba import types

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import inlined, intrinsic

RUN = 128  # Pixels. Few enough that the next run's memory can be on its way while one is blended.
PAIRS, TAPS = 2 * RUN, 4 * RUN
_RAMP = np.arange(RUN, dtype=float32)
# In image pixels for each patch pixel.
_ALIASING_STEP = 2.2  # Beyond it, bilinear sampling skips too much.
_SPARSE_STEP = 16.0  # Beyond it, each pixel waits for cache lines of its own, and a second row doubles them.

type Places = NDArray[np.uint32]
type Offsets = NDArray[np.int64]
type Words = NDArray[np.uint64]
"""Each pair's two colours, with the left one's first channel in the lowest byte."""


@intrinsic
def _read(_: Any, image: Any, offset: Any, kind: Any) -> Any:
    """The number of that kind at any byte of an image, aligned or not."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(image)(context, builder, values[0]).data
        pointer = context.get_value_type(kind.instance_type).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [values[1]]), pointer), align=1)

    return kind.instance_type(image, types.int64, kind), emit


@intrinsic
def _write(_: Any, pixels: Any, offset: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.gep(context.make_array(pixels)(context, builder, values[0]).data, [values[1]])
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=1)

    return types.void(pixels, types.int64, types.uint32), emit


@intrinsic
def _prefetch(_: Any, image: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.gep(context.make_array(image)(context, builder, values[0]).data, [values[1]])
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # To read, to keep, and data.

    return types.void(image, types.int64), emit


@inlined
def _within(position: Any, last: Any) -> Any:
    position = position if position > float32(0) else float32(0)  # Even for NaN.
    return position if position < last else last


@inlined
def affine_maps(poses: NDArray[np.float64], zoom: float, side: int) -> NDArray[np.float64]:
    """For rows of x, y, width, height and angle: the 2×3 maps from a patch's pixel indices to the image's."""
    maps, middle = np.empty((len(poses), 2, 3)), (side - 1) / 2
    for n in range(len(poses)):
        cos, sin = zoom * np.cos(poses[n, 4]) / side, zoom * np.sin(poses[n, 4]) / side
        maps[n, 0, 0], maps[n, 0, 1] = poses[n, 2] * cos, -poses[n, 3] * sin
        maps[n, 1, 0], maps[n, 1, 1] = poses[n, 2] * sin, poses[n, 3] * cos
        for axis in range(2):
            maps[n, axis, 2] = poses[n, axis] - 0.5 - (maps[n, axis, 0] + maps[n, axis, 1]) * middle
    return maps


@inlined
def locate(
    image: Pixels, affine: NDArray[np.float64], side: int, start: int, places: Places, shares: Floats
) -> None:
    """The pairs' columns and then their rows; the shares of their right taps, then of the second pairs.

    Sampling is bilinear. Along an axis that shrinks much, the two pairs lie half a step apart instead.
    Where both shrink very much, they lie in one row.
    """
    zero, half, one = float32(0), float32(0.5), float32(1)
    wide, high = _step(affine[0]), _step(affine[1])
    apart = wide / float32(4) if wide > _ALIASING_STEP else zero
    above, below, smooth = zero, one, one
    if high > _ALIASING_STEP:
        reach = zero if min(wide, high) > _SPARSE_STEP else high / float32(4)
        above, below, smooth = half - reach, half + reach, zero
    right, bottom = float32(image.shape[1] - 1), float32(image.shape[0] - 1)
    last, per_row, first = max(right - one, zero), one / float32(side), float32(start)
    xx, xy, x0 = float32(affine[0, 0]), float32(affine[0, 1]), float32(affine[0, 2])
    yx, yy, y0 = float32(affine[1, 0]), float32(affine[1, 1]), float32(affine[1, 2])
    for i in range(RUN):
        index = first + _RAMP[i]
        row = np.floor((index + half) * per_row)
        column = index - row * float32(side)
        x, y = xx * column + xy * row + x0, yx * column + yy * row + y0
        top = np.floor(y + above)
        shares[PAIRS + i] = _within(half + smooth * (y - top - half), one)
        for pair in range(2):
            position, at = _within(x + apart if pair else x - apart, right), pair * RUN + i
            left = int32(position if position < last else last)
            places[at], shares[at] = left, position - float32(left)
            places[PAIRS + at] = int32(_within(y + below if pair else top, bottom))


@inlined
def _step(row: NDArray[np.float64]) -> Any:
    return float32(np.sqrt(row[0] * row[0] + row[1] * row[1]))


@inlined
def neighbour(image: Pixels) -> int:
    """The bytes from a pair's left tap to its right one."""
    return image.strides[1] if image.shape[1] > 1 else 0


@inlined
def address(image: Pixels, places: Places, offsets: Offsets) -> bool:
    """The pairs' first bytes. Says whether all are whole words in the image. It spoils the places."""
    down, across, _ = image.strides
    last, span = -7, 0
    for axis in range(3):
        reach = (image.shape[axis] - 1) * image.strides[axis]
        last, span = last + max(reach, 0), span + abs(reach)
    if span >= 2**30:
        for j in range(PAIRS):
            offsets[j] = int64(places[j]) * across + int64(places[PAIRS + j]) * down
        return False
    room = int32(0)  # In 32 bits this takes a third of the time.
    for j in range(PAIRS):
        places[j] = places[j] * across + places[PAIRS + j] * down
        room = int32(room | int32(last - places[j]))
    for j in range(PAIRS):
        offsets[j] = int32(places[j])
    return bool(room >= 0)


@inlined
def fetch(image: Pixels, offsets: Offsets, beyond: int, kind: Any, values: Any, coming: Offsets) -> None:
    """The numbers of a kind that lie some bytes beyond the offsets. Those `coming` are prefetched."""
    is_spread = abs(coming[4] - coming[0]) > 64  # Else four share a cache line.
    for first in range(PAIRS // 16):
        for i in range(16):
            if i % 4 == 0 or is_spread:
                _prefetch(image, coming[16 * first + i])
        for i in range(16):
            values[16 * first + i] = _read(image, offsets[16 * first + i] + beyond, kind)


@inlined
def _along_row(pair: Any, right: int, share: Any, channel: int) -> Any:
    one = float32(int32(uint32(pair) >> 8 * channel & 255))
    return one + share * (float32(int32(uint32(pair >> uint64(right)) >> 8 * channel & 255)) - one)


@inlined
def _level(words: Words, right: int, shares: Floats, i: int, channel: int) -> Any:
    first = _along_row(words[i], right, shares[i], channel)
    second = _along_row(words[RUN + i], right, shares[RUN + i], channel)
    return int32(first + shares[PAIRS + i] * (second - first) + float32(0.5))


@inlined
def blend(
    words: Words, right: int, shares: Floats, depths: tuple[int, int], spare: Places, out: Pixels
) -> None:
    """A run's pixels, and perhaps a byte beyond. The right taps start at bit ``right``.

    ``depths`` are the channels of the words and of the pixels.
    """
    if depths[1] == 1:
        for i in range(RUN):
            out[i] = _level(words, right, shares, i, 0)
        return
    if depths[0] == 1:
        for i in range(RUN):
            spare[i] = _level(words, right, shares, i, 0) * 0x010101
    else:
        for i in range(RUN):
            blue, green = _level(words, right, shares, i, 0), _level(words, right, shares, i, 1)
            spare[i] = blue | green << 8 | _level(words, right, shares, i, 2) << 16
    for first in range(RUN // 8):
        for i in range(8):
            _write(out, 24 * first + 3 * i, spare[8 * first + i])
