"""Several features on one grid: compressed, normalised and windowed, ready for a filter."""

import math
from collections.abc import Sequence

import numpy as np

from cvcf.arrays import Floats
from cvcf.compiled import compiled
from cvcf.features.base import Feature

_POWER_FLOOR = 1e-8  # Keeps a flat patch at zero.


class FeatureStack:
    """Builds samples of ``grid`` × ``grid`` cells whose centre is cell ``grid / 2``.

    The periodic Hann window is zero in the first row and column, so only the others are computed.
    The finest feature sets the grid, and coarser ones are interpolated onto it.
    """

    def __init__(self, features: Sequence[Feature], grid: int, first_maps: Sequence[Floats]) -> None:
        self._features = tuple(features)
        self._grid = grid
        self._window = np.outer(hann(grid)[1:], hann(grid)[1:]).ravel()
        finest = min(feature.stride for feature in features)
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

    def __call__(self, all_maps: Sequence[Floats]) -> Floats:
        """From each feature's maps to samples (count, channels, grid, grid).

        All are scaled like the first. Otherwise a wider view of a plain background would win on gain alone.
        """
        samples = np.zeros((len(all_maps[0]), sum(self._channels), self._grid, self._grid), np.float32)
        start = 0
        for i, maps in enumerate(all_maps):
            if (stretch := self._stretches[i]) is not None:
                maps = stretch @ maps @ stretch.T
            _fill(
                samples,
                start,
                np.ascontiguousarray(maps, np.float32),
                self._bases[i],
                self._window,
                self._features[i].gain,
            )
            start += self._channels[i]
        return samples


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


@compiled("void(f4[:,:,:,::1], i8, f4[:,:,:,::1], f4[:,::1], f4[::1], f8)")
def _fill(samples: Floats, start: int, maps: Floats, basis: Floats, window: Floats, gain: float) -> None:
    count, channels, side, _ = maps.shape
    size, factor = side * side, np.float32(0)
    for patch in range(count):
        source = maps[patch].reshape(channels, size)
        values = np.zeros((len(basis), size), np.float32) if len(basis) else source
        for k in range(len(basis)):
            row = values[k]
            for c in range(0, channels - 3, 4):  # Four at a time, since the stores are the bottleneck.
                w0, w1, w2, w3 = basis[k, c], basis[k, c + 1], basis[k, c + 2], basis[k, c + 3]
                s0, s1, s2, s3 = source[c], source[c + 1], source[c + 2], source[c + 3]
                for i in range(size):
                    row[i] += w0 * s0[i] + w1 * s1[i] + w2 * s2[i] + w3 * s3[i]
            for c in range(channels - channels % 4, channels):
                w0, s0 = basis[k, c], source[c]
                for i in range(size):
                    row[i] += w0 * s0[i]
        means, power = np.empty(len(values), np.float32), 0.0
        for k in range(len(values)):
            row = values[k]
            total = squares = np.float32(0)
            for i in range(size):
                total += row[i]
            mean = means[k] = total / np.float32(size)
            for i in range(size):
                squares += (row[i] - mean) ** 2
            power += float(squares) / values.size
        if patch == 0:
            factor = np.float32(gain / np.sqrt(power + _POWER_FLOOR))
        for k in range(len(values)):
            mean = means[k]
            for y in range(side):
                line, taper, out = (
                    values[k, y * side :],
                    window[y * side :],
                    samples[patch, start + k, y + 1, 1:],
                )
                for x in range(side):
                    out[x] = (line[x] - mean) * factor * taper[x]
