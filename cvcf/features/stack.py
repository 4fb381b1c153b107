"""Several features on one grid: compressed, normalised and windowed, ready for a filter."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels, Spectrum
from cvcf._numeric.compiled import compiled
from cvcf._numeric.products import mean, product
from cvcf._numeric.transforms import forward_into
from cvcf.features.base import Feature
from cvcf.features.colour_names import ColourNames, colour_names
from cvcf.features.hog import Hog, hog

_POWER_FLOOR = 1e-8  # Keeps a flat patch at zero.


class FeatureStack:
    """Builds the spectra of samples of ``grid`` × ``grid`` cells whose centre is cell ``grid / 2``.

    The periodic Hann window is zero in the first row and column, so only the others are computed.
    The finest feature sets the grid, and coarser ones are interpolated onto it.
    """

    def __init__(self, features: Sequence[Feature], grid: int, first_maps: Sequence[Floats]) -> None:
        self._features = tuple(features)
        self._grid = grid
        self._window = np.outer(hann(grid)[1:], hann(grid)[1:]).ravel()
        finest = min(feature.stride for feature in features)
        for feature, maps in zip(features, first_maps, strict=True):
            cells = cells_needed(grid, feature.stride / finest)
            if maps.ndim != 4 or maps.shape[2:] != (cells, cells):
                wanted = f"(count, channels, {cells}, {cells})"
                raise ValueError(f"{type(feature).__name__} must give maps {wanted}; got {maps.shape}")
        self._stretches = [
            _interpolation(grid - 1, maps.shape[-1], feature.stride / finest)
            if feature.stride > finest
            else None
            for feature, maps in zip(features, first_maps, strict=True)
        ]
        self._bases = [
            principal_axes(maps[0], feature.components)
            for feature, maps in zip(features, first_maps, strict=True)
        ]
        self._channels = [
            len(basis) or maps.shape[1] for basis, maps in zip(self._bases, first_maps, strict=True)
        ]
        self.is_usual_pair = [type(feature) for feature in features] == [Hog, ColourNames]

    def of_usual_pair(self, patches: Pixels) -> Spectrum:
        """From patches to spectra in one compiled call, which leaves Python's lock to other threads."""
        first: Any = self._features[0]
        second: Any = self._features[1]
        return _usual_pair(
            patches, first.texture, second.table, *self._bases, self._window, first.gain, second.gain
        )

    def __call__(self, all_maps: Sequence[Floats]) -> Spectrum:
        """From each feature's maps to spectra (count, channels, grid, grid / 2 + 1).

        All are scaled like the first. Otherwise a wider view of a plain background would win on gain alone.
        """
        shape = (len(all_maps[0]), sum(self._channels), self._grid, self._grid // 2 + 1)
        spectra, start = np.empty(shape, np.complex64), 0
        for i, maps in enumerate(all_maps):
            if (stretch := self._stretches[i]) is not None:
                maps = stretch @ maps @ stretch.T
            maps = np.ascontiguousarray(maps, np.float32)
            _fill(spectra, start, maps, self._bases[i], self._window, self._features[i].gain)
            start += self._channels[i]
        return spectra


def cells_needed(grid: int, coarseness: float) -> int:
    """How many cells, each ``coarseness`` cells of the grid wide, span the part inside the window."""
    return 2 * math.ceil((grid / 2 - 1) / coarseness) + 1


def _interpolation(fine: int, coarse: int, coarseness: float) -> Floats:
    distances = np.subtract.outer((np.arange(fine) - fine // 2) / coarseness, np.arange(coarse) - coarse // 2)
    return np.maximum(1 - np.abs(distances), 0).astype(np.float32)


def hann(size: int) -> Floats:
    return (np.sin(np.arange(size) * math.pi / size) ** 2).astype(np.float32)


def principal_axes(maps: Floats, count: int) -> Floats:
    """The ``count`` strongest directions of (channels, side, side), as rows; none if all are kept.

    Cells count for less away from the centre: most of a region is background, and the target matters more.
    """
    channels = len(maps)
    if not 0 < count < channels:
        return np.empty((0, channels), np.float32)
    cells = maps.reshape(channels, -1).astype(np.float64)
    taper = hann(maps.shape[1] + 1)[1:] ** 2
    cells = (cells - cells.mean(axis=1, keepdims=True)) * np.outer(taper, taper).ravel()
    _, axes = np.linalg.eigh(cells @ cells.T)
    return np.ascontiguousarray(axes[:, : -count - 1 : -1].T, np.float32)


@compiled("void(c8[:,:,:,::1], i8, f4[:,:,:,::1], f4[:,::1], f4[::1], f8)")
def _fill(spectra: Spectrum, start: int, maps: Floats, basis: Floats, window: Floats, gain: float) -> None:
    count, channels, side, _ = maps.shape
    size, kept = side * side, len(basis) or channels
    sample, means = np.zeros((kept, side + 1, side + 1), np.float32), np.empty(kept, np.float32)
    taper = np.empty(size, np.float32)
    for patch in range(count):
        values = maps[patch].reshape(channels, size)
        if len(basis):
            values = product(basis, values)
        for k in range(kept):
            means[k] = mean(values[k])
        if patch == 0:
            power = 0.0
            for k in range(kept):
                squares = np.float32(0)
                for i in range(size):
                    squares += (values[k, i] - means[k]) ** 2
                power += float(squares) / values.size
            for i in range(size):
                taper[i] = window[i] * np.float32(gain / np.sqrt(power + _POWER_FLOOR))
        for k in range(kept):
            level = means[k]
            for y in range(side):
                first = np.uint64(y * side)
                for x in range(np.uint64(side)):
                    sample[k, y + 1, x + np.uint64(1)] = (values[k, first + x] - level) * taper[first + x]
        forward_into(sample, spectra[patch, start : start + kept])


@compiled("c8[:,:,:,::1](u1[:,:,:,::1], b1, f4[:,::1], f4[:,::1], f4[:,::1], f4[::1], f8, f8)")
def _usual_pair(
    patches: Pixels, texture: bool, table: Floats, hog_basis: Floats, colour_basis: Floats, window: Floats,
    hog_gain: float, colour_gain: float,
) -> Spectrum:  # fmt: skip
    gradients, colours = hog(patches, texture), colour_names(patches, table)
    start, grid = len(hog_basis) or gradients.shape[1], gradients.shape[2] + 1
    channels = start + (len(colour_basis) or colours.shape[1])
    spectra = np.empty((len(patches), channels, grid, grid // 2 + 1), np.complex64)
    _fill(spectra, 0, gradients, hog_basis, window, hog_gain)
    _fill(spectra, start, colours, colour_basis, window, colour_gain)
    return spectra
