"""The steps of resampling: find the four taps of each pixel of a run, read them, and blend them.

Each step is a loop of its own, so that all but the reading work on many pixels at once.
"""

from typing import Any

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray
lazy from llvmlite import ir
lazy from numba import types

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import inlined, intrinsic

RUN = 128  # Pixels. Few enough that the next run's memory can be on its way while one is blended.
TAPS = 4 * RUN
# In image pixels for each patch pixel.
_ALIASING_STEP = 2.2  # Beyond it, bilinear sampling skips too much.
_SPARSE_STEP = 16.0  # Beyond it, each pixel waits for cache lines of its own, and a second row doubles them.

type Places = NDArray[np.int32]
type Offsets = NDArray[np.int64]
type Words = NDArray[np.uint32]
"""A colour for each tap, with the first channel in the lowest byte."""


@intrinsic
def _read(_: Any, image: Any, offset: Any, kind: Any) -> Any:
    """The number of that kind at any byte of an image, aligned or not."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(image)(context, builder, values[0]).data
        pointer = context.get_value_type(kind.instance_type).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [values[1]]), pointer), align=1)

    return kind.instance_type(image, types.int64, kind), emit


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
def _index(position: Any, last: Any) -> Any:
    return int32(min(position, last) if position > 0 else float32(0))  # Within the image even for NaN.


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
    """The taps' columns and then their rows; and for each axis, the share of the second tap of a pair.

    Sampling is bilinear or, along an axis that shrinks much, the mean of two pixels half a step apart.
    Where both shrink very much, the four taps are spread evenly along one row.
    """
    zero, half, one = float32(0), float32(0.5), float32(1)
    is_sparse = min(_step(affine[0]), _step(affine[1])) > _SPARSE_STEP
    for axis in range(2):
        across, down, origin = float32(affine[axis, 0]), float32(affine[axis, 1]), float32(affine[axis, 2])
        step, last = _step(affine[axis]), float32(image.shape[1 - axis] - 1)
        before, after, smooth, least, skew = zero, zero, one, one, zero
        if is_sparse and axis:
            before, after, smooth, least = half, half, zero, zero
        elif step > _ALIASING_STEP:
            before, after, smooth = half - step / float32(4), half + step / float32(4), zero
            skew = np.floor(step / float32(8) + half) if is_sparse else zero
        taps, parts = places[axis * TAPS :], shares[axis * RUN :]
        for i in range(RUN):
            index = float32(int32(start + i))
            y = np.floor((index + half) / float32(side))
            position = across * (index - y * float32(side)) + down * y + origin
            low = np.floor(position + before)
            high = max(np.floor(position + after), low + least)
            taps[i], taps[3 * RUN + i] = _index(low - skew, last), _index(high + skew, last)
            taps[RUN + i] = _index(low if axis else high - skew, last)
            taps[2 * RUN + i] = _index(high if axis else low + skew, last)
            parts[i] = half + smooth * (position - low - half)


@inlined
def _step(row: NDArray[np.float64]) -> Any:
    return float32(np.sqrt(row[0] * row[0] + row[1] * row[1]))


@inlined
def address(image: Pixels, places: Places, offsets: Offsets) -> bool:
    """The taps' first bytes. Says whether each can be read as a whole word inside the image's memory."""
    down, across, _ = image.strides
    last = furthest = 0
    for axis in range(3):
        last += max((image.shape[axis] - 1) * image.strides[axis], 0)
    for j in range(TAPS):
        offsets[j] = places[j] * across + places[TAPS + j] * down
        furthest = max(furthest, offsets[j])
    return furthest + 3 <= last


@inlined
def fetch(image: Pixels, offsets: Offsets, beyond: int, kind: Any, values: Any, coming: Offsets) -> None:
    """The numbers of a kind that lie some bytes beyond the offsets. Those `coming` are prefetched."""
    is_spread = abs(coming[4] - coming[0]) > 64  # Else four share a cache line.
    for first in range(RUN // 4):
        for i in range(4):
            if i == 0 or is_spread:
                _prefetch(image, coming[4 * first + i])
                _prefetch(image, coming[3 * RUN + 4 * first + i])
        for j in range(16):
            values[16 * first + j] = _read(image, offsets[16 * first + j] + beyond, kind)


@inlined
def _level(word: Any, channel: int) -> Any:
    return float32(int32(word >> 8 * channel & 255))


@inlined
def blend(words: Words, shares: Floats, i: int, channel: int) -> Any:
    """One channel of one pixel of the run."""
    a, b = _level(words[i], channel), _level(words[RUN + i], channel)
    c, d = _level(words[2 * RUN + i], channel), _level(words[3 * RUN + i], channel)
    upper, lower = a + shares[i] * (b - a), c + shares[i] * (d - c)
    return int32(upper + shares[RUN + i] * (lower - upper) + float32(0.5))


@inlined
def blend_colours(words: Words, shares: Floats, out: Pixels) -> None:
    for i in range(RUN):
        for channel in range(3):
            out[3 * i + channel] = blend(words, shares, i, channel)
