"""Felzenszwalb's histograms of oriented gradients, on gray levels and cells of 4 pixels."""

from dataclasses import dataclass, field

import numpy as np
from numpy import float32, int32

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import LANES, copy_planes, load, rounded_up, spread, sqrt, store
from cvcf.features.base import Feature
from cvcf.features.orientations import CELL, STRIP, gradients, gray_levels, histograms

_CLIP = float32(0.2)
_ENERGY_FLOOR = float32(1.0)
_TEXTURE = float32(18**-0.5)


@dataclass(frozen=True, kw_only=True)
class Hog(Feature):
    """Histograms of 18 signed and 9 unsigned orientations."""

    texture: bool = field(default=True, doc="Add the 4 gradient energies, which makes the usual 31 channels.")

    def __call__(self, patches: Pixels) -> Floats:
        return hog(patches, self.texture)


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
    corners = np.zeros((18, 4 * rounded_up(min(max(STRIP, ringed), ringed * ringed)) + LANES), float32)
    votes, norms = np.empty((2, 18, size), float32), np.zeros(size, float32)
    maps = np.empty((count, channels, cells, cells), float32)
    for patch in range(count):
        gray_levels(patches[patch].reshape(-1), depth, gray)
        gradients(gray, side, corners.shape[1], magnitudes, directions)
        histograms(magnitudes, directions, side, corners, votes)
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
