"""Rotated, scaled 8-bit patches, read straight from images of any layout and depth."""

from typing import Any

import numpy as np
from numpy import float32, float64, int16, int32, int64, uint8, uint16, uint32, uint64
from numpy.typing import NDArray

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.taps import (
    PAIRS,
    RUN,
    TAPS,
    Offsets,
    Words,
    address,
    affine_maps,
    blend,
    fetch,
    locate,
    neighbour,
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
    for k in range(2 * min(image.shape[2], 3)):
        channel, tap = k >> 1, k & 1
        beyond = channel * deep + tap * neighbour(image)
        if kind == 0:
            fetch(image, offsets, beyond, uint8, values, coming)
        elif kind == 1:
            fetch(image, offsets, beyond, uint16, values, coming)
        elif kind == 2:
            fetch(image, offsets, beyond, int16, values, coming)
        elif kind == 3:
            fetch(image, offsets, beyond, float32, values, coming)
        else:
            fetch(image, offsets, beyond, float64, values, coming)
        for j in range(PAIRS):
            level = (values[j] - black) * gain + 0.5
            byte = int32(min(level, 255.0) if level > 0 else 0.0)  # NaN is black.
            words[j] |= uint64(byte << 8 * channel + 32 * tap)


@compiled(f"u1[:,:,:,::1]({_IMAGE}, f8[:,:,::1], i8, i8)")
def warp(image: Pixels, scaling: Scaling, maps: NDArray[np.float64], side: int, channels: int) -> Pixels:
    """8-bit patches (count, side, side, 1 or 3), one for each 2×3 map from its pixel indices to the image's.

    ``image`` holds the first byte of each value of a gray, BGR or BGRA image, whose border repeats.
    """
    places, values, words = np.empty(TAPS, uint32), np.empty(PAIRS), np.empty(PAIRS, uint64)
    both_shares, both_offsets = np.empty((2, PAIRS + RUN), float32), np.empty((2, PAIRS), int64)
    size = side * side
    runs = (size + RUN - 1) // RUN
    patches = np.empty(channels * (len(maps) * size + RUN), uint8)  # The last run overshoots.
    is_gray, fits = image.shape[2] == 1, False
    is_packed = scaling[0] == 0 and (is_gray or image.strides[2] == 1) and 0 <= neighbour(image) <= 5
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
            fetch(image, offsets, 0, uint64, words, coming)
        else:
            _gather(image, scaling, offsets, coming, values, words)
        out = patches[channels * ((turn - 1) // runs * size + (turn - 1) % runs * RUN) :]
        blend(
            words, 8 * neighbour(image) if as_words else 32, shares, (image.shape[2], channels), places, out
        )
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
def _colour(levels: NDArray[np.int32], j: int, matrix: Matrix) -> Any:
    black, gain, blue_cb, green_cb, green_cr, red_cr = matrix
    luma, cb, cr = _times(levels[0, j], black, gain), levels[1, j], levels[2, j]
    green = luma + _times(cb, 128, green_cb) + _times(cr, 128, green_cr)
    blue, red = luma + _times(cb, 128, blue_cb), luma + _times(cr, 128, red_cr)
    return uint32(_byte(blue) | _byte(green) << 8 | _byte(red) << 16)


@compiled(f"u1[:,:,:,::1](UniTuple({_PLANE}, 3), UniTuple(i8, 6), f8[:,::1], f8, i8)")
def resample_yuv(
    planes: tuple[Pixels, Pixels, Pixels], matrix: Matrix, poses: NDArray[np.float64], zoom: float, side: int
) -> Pixels:
    """``resample`` of the BGR image that FFmpeg makes of 4:2:0 planes, with its rounding on x86.

    The planes are Y, Cb and Cr. Y has even sides, and the other two have equal strides.
    """
    places, levels, words = np.empty(TAPS, uint32), np.empty((3, TAPS), int32), np.empty(PAIRS, uint64)
    shares, full, half = (
        np.empty((2, PAIRS + RUN), float32),
        np.empty((2, PAIRS), int64),
        np.empty((2, 2, PAIRS), int64),
    )
    maps, size, (lumas, blues, _) = affine_maps(poses, zoom, side), side * side, planes
    runs = (size + RUN - 1) // RUN
    patches = np.empty(3 * (len(maps) * size + RUN), uint8)
    for turn in range(len(maps) * runs + 1):
        now, coming = ~turn & 1, turn & 1
        if turn < len(maps) * runs:
            locate(lumas, maps[turn // runs], side, turn % runs * RUN, places, shares[coming])
            for j in range(PAIRS):
                x, y = int64(places[j]), int64(places[PAIRS + j])
                full[coming, j] = x * lumas.strides[1] + y * lumas.strides[0]
                for tap in range(2):
                    half[coming, tap, j] = (x + tap >> 1) * blues.strides[1] + (y >> 1) * blues.strides[0]
        if turn == 0:
            continue
        for k in range(6):  # A pair may straddle two samples of each chroma plane.
            plane, tap = k >> 1, k & 1
            offsets, ahead = (half[now, tap], half[coming, tap]) if plane else (full[now], full[coming])
            beyond = 0 if plane else tap * lumas.strides[1]
            fetch(planes[plane], offsets, beyond, uint8, levels[plane, tap * PAIRS :], ahead)
        for j in range(PAIRS):
            words[j] = _colour(levels, j, matrix) | _colour(levels, PAIRS + j, matrix) << 32
        out = patches[3 * ((turn - 1) // runs * size + (turn - 1) % runs * RUN) :]
        blend(words, 32, shares[now], (3, 3), places, out)
    return patches[: 3 * len(maps) * size].reshape(len(maps), side, side, 3)
