"""Rotated, scaled 8-bit patches, read straight from images of any layout and depth."""

from typing import Any

import numpy as np
from numpy import float32, float64, int16, int32, uint8, uint16, uint32
from numpy.typing import NDArray
lazy from llvmlite import ir
lazy from numba import types

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined, intrinsic

ALIASING_STEP = 2.2  # Image pixels per patch pixel beyond which bilinear sampling skips too much.
KINDS = tuple(map(np.dtype, ("uint8", "uint16", "int16", "float32", "float64")))
AS_STORED = (0, 0.0, 1.0)  # The scaling of 8-bit images.
_RUN = 576  # Pixels that go through the three passes together, within the first-level cache.
_CACHED = 2**14  # Values in an image that is surely there already.
_IMAGE = "Array(u1, 3, 'A', readonly=True), Tuple((i8, f8, f8))"

type Places = NDArray[np.int32]
type Scaling = tuple[int, float, float]
"""The image's type as an index of ``KINDS``, its black, and the factor that takes the rest to 8 bits."""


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
def _place(
    row: NDArray[np.float64], length: int, side: int, start: int, places: Places, shares: Floats
) -> None:
    """Along one axis of the image: the two neighbours of each pixel of a run, and the second's share."""
    across, down, origin = float32(row[0]), float32(row[1]), float32(row[2])
    step, zero, half, last = np.hypot(across, down), float32(0), float32(0.5), float32(length - 1)
    before, after, smooth = zero, zero, float32(1)
    if step > ALIASING_STEP:
        before, after, smooth = half - step / float32(4), half + step / float32(4), zero
    for i in range(_RUN):
        index = float32(int32(start + i))
        y = np.floor((index + half) / float32(side))
        position = across * (index - y * float32(side)) + down * y + origin
        low = np.floor(position + before)
        high = max(np.floor(position + after), low + float32(1))
        places[i], places[_RUN + i] = _index(low, last), _index(high, last)
        shares[i] = half + smooth * (position - low - half)


@inlined
def _scaled(image: Pixels, at: int, scaling: Scaling) -> Any:
    kind, black, gain = scaling
    if kind == 0:
        return uint32(_read(image, at, uint8))
    if kind < 3:
        value = float64(_read(image, at, uint16) if kind == 1 else _read(image, at, int16))
    else:
        value = float64(_read(image, at, float32) if kind == 3 else _read(image, at, float64))
    level = (value - black) * gain + 0.5
    return uint32(min(level, 255.0) if level > 0 else 0.0)  # NaN is black.


