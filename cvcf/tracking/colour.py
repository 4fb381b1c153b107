"""A second opinion from colour histograms of target and surroundings, which deformation does not upset."""

import numpy as np
from numpy.typing import NDArray

from cvcf.arrays import Floats, Pixels, Spectrum
from cvcf.compiled import compiled, inlined
from cvcf.features.stack import hann
from cvcf.products import product
from cvcf.transforms import forward_into

POINTS = 62  # Pixels read along each side of a patch.
_BINS = 16**3
_INNER, _OUTER = 0.8, 2.2  # The target's core and its surroundings, in box sides.

Bins = NDArray[np.uint16]
MODEL = "Tuple((f4[::1], f4[:,::1], f4[:,::1]))"  # Numba's name for the type of ``ColourModel.arrays``.


class ColourModel:
    def __init__(
        self, patch: Pixels, coverage: float, grid: int, target: tuple[float, float], rate: float
    ) -> None:
        """``coverage`` is the patch's side and ``target`` the box's size, in fractions of the region."""
        self._rate = rate
        self._points_per_region = POINTS / coverage
        self._size = [side * self._points_per_region for side in target]
        self._histograms = np.zeros((2, _BINS), np.float32)
        self._likelihoods = np.zeros(_BINS, np.float32)
        across, down = (self._averaging(grid, size) for size in self._size)
        self.arrays = (self._likelihoods, down.astype(np.float32), across.T.astype(np.float32, order="C"))
        bins = colour_response(self.arrays, patch)[1]
        _learn(bins, self._histograms, self._likelihoods, 0.0, 0.0, *self._size, 1.0)

    def learn(self, bins: Bins, x: float, y: float) -> None:
        scale = self._points_per_region
        _learn(bins, self._histograms, self._likelihoods, x * scale, y * scale, *self._size, self._rate)

    def _averaging(self, grid: int, size: float) -> NDArray[np.float64]:
        """(grid, POINTS): box means along one axis, fading toward the region's edge."""
        centres = (np.arange(grid) / grid - 0.5) * self._points_per_region
        distances = np.abs(np.arange(POINTS) - (POINTS - 1) / 2 - centres[:, None])
        return np.clip(size / 2 + 0.5 - distances, 0, 1) * np.sqrt(hann(grid))[:, None] / max(size, 1)


@compiled("Tuple((u2[:,::1], f4[:,::1]))(u1[:,:,::1], f4[::1], i8)")
def look_up(patch: Pixels, table: Floats, points: int) -> tuple[Bins, Floats]:
    bins, likelihoods = np.empty((points, points), np.uint16), np.empty((points, points), np.float32)
    # Mirrored, so that the points lie symmetrically.
    at = ((np.arange(points) + 0.5) * len(patch) / points).astype(np.uint64)
    at[points // 2 :] = np.uint64(len(patch) - 1) - at[points // 2 - 1 :: -1]
    for y in range(points):
        row = patch[at[y]]
        for x in range(points):
            entry = np.uint16((row[at[x], 0] >> 4 << 8) | (row[at[x], 1] >> 4 << 4) | (row[at[x], 2] >> 4))
            bins[y, x], likelihoods[y, x] = entry, table[entry]
    return bins, likelihoods


@compiled(f"Tuple((c8[:,::1], u2[:,::1]))({MODEL}, u1[:,:,::1])")
def colour_response(model: tuple[Floats, Floats, Floats], patch: Pixels) -> tuple[Spectrum, Bins]:
    """The mean target likelihood in a box at each cell, as a spectrum, and the bins to learn from."""
    table, down, across = model
    grid = len(down)
    bins, likelihoods = look_up(patch, table, POINTS)
    spectrum = np.empty((1, grid, grid // 2 + 1), np.complex64)
    forward_into(product(product(down, likelihoods), across).reshape(1, grid, grid), spectrum)
    return spectrum[0], bins


@inlined
def _within(offset: float, size: float) -> tuple[int, int]:
    centre, half = POINTS / 2 + offset, max(size / 2, 0.5)
    return min(max(round(centre - half), 0), POINTS), min(max(round(centre + half), 0), POINTS)


@compiled("void(u2[:,::1], f4[:,::1], f4[::1], f8, f8, f8, f8, f4)")
def _learn(
    bins: Bins,
    histograms: Floats,
    table: Floats,
    x: float,
    y: float,
    width: float,
    height: float,
    rate: float,
) -> None:
    counts = np.zeros((2, _BINS), np.float32)
    for side, reach, sign in ((0, _INNER, 1), (1, _OUTER, 1), (1, 1.0, -1)):
        left, right = _within(x, width * reach)
        top, bottom = _within(y, height * reach)
        for row in range(top, bottom):
            for entry in bins[row, left:right]:
                counts[side, entry] += np.float32(sign)
    for side in range(2):
        total = np.float32(0)
        for i in range(_BINS):
            total += counts[side, i]
        share = rate / max(total, np.float32(1))
        for i in range(_BINS):
            mean = (np.float32(1) - rate) * histograms[side, i] + share * counts[side, i]
            histograms[side, i] = mean if mean > np.float32(1e-12) else np.float32(0)  # Denormals are slow.
    for i in range(_BINS):
        table[i] = histograms[0, i] / (histograms[0, i] + histograms[1, i] + np.float32(1e-4))
