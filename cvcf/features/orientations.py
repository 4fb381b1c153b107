"""HOG's first half: gradients, and their votes for the orientations of each cell."""

import numpy as np
from numpy import float32, int32, uint64
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import LANES, Lanes, evens, load, load_four, load_one, odds, shuffle, spread, store

CELL = 4
_BIN_EDGES = tuple(np.tan(np.radians([10, 30, 50, 70])).astype(float32))
STRIP = 112  # Squares whose votes are gathered together, within the first-level cache.
_SHARES = np.array([(1 - at, at) for at in (np.arange(CELL) + 0.5) / CELL], float32)
_WEIGHTS = np.einsum("yv,xu->yxuv", _SHARES, _SHARES).copy()  # From a square's pixels to its corners.
_first_pairs, _second_pairs = (shuffle(first + i // 2 * 4 + i % 2 for i in range(LANES)) for first in (0, 2))

type Directions = NDArray[np.int32]


@inlined
def gray_levels(colours: Pixels, channels: int, gray: Floats) -> None:
    if channels == 1:
        for i in range(gray.size):
            gray[i] = colours[i]
    else:
        for i in range(gray.size):
            blue, green, red = (
                float32(colours[3 * i]),
                float32(colours[3 * i + 1]),
                float32(colours[3 * i + 2]),
            )
            gray[i] = float32(0.114) * blue + float32(0.587) * green + float32(0.299) * red


@inlined
def gradients(gray: Floats, side: int, plane: int, magnitudes: Floats, directions: Directions) -> None:
    """Magnitude, and nearest of 18 directions times ``plane``, from the second row on. Not at the sides."""
    for i in range(side * (side - 2)):
        dx = load_one(gray, i + side + 1) - load_one(gray, i + side - 1)
        dy = load_one(gray, i + 2 * side) - gray[i]
        magnitudes[i] = np.sqrt(dx * dx + dy * dy)
        run, rise = abs(dx), abs(dy)
        direction = float32(0)
        for k in range(4):
            direction += float32(1) if rise > _BIN_EDGES[k] * run else float32(0)
        direction = float32(9) - direction if (-dx if dy < 0 else dx) < 0 else direction
        direction = direction + float32(9) if dy < 0 else direction
        directions[i] = int32(float32(0) if direction > 17 else direction) * int32(plane)


@inlined
def _vote(
    corners: Floats, at: int, weights: Lanes, magnitudes: Floats, directions: Directions, pixel: int
) -> None:
    at += directions[uint64(pixel)]
    store(corners, at, load_four(corners, at) + weights * load_one(magnitudes, pixel))


@compiled("void(f4[::1], i4[::1], i8, f4[:,::1], f4[:,:,::1])")
def histograms(magnitudes: Floats, directions: Directions, side: int, corners: Floats, votes: Floats) -> None:
    """Bilinear votes for the cells and a ring around them: ``votes[0]`` from below, ``votes[1]`` from above.

    The pixels between four cells' centres are a square, and each adds to its four corners as one vector.
    ``corners`` holds those of a strip of squares, by direction. It comes and is left all zeros.
    """
    ringed, plane, size = side // CELL + 2, corners.shape[1], votes.shape[2]
    strip, zeros = max(STRIP // ringed, 1), spread(0)
    for k in range(18, 36):
        for cell in range(0, ringed, LANES):
            store(votes, k * size + cell, zeros)
    for top in range(0, ringed, strip):
        for y in range(max(CELL * top - 2, 1), min(CELL * (top + strip) - 2, side - 1)):
            at, row, pixel = LANES + 4 * ringed * ((y + 2 >> 2) - top), 16 * (y + 2 & 3), (y - 1) * side + 1
            first, second = load_four(_WEIGHTS, row), load_four(_WEIGHTS, row + 4)
            third, fourth = load_four(_WEIGHTS, row + 8), load_four(_WEIGHTS, row + 12)
            # Of the outer squares, only one column has gradients.
            _vote(corners, at, fourth, magnitudes, directions, pixel)
            for _ in range(ringed - 3):
                at += 4
                _vote(corners, at, first, magnitudes, directions, pixel + 1)
                _vote(corners, at, second, magnitudes, directions, pixel + 2)
                _vote(corners, at, third, magnitudes, directions, pixel + 3)
                _vote(corners, at, fourth, magnitudes, directions, pixel + 4)
                pixel += CELL
            _vote(corners, at + 4, first, magnitudes, directions, pixel + 1)
        for k in range(18):
            at, start = k * plane, k * size + top * ringed
            for cell in range(start, start + min(strip, ringed - top) * ringed, LANES):
                # Each square's left corners, beside the right ones of the square before.
                a, b, c, d = (
                    load(corners, at + 14),
                    load(corners, at + 30),
                    load(corners, at + 46),
                    load(corners, at + 62),
                )
                left, right = (
                    _first_pairs(a, b) + _second_pairs(a, b),
                    _first_pairs(c, d) + _second_pairs(c, d),
                )
                store(votes, cell, evens(left, right))
                store(votes, cell + 18 * size + ringed, odds(left, right))
                for _ in range(4):
                    store(corners, at, zeros)
                    at += LANES
            store(corners, at, zeros)
