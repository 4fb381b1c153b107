"""Several features on one grid: compressed, normalised and windowed, ready for a filter."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels, Spectrum
from cvcf._numeric.compiled import compiled
from cvcf._numeric.lanes import copy_planes
from cvcf._numeric.products import mean, product
from cvcf._numeric.transforms import forward, forward_into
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
        self.window = np.outer(hann(grid)[1:], hann(grid)[1:]).ravel()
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

    def of_usual_pair(self, patches: Pixels, window: Floats) -> Spectrum:
        """From patches to spectra in one compiled call, which leaves Python's lock to other threads."""
        first: Any = self._features[0]
        second: Any = self._features[1]
        return _usual_pair(
            patches, first.texture, second.table, *self._bases, window, first.gain, second.gain
        )

    def __call__(self, all_maps: Sequence[Floats], window: Floats | None = None) -> Spectrum:
        """From each feature's maps to spectra (count, channels, grid, grid / 2 + 1).

        All are scaled like the first. Otherwise a wider view of a plain background would win on gain alone.
        """
        window = self.window if window is None else window
        grid, count = self._grid, len(all_maps[0])
        sample, factors = np.zeros((sum(self._channels), grid, grid), np.float32), [0.0] * len(all_maps)
        spectra = np.empty((count, len(sample), grid, grid // 2 + 1), np.complex64)
        all_maps = [
            np.ascontiguousarray(maps if stretch is None else stretch @ maps @ stretch.T, np.float32)
            for maps, stretch in zip(all_maps, self._stretches, strict=True)
        ]
        for patch in range(count):  # One at a time, so that it stays in the cache.
            start = 0
            for i, maps in enumerate(all_maps):
                gain = self._features[i].gain
                factors[i] = _fill(sample[start:], maps[patch], self._bases[i], window, gain, factors[i])
                start += self._channels[i]
            forward(sample, spectra[patch])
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


@compiled("f4(f4[:,:,::1], f4[:,:,::1], f4[:,::1], f4[::1], f8, f4)")
def _fill(sample: Floats, maps: Floats, basis: Floats, window: Floats, gain: float, factor: Any) -> Any:
    """One feature into a sample's first channels, less their first row and column.

    A ``factor`` of 0 asks for the one that gives this sample the ``gain``. Returns the one that was used.
    """
    channels, side, _ = maps.shape
    size, grid = side * side, side + 1
    values = maps.reshape(channels, size)
    if len(basis):
        values = product(basis, values)
    levels, tapered = np.empty(len(values), np.float32), np.empty(size, np.float32)
    for k in range(len(values)):
        levels[k] = mean(values[k])
    if factor == 0:
        power = 0.0
        for k in range(len(values)):
            squares = np.float32(0)
            for i in range(size):
                squares += (values[k, i] - levels[k]) * (values[k, i] - levels[k])
            power += float(squares) / values.size
        factor = np.float32(gain / math.sqrt(power + _POWER_FLOOR))
    for k in range(len(values)):
        level = levels[k]
        for i in range(size):
            tapered[i] = (values[k, i] - level) * window[i] * factor
        copy_planes(tapered, (0, side), sample[k].reshape(-1)[grid + 1 :], (0, grid), (1, side, side))
    return factor


@compiled("c8[:,:,:,::1](u1[:,:,:,::1], b1, f4[:,::1], f4[:,::1], f4[:,::1], f4[::1], f8, f8)")
def _usual_pair(
    patches: Pixels, texture: bool, table: Floats, hog_basis: Floats, colour_basis: Floats, window: Floats,
    hog_gain: float, colour_gain: float,
) -> Spectrum:  # fmt: skip
    gradients, colours = hog(patches, texture), colour_names(patches, table)
    start, grid = len(hog_basis) or gradients.shape[1], gradients.shape[2] + 1
    channels = start + (len(colour_basis) or colours.shape[1])
    sample, hog_factor, colour_factor = np.zeros((channels, grid, grid), np.float32), 0.0, 0.0
    spectra = np.empty((len(patches), channels, grid, grid // 2 + 1), np.complex64)
    for patch in range(len(patches)):
        hog_factor = _fill(sample, gradients[patch], hog_basis, window, hog_gain, hog_factor)
        colour_factor = _fill(
            sample[start:], colours[patch], colour_basis, window, colour_gain, colour_factor
        )
        forward_into(sample, spectra[patch])
    return spectra
