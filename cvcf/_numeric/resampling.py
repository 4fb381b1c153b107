"""Rotated, scaled 8-bit patches, read straight from images of any layout and depth."""

from typing import Any

import numpy as np
from numpy import float32, float64, int16, int32, int64, uint8, uint16, uint32
from numpy.typing import NDArray

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.taps import (
    RUN,
    TAPS,
    Offsets,
    Words,
    address,
    affine_maps,
    blend,
    blend_colours,
    fetch,
    locate,
)

KINDS = tuple(map(np.dtype, ("uint8", "uint16", "int16", "float32", "float64")))
AS_STORED = (0, 0.0, 1.0)  # The scaling of 8-bit images.
_IMAGE = "Array(u1, 3, 'A', readonly=True), Tuple((i8, f8, f8))"
_PLANE = "Array(u1, 2, 'A', readonly=True)"

type Scaling = tuple[int, float, float]
"""The image's type as an index of ``KINDS``, its black, and the factor that takes the rest to 8 bits."""
type Matrix = tuple[int, int, int, int, int, int]
"""Y's black. Then, in 8192ths: Y's gain, Cb's share in blue and green, and Cr's in green and red."""


@inlined
def _gather(
    image: Pixels,
    scaling: Scaling,
    offsets: Offsets,
    coming: Offsets,
    values: NDArray[np.float64],
    words: Words,
) -> None:
    """The taps' colours, a channel at a time."""
    (kind, black, gain), deep = scaling, image.strides[2]
    words[:] = 0
    for channel in range(min(image.shape[2], 3)):
        if kind == 0:
            fetch(image, offsets, channel * deep, uint8, values, coming)
        elif kind == 1:
            fetch(image, offsets, channel * deep, uint16, values, coming)
        elif kind == 2:
            fetch(image, offsets, channel * deep, int16, values, coming)
        elif kind == 3:
            fetch(image, offsets, channel * deep, float32, values, coming)
        else:
            fetch(image, offsets, channel * deep, float64, values, coming)
        for j in range(TAPS):
            level = (values[j] - black) * gain + 0.5
            words[j] |= int32(min(level, 255.0) if level > 0 else 0.0) << 8 * channel  # NaN is black.


@compiled(f"u1[:,:,:,::1]({_IMAGE}, f8[:,:,::1], i8, i8)")
def warp(image: Pixels, scaling: Scaling, maps: NDArray[np.float64], side: int, channels: int) -> Pixels:
    """8-bit patches (count, side, side, 1 or 3), one for each 2×3 map from its pixel indices to the image's.

    ``image`` holds the first byte of each value of a gray, BGR or BGRA image, whose border repeats.
    """
    places, values, words = np.empty(2 * TAPS, int32), np.empty(TAPS), np.empty(TAPS, uint32)
    both_shares, both_offsets = np.empty((2, 2 * RUN), float32), np.empty((2, TAPS), int64)
    size = side * side
    runs = (size + RUN - 1) // RUN
    patches = np.empty(channels * (len(maps) * size + RUN), uint8)  # The last run overshoots.
    is_packed, fits = scaling[0] == 0 and (image.shape[2] == 1 or image.strides[2] == 1), False
    # Each run is located a turn before it is read.
    for turn in range(len(maps) * runs + 1):
        coming, shares, offsets = both_offsets[turn & 1], both_shares[~turn & 1], both_offsets[~turn & 1]
        as_words = is_packed and fits
        if turn < len(maps) * runs:
            locate(image, maps[turn // runs], side, turn % runs * RUN, places, both_shares[turn & 1])
            fits = address(image, places, coming)
        if turn == 0:
            continue
        if as_words:
            fetch(image, offsets, 0, uint32, words, coming)
        else:
            _gather(image, scaling, offsets, coming, values, words)
        out = patches[channels * ((turn - 1) // runs * size + (turn - 1) % runs * RUN) :]
        if channels == 1:
            for i in range(RUN):
                out[i] = blend(words, shares, i, 0)
        elif image.shape[2] == 1:
            for i in range(RUN):
                out[3 * i] = out[3 * i + 1] = out[3 * i + 2] = blend(words, shares, i, 0)
        else:
            blend_colours(words, shares, out)
    return patches[: channels * len(maps) * size].reshape(len(maps), side, side, channels)


@compiled(f"u1[:,:,:,::1]({_IMAGE}, f8[:,::1], f8, i8)")
def resample(image: Pixels, scaling: Scaling, poses: NDArray[np.float64], zoom: float, side: int) -> Pixels:
    """The BGR patch of each row of x, y, width, height and angle, ``zoom`` times as large."""
    return warp(image, scaling, affine_maps(poses, zoom, side), side, 3)


@inlined
def _times(level: Any, zero: int, factor: int) -> Any:
    return int32(int32(level - zero) * int32(factor)) >> 13


@inlined
def _byte(level: Any) -> Any:
    return min(max(int32(level), int32(0)), int32(255))


@inlined
def _convert(levels: NDArray[np.int32], matrix: Matrix, words: Words) -> None:
    black, gain, blue_cb, green_cb, green_cr, red_cr = matrix
    for j in range(TAPS):
        luma, cb, cr = _times(levels[0, j], black, gain), levels[1, j], levels[2, j]
        green = luma + _times(cb, 128, green_cb) + _times(cr, 128, green_cr)
        blue, red = luma + _times(cb, 128, blue_cb), luma + _times(cr, 128, red_cr)
        words[j] = _byte(blue) | _byte(green) << 8 | _byte(red) << 16


@compiled(f"u1[:,:,:,::1](UniTuple({_PLANE}, 3), UniTuple(i8, 6), f8[:,::1], f8, i8)")
def resample_yuv(
    planes: tuple[Pixels, Pixels, Pixels], matrix: Matrix, poses: NDArray[np.float64], zoom: float, side: int
) -> Pixels:
    """``resample`` of the BGR image that FFmpeg makes of 4:2:0 planes, with its rounding on x86.

    The planes are Y, Cb and Cr. Y has even sides, and the other two have equal strides.
    """
    places, levels, words = np.empty(2 * TAPS, int32), np.empty((3, TAPS), int32), np.empty(TAPS, uint32)
    shares, full, half = (
        np.empty((2, 2 * RUN), float32),
        np.empty((2, TAPS), int64),
        np.empty((2, TAPS), int64),
    )
    maps, size, (lumas, blues, _) = affine_maps(poses, zoom, side), side * side, planes
    runs = (size + RUN - 1) // RUN
    patches = np.empty(3 * (len(maps) * size + RUN), uint8)
    for turn in range(len(maps) * runs + 1):
        now, coming = ~turn & 1, turn & 1
        if turn < len(maps) * runs:
            locate(lumas, maps[turn // runs], side, turn % runs * RUN, places, shares[coming])
            for j in range(TAPS):
                x, y = places[j], places[TAPS + j]
                full[coming, j] = x * lumas.strides[1] + y * lumas.strides[0]
                half[coming, j] = (x >> 1) * blues.strides[1] + (y >> 1) * blues.strides[0]
        if turn == 0:
            continue
        for plane in range(3):
            offsets = half if plane else full
            fetch(planes[plane], offsets[now], 0, uint8, levels[plane], offsets[coming])
        _convert(levels, matrix, words)
        blend_colours(
            words, shares[now], patches[3 * ((turn - 1) // runs * size + (turn - 1) % runs * RUN) :]
        )
    return patches[: 3 * len(maps) * size].reshape(len(maps), side, side, 3)
