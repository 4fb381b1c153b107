"""Rotated, scaled patches of 8-bit images, read straight from any layout."""

from typing import Any

import numpy as np
from numpy import float32, int32, uint8, uint32
from numpy.typing import NDArray
lazy from llvmlite import ir
lazy from numba import types

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined, intrinsic

ALIASING_STEP = 2.2  # Image pixels per patch pixel beyond which bilinear sampling skips too much.
_RUN = 512  # Pixels that go through the three passes together, within the first-level cache.
_IMAGE = "Array(u1, 3, 'A', readonly=True)"

Places = NDArray[np.int32]


@intrinsic
def _read(_: Any, image: Any, offset: Any, kind: Any) -> Any:
    """The integer of that kind at any byte of an image, aligned or not."""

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
    row: tuple[float, ...], length: int, side: int, start: int, places: Places, shares: Floats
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
def _gather(image: Pixels, columns: Places, rows: Places, words: NDArray[np.uint32]) -> None:
    """Each of the four neighbours as a word, with blue in its lowest byte."""
    down, across, deep = image.strides
    deep = deep if image.shape[2] > 1 else 0
    rightmost = lowest = int32(0)
    for i in range(_RUN):
        rightmost, lowest = max(rightmost, columns[_RUN + i]), max(lowest, rows[_RUN + i])
    for i in range(0, _RUN, 4):  # Most of the time is spent waiting for memory, so ask for it all at once.
        _prefetch(image, rows[i] * down + columns[i] * across)
        _prefetch(image, rows[_RUN + i] * down + columns[i] * across)
    # A word may be read whole if its fourth byte comes before another pixel, and so is in the array.
    followed = (across > 0 and rightmost < image.shape[1] - 1) or (down > 0 and lowest < len(image) - 1)
    if deep == 1 and followed:
        for i in range(_RUN):
            left, right = columns[i] * across, columns[_RUN + i] * across
            top, bottom = rows[i] * down, rows[_RUN + i] * down
            for k, at in enumerate((top + left, top + right, bottom + left, bottom + right)):
                words[k * _RUN + i] = _read(image, at, uint32)
        return
    for i in range(_RUN):
        left, right = columns[i] * across, columns[_RUN + i] * across
        top, bottom = rows[i] * down, rows[_RUN + i] * down
        for k, at in enumerate((top + left, top + right, bottom + left, bottom + right)):
            green, red = _read(image, at + deep, uint8), _read(image, at + 2 * deep, uint8)
            words[k * _RUN + i] = _read(image, at, uint8) | green << 8 | red << 16


@inlined
def _level(word: Any, channel: int) -> Any:
    return float32(int32(word >> 8 * channel & 255))


@inlined
def _blend(words: NDArray[np.uint32], shares: Floats, out: Pixels) -> None:
    for i in range(_RUN):
        for channel in range(3):
            a, b = _level(words[i], channel), _level(words[_RUN + i], channel)
            c, d = _level(words[2 * _RUN + i], channel), _level(words[3 * _RUN + i], channel)
            upper, lower = a + shares[i] * (b - a), c + shares[i] * (d - c)
            out[3 * i + channel] = int32(upper + shares[_RUN + i] * (lower - upper) + float32(0.5))


@compiled("UniTuple(UniTuple(f8, 3), 2)(f8, f8, f8, f8, f8, i8)", brief=True)
def affine_map(x: float, y: float, width: float, height: float, angle: float, side: int) -> Any:
    """From the pixel indices of a pose's patch to the image's."""
    cos, sin, middle = np.cos(angle) / side, np.sin(angle) / side, (side - 1) / 2
    a, b, c, d = width * cos, -height * sin, width * sin, height * cos
    return (a, b, x - 0.5 - (a + b) * middle), (c, d, y - 0.5 - (c + d) * middle)


@compiled(f"u1[:,:,::1]({_IMAGE}, f8, f8, f8, f8, f8, f8, i8)")
def resample(
    image: Pixels, x: float, y: float, width: float, height: float, angle: float, zoom: float, side: int
) -> Pixels:
    """A pose, ``zoom`` times as large, as a BGR patch of a gray, BGR or BGRA image whose border repeats.

    It is bilinear or, along an axis that shrinks much, the mean of two pixels half a step apart.
    """
    to_image = affine_map(x, y, zoom * width, zoom * height, angle, side)
    columns, rows = np.empty(2 * _RUN, int32), np.empty(2 * _RUN, int32)
    shares, words = np.empty(2 * _RUN, float32), np.empty(4 * _RUN, uint32)
    patch = np.empty(3 * (side * side + _RUN), uint8)
    for start in range(0, side * side, _RUN):
        _place(to_image[0], image.shape[1], side, start, columns, shares)
        _place(to_image[1], image.shape[0], side, start, rows, shares[_RUN:])
        _gather(image, columns, rows, words)
        _blend(words, shares, patch[3 * start :])
    return patch[: 3 * side * side].reshape(side, side, 3)


@compiled(f"u1[:,:,:,::1]({_IMAGE}, f8[:,::1], f8, i8)")
def resample_each(image: Pixels, poses: NDArray[np.float64], zoom: float, side: int) -> Pixels:
    patches = np.empty((len(poses), side, side, 3), uint8)
    for n in range(len(poses)):
        x, y, width, height, angle = poses[n]
        values, out = (
            resample(image, x, y, width, height, angle, zoom, side).reshape(-1),
            patches[n].reshape(-1),
        )
        for i in range(values.size):
            out[i] = values[i]
    return patches
