"""Felzenszwalb's histograms of oriented gradients, on gray levels and cells of 4 pixels."""

from dataclasses import dataclass, field

import numpy as np
from numpy import float32, uint64

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf.features.base import Feature

CELL = 4
_CLIP = float32(0.2)
_ENERGY_FLOOR = float32(1.0)
_BIN_EDGES = tuple(np.tan(np.radians([10, 30, 50, 70])).astype(float32))


@dataclass(frozen=True, kw_only=True)
class Hog(Feature):
    """Histograms of 18 signed and 9 unsigned orientations."""

    texture: bool = field(default=True, doc="Add the 4 gradient energies, which makes the usual 31 channels.")

    def __call__(self, patches: Pixels) -> Floats:
        return hog(patches, self.texture)


@inlined
def _gray_levels(patches: Pixels) -> Floats:
    colours = patches.reshape(-1)
    if patches.shape[3] == 1:
        return colours.astype(float32)
    gray = np.empty(colours.size // 3, float32)
    for i in range(gray.size):
        gray[i] = (
            float32(0.114) * float32(colours[3 * i])
            + float32(0.587) * float32(colours[3 * i + 1])
            + float32(0.299) * float32(colours[3 * i + 2])
        )
    return gray


@inlined
def _gradients(gray: Floats, side: int) -> tuple[Floats, Pixels]:
    """Magnitude and nearest of 18 directions, from the second row on. Patch borders hold nonsense."""
    size = gray.size - 2 * side
    up, left, right, down = gray[:size], gray[side - 1 :], gray[side + 1 :], gray[2 * side :]
    magnitudes, directions = np.empty(size, float32), np.empty(size, np.uint8)
    for i in range(size):
        dx, dy = right[i] - left[i], down[i] - up[i]
        magnitudes[i] = np.sqrt(dx * dx + dy * dy)
        run, rise = abs(dx), abs(dy)
        direction = float32(0)
        for k in range(4):
            direction += float32(1) if rise > _BIN_EDGES[k] * run else float32(0)
        direction = float32(9) - direction if (-dx if dy < 0 else dx) < 0 else direction
        direction = direction + float32(9) if dy < 0 else direction
        directions[i] = np.int32(float32(0) if direction > 17 else direction)
    return magnitudes, directions


@inlined
def _histograms(gray: Floats, count: int, side: int) -> Floats:
    """Bilinear votes, as (18, count × (cells + 2)²): each patch's cells with a ring around them."""
    magnitudes, directions = _gradients(gray, side)
    ringed = side // CELL + 2
    plane, row = uint64(count * ringed * ringed), uint64(ringed)
    votes = np.zeros(18 * count * ringed * ringed, float32)
    one = uint64(1)  # Unsigned indices spare Numba its check for negative ones.
    shares = ((np.arange(side) + CELL // 2) % CELL + 0.5).astype(float32) / float32(CELL)
    for patch in range(count):
        for y in range(1, side - 1):
            pixel = uint64((patch * side + y - 1) * side)
            first = uint64((patch * ringed + (y + CELL // 2) // CELL) * ringed)
            below = shares[y]
            for x in range(one, uint64(side - 1)):
                at = first + ((x + uint64(CELL // 2)) >> uint64(2)) + plane * uint64(directions[pixel + x])
                right = magnitudes[pixel + x] * shares[x]
                left = magnitudes[pixel + x] - right
                lower_left, lower_right = left * below, right * below
                votes[at] += left - lower_left
                votes[at + one] += right - lower_right
                votes[at + row] += lower_left
                votes[at + row + one] += lower_right
    return votes.reshape(18, -1)


@inlined
def _block_norms(votes: Floats, ringed: int) -> Floats:
    """One over the gradient energy's root in the 2 × 2 cells that start at each cell."""
    energy = np.zeros(votes.shape[1], float32)
    for k in range(9):
        for i in range(energy.size):
            energy[i] += (votes[k, i] + votes[k + 9, i]) ** 2
    norms = np.empty(energy.size - ringed - 1, float32)
    beside, under, across = energy[1:], energy[ringed:], energy[ringed + 1 :]
    for i in range(norms.size):
        norms[i] = float32(1) / np.sqrt(energy[i] + beside[i] + under[i] + across[i] + _ENERGY_FLOOR)
    return norms


@inlined
def _drop_rings(values: Floats, maps: Floats, channel: int) -> None:
    count, _, cells, _ = maps.shape
    for patch in range(count):
        for y in range(cells):
            first = uint64((patch * (cells + 2) + y) * (cells + 2))
            for x in range(uint64(cells)):
                maps[patch, channel, y, x] = values[first + x]


@compiled("f4[:,:,:,::1](u1[:,:,:,::1], b1)")
def hog(patches: Pixels, texture: bool) -> Floats:
    """From (count, side, side, 1 or 3) to (count, 27 or 31, side / 4, side / 4)."""
    count, side = patches.shape[:2]
    cells = side // CELL
    ringed = cells + 2
    votes = _histograms(_gray_levels(patches), count, side)
    norms = _block_norms(votes, ringed)
    size = votes.shape[1] - 2 * (ringed + 1)
    blocks = (norms, norms[1:], norms[ringed:], norms[ringed + 1 :])
    a, b, c, d = blocks
    maps = np.empty((count, 31 if texture else 27, cells, cells), float32)
    values = np.empty(size, float32)
    for channel in range(27):
        own = votes[channel % 18, ringed + 1 :]
        opposite = votes[channel % 9 + 9, ringed + 1 :]
        unsigned = float32(channel >= 18)
        for i in range(size):
            vote = own[i] + unsigned * opposite[i]
            values[i] = float32(0.5) * (
                min(vote * a[i], _CLIP)
                + min(vote * b[i], _CLIP)
                + min(vote * c[i], _CLIP)
                + min(vote * d[i], _CLIP)
            )
        _drop_rings(values, maps, channel)
    for block in range(4 if texture else 0):
        values[:] = 0
        norm = blocks[block]
        for channel in range(18):
            own = votes[channel, ringed + 1 :]
            for i in range(size):
                values[i] += float32(18**-0.5) * min(own[i] * norm[i], _CLIP)
        _drop_rings(values, maps, 27 + block)
    return maps
