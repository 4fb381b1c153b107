"""Felzenszwalb's histograms of oriented gradients, on gray levels and cells of 4 pixels."""

from dataclasses import dataclass, field

import numpy as np
from numpy import float32, int32, uint64
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import (
    LANES,
    Lanes,
    copy_planes,
    evens,
    load,
    load_four,
    load_one,
    odds,
    rounded_up,
    shuffle,
    spread,
    sqrt,
    store,
)
from cvcf.features.base import Feature

CELL = 4
_CLIP = float32(0.2)
_ENERGY_FLOOR = float32(1.0)
_TEXTURE = float32(18**-0.5)
_BIN_EDGES = tuple(np.tan(np.radians([10, 30, 50, 70])).astype(float32))
_STRIP = 112  # Squares whose votes are gathered together, within the first-level cache.
_SHARES = np.array([(1 - at, at) for at in (np.arange(CELL) + 0.5) / CELL], float32)
_WEIGHTS = np.einsum("yv,xu->yxuv", _SHARES, _SHARES).copy()  # From a square's pixels to its corners.
_first_pairs, _second_pairs = (shuffle(first + i // 2 * 4 + i % 2 for i in range(LANES)) for first in (0, 2))

type Directions = NDArray[np.int32]


@dataclass(frozen=True, kw_only=True)
class Hog(Feature):
    """Histograms of 18 signed and 9 unsigned orientations."""

    texture: bool = field(default=True, doc="Add the 4 gradient energies, which makes the usual 31 channels.")

    def __call__(self, patches: Pixels) -> Floats:
        return hog(patches, self.texture)


@inlined
def _gray_levels(colours: Pixels, channels: int, gray: Floats) -> None:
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
def _gradients(gray: Floats, side: int, plane: int, magnitudes: Floats, directions: Directions) -> None:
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
def _histograms(
    magnitudes: Floats, directions: Directions, side: int, corners: Floats, votes: Floats
) -> None:
    """Bilinear votes for the cells and a ring around them: ``votes[0]`` from below, ``votes[1]`` from above.

    The pixels between four cells' centres are a square, and each adds to its four corners as one vector.
    ``corners`` holds those of a strip of squares, by direction. It comes and is left all zeros.
    """
    ringed, plane, size = side // CELL + 2, corners.shape[1], votes.shape[2]
    strip, zeros = max(_STRIP // ringed, 1), spread(0)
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


@inlined
def _block_norms(votes: Floats, ringed: int, norms: Floats) -> None:
    """Sums the votes' two halves. Gives one over the energy's root in the 2 × 2 cells that start at each."""
    size = votes.shape[2]
    for cell in range(0, ringed * ringed, LANES):
        energy = spread(0)
        for at in range(cell, 9 * size, size):
            one = load(votes, at) + load(votes, at + 18 * size)
            other = load(votes, at + 9 * size) + load(votes, at + 27 * size)
            store(votes, at, one)
            store(votes, at + 9 * size, other)
            energy += (one + other) * (one + other)
        store(norms, cell, energy)
    for at in range(0, ringed * ringed - ringed, LANES):
        energy = (
            load(norms, at) + load(norms, at + 1) + load(norms, at + ringed) + load(norms, at + ringed + 1)
        )
        store(norms, at, 1 / sqrt(energy + _ENERGY_FLOOR))


@inlined
def _normalise(votes: Floats, norms: Floats, ringed: int) -> None:
    """In place, to 31 planes that start at the first true cell. Each row ends in two cells of nonsense."""
    size = votes.shape[2]
    for cell in range(0, (ringed - 2) * ringed, LANES):
        a, b = load(norms, cell), load(norms, cell + 1)
        c, d = load(norms, cell + ringed), load(norms, cell + ringed + 1)
        at = cell + ringed + 1
        sum_a = sum_b = sum_c = sum_d = spread(0)
        for k in range(9):
            vote = load(votes, at + k * size) + load(votes, at + (k + 9) * size)
            p, q, r, s = (
                min(vote * a, _CLIP),
                min(vote * b, _CLIP),
                min(vote * c, _CLIP),
                min(vote * d, _CLIP),
            )
            store(votes, cell + (18 + k) * size, (p + q + r + s) * 0.5)
        for k in range(18):
            vote = load(votes, at + k * size)
            p, q, r, s = (
                min(vote * a, _CLIP),
                min(vote * b, _CLIP),
                min(vote * c, _CLIP),
                min(vote * d, _CLIP),
            )
            sum_a, sum_b, sum_c, sum_d = sum_a + p, sum_b + q, sum_c + r, sum_d + s
            store(votes, cell + k * size, (p + q + r + s) * 0.5)
        store(votes, cell + 27 * size, sum_a * _TEXTURE)
        store(votes, cell + 28 * size, sum_b * _TEXTURE)
        store(votes, cell + 29 * size, sum_c * _TEXTURE)
        store(votes, cell + 30 * size, sum_d * _TEXTURE)


@compiled("f4[:,:,:,::1](u1[:,:,:,::1], b1)")
def hog(patches: Pixels, texture: bool) -> Floats:
    """From (count, side, side, 1 or 3) to (count, 27 or 31, side / 4, side / 4)."""
    count, side, _, depth = patches.shape
    cells, channels, pixels = side // CELL, 31 if texture else 27, rounded_up(side * side)
    ringed = cells + 2
    size = rounded_up(ringed * (ringed + 1) + LANES) | LANES  # Odd in cache lines, so planes do not collide.
    gray, magnitudes, directions = (
        np.empty(side * side, float32),
        np.empty(pixels, float32),
        np.empty(pixels, int32),
    )
    corners = np.zeros((18, 4 * rounded_up(min(max(_STRIP, ringed), ringed * ringed)) + LANES), float32)
    votes, norms = np.empty((2, 18, size), float32), np.zeros(size, float32)
    maps = np.empty((count, channels, cells, cells), float32)
    for patch in range(count):
        _gray_levels(patches[patch].reshape(-1), depth, gray)
        _gradients(gray, side, corners.shape[1], magnitudes, directions)
        _histograms(magnitudes, directions, side, corners, votes)
        _block_norms(votes, ringed, norms)
        _normalise(votes, norms, ringed)
        copy_planes(
            votes.reshape(-1),
            (size, ringed),
            maps[patch].reshape(-1),
            (cells * cells, cells),
            (channels, cells, cells),
        )
    return maps