@inlined
def _gather(
    image: Pixels, scaling: Scaling, columns: Places, rows: Places, words: NDArray[np.uint32]
) -> None:
    """Each of the four neighbours as a word, with the first channel in its lowest byte."""
    down, across, deep = image.strides
    gray = image.shape[2] == 1
    rightmost = lowest = int32(0)
    for i in range(_RUN):
        rightmost, lowest = max(rightmost, columns[_RUN + i]), max(lowest, rows[_RUN + i])
    # Most of the time is spent waiting for memory, so ask for it all at once.
    for i in range(0, _RUN if image.size > _CACHED else 0, 4):
        _prefetch(image, rows[i] * down + columns[i] * across)
        _prefetch(image, rows[_RUN + i] * down + columns[i] * across)
    # A word may be read whole if its fourth byte comes before another pixel, and so is in the array.
    followed = (across > 2 and rightmost < image.shape[1] - 1) or (down > 2 and lowest < len(image) - 1)
    if scaling[0] == 0 and (deep == 1 or gray) and followed:
        for i in range(_RUN):
            left, right = columns[i] * across, columns[_RUN + i] * across
            top, bottom = rows[i] * down, rows[_RUN + i] * down
            words[i], words[_RUN + i] = _read(image, top + left, uint32), _read(image, top + right, uint32)
            words[2 * _RUN + i] = _read(image, bottom + left, uint32)
            words[3 * _RUN + i] = _read(image, bottom + right, uint32)
        return
    for k in range(4):
        ys, xs, out = rows[k // 2 * _RUN :], columns[k % 2 * _RUN :], words[k * _RUN :]
        for i in range(_RUN):
            at = ys[i] * down + xs[i] * across
            out[i] = _scaled(image, at, scaling)
            if not gray:
                out[i] |= (
                    _scaled(image, at + deep, scaling) << 8 | _scaled(image, at + 2 * deep, scaling) << 16
                )


@inlined
def _level(word: Any, channel: int) -> Any:
    return float32(int32(word >> 8 * channel & 255))


@inlined
def _bilinear(words: NDArray[np.uint32], shares: Floats, i: int, channel: int) -> Any:
    a, b = _level(words[i], channel), _level(words[_RUN + i], channel)
    c, d = _level(words[2 * _RUN + i], channel), _level(words[3 * _RUN + i], channel)
    upper, lower = a + shares[i] * (b - a), c + shares[i] * (d - c)
    return int32(upper + shares[_RUN + i] * (lower - upper) + float32(0.5))


@compiled(f"u1[:,:,:,::1]({_IMAGE}, f8[:,:,::1], i8, i8)")
def warp(image: Pixels, scaling: Scaling, maps: NDArray[np.float64], side: int, channels: int) -> Pixels:
    """8-bit patches (count, side, side, 1 or 3), one for each 2×3 map from its pixel indices to the image's.

    ``image`` holds the first byte of each value of a gray, BGR or BGRA image, whose border repeats.
    Sampling is bilinear or, along an axis that shrinks much, the mean of two pixels half a step apart.
    """
    columns, rows = np.empty(2 * _RUN, int32), np.empty(2 * _RUN, int32)
    shares, words = np.empty(2 * _RUN, float32), np.empty(4 * _RUN, uint32)
    size = side * side
    patches = np.empty(channels * (len(maps) * size + _RUN), uint8)  # The last run overshoots.
    for n in range(len(maps)):
        for start in range(0, size, _RUN):
            _place(maps[n, 0], image.shape[1], side, start, columns, shares)
            _place(maps[n, 1], image.shape[0], side, start, rows, shares[_RUN:])
            _gather(image, scaling, columns, rows, words)
            out = patches[channels * (n * size + start) :]
            if channels == 1:
                for i in range(_RUN):
                    out[i] = _bilinear(words, shares, i, 0)
            elif image.shape[2] == 1:
                for i in range(_RUN):
                    out[3 * i] = out[3 * i + 1] = out[3 * i + 2] = _bilinear(words, shares, i, 0)
            else:
                for i in range(_RUN):
                    for channel in range(3):
                        out[3 * i + channel] = _bilinear(words, shares, i, channel)
    return patches[: channels * len(maps) * size].reshape(len(maps), side, side, channels)


@compiled(f"u1[:,:,:,::1]({_IMAGE}, f8[:,::1], f8, i8)")
def resample(image: Pixels, scaling: Scaling, poses: NDArray[np.float64], zoom: float, side: int) -> Pixels:
    """The BGR patch of each row of x, y, width, height and angle, ``zoom`` times as large."""
    maps, middle = np.empty((len(poses), 2, 3)), (side - 1) / 2
    for n in range(len(poses)):
        cos, sin = zoom * np.cos(poses[n, 4]) / side, zoom * np.sin(poses[n, 4]) / side
        maps[n, 0, 0], maps[n, 0, 1] = poses[n, 2] * cos, -poses[n, 3] * sin
        maps[n, 1, 0], maps[n, 1, 1] = poses[n, 2] * sin, poses[n, 3] * cos
        for axis in range(2):
            maps[n, axis, 2] = poses[n, axis] - 0.5 - (maps[n, axis, 0] + maps[n, axis, 1]) * middle
    return warp(image, scaling, maps, side, 3)
