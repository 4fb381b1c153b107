"""A second opinion from colour histograms of target and surroundings, which deformation does not upset."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Pixels, Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.products import inner_products, product
from cvcf._numeric.transforms import forward_into
from cvcf.features.stack import hann

POINTS = 62  # Pixels read along each side of a patch.
_BINS = 16**3
_INNER, _OUTER = 0.8, 2.2  # The target's core and its surroundings, in box sides.
# A share of a wider box's mean is taken off, so a blob of the target's size beats a field of its colours.
_WIDER, _SURROUND = 1.8, 0.35
_BLUR, _LIFT = 5, 1.4  # The weights' blur in cells, and their gain.

type Bins = NDArray[np.uint16]


class Colours(NamedTuple):
    """Lengths are in the points at which a patch is read."""

    likelihoods: Annotated[Floats, "f4[::1]"]
    """That a pixel is the target's, by bin."""
    histograms: Annotated[Floats, "f4[:,::1]"]
    """Of the target and of its surroundings."""
    down: Annotated[Floats, "f4[:,::1]"]
    across: Annotated[Floats, "f4[:,::1]"]
    """These two take the mean in a box at each cell, less its surround's."""
    blur: Annotated[Floats, "f4[:,::1]"]
    """Takes a local mean at each cell of the features."""
    width: Annotated[float, "f8"]
    height: Annotated[float, "f8"]
    region: Annotated[float, "f8"]
    rate: Annotated[float, "f8"]


def first_colours(
    patch: Pixels, coverage: float, grid: int, target: tuple[float, float], rate: float
) -> Colours:
    """``coverage`` is the patch's side and ``target`` the box's size, in fractions of the region."""
    region = POINTS / coverage
    width, height = target[0] * region, target[1] * region
    down, across = _averaging(grid, region, height), _averaging(grid, region, width).T.copy()
    blur = _means(grid, region, _BLUR * region / grid)[1:]
    blur /= blur.sum(axis=1, keepdims=True)
    likelihoods, histograms = np.zeros(_BINS, np.float32), np.zeros((2, _BINS), np.float32)
    model = Colours(likelihoods, histograms, down, across, blur, width, height, region, float(rate))
    learn_colours(model, colour_response(model, patch)[1], 0.0, 0.0, True)
    return model


def _averaging(grid: int, region: float, size: float) -> Floats:
    """Box means less their surround, fading toward the region's edge. A perfect blob gives 1."""
    contrasts = _means(grid, region, size) - _SURROUND * _means(grid, region, size * _WIDER)
    return (contrasts / (1 - _SURROUND / _WIDER) * hann(grid)[:, None]).astype(np.float32)


def _means(grid: int, region: float, size: float) -> Floats:
    """(grid, POINTS): along one axis, the mean over ``size`` points at each cell."""
    centres = (np.arange(grid) / grid - 0.5) * region
    distances = np.abs(np.arange(POINTS) - (POINTS - 1) / 2 - centres[:, None])
    return (np.clip(size / 2 + 0.5 - distances, 0, 1) / max(size, 1)).astype(np.float32)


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


@compiled("Tuple((c8[:,::1], u2[:,::1]))(Colours, u1[:,:,::1])")
def colour_response(model: Colours, patch: Pixels) -> tuple[Spectrum, Bins]:
    """The mean target likelihood in a box at each cell, as a spectrum, and the bins to learn from."""
    grid = len(model.down)
    bins, likelihoods = look_up(patch, model.likelihoods, POINTS)
    spectrum = np.empty((1, grid, grid // 2 + 1), np.complex64)
    forward_into(product(product(model.down, likelihoods), model.across).reshape(1, grid, grid), spectrum)
    return spectrum[0], bins


@compiled("f4[::1](Colours, u1[:,:,::1], f4)")
def colour_weights(model: Colours, patch: Pixels, share: float) -> Floats:
    """For each cell of the features: 1 among the target's colours, ``share`` less among the background's."""
    likelihoods = look_up(patch, model.likelihoods, POINTS)[1]
    squares = likelihoods.reshape(-1)
    for i in range(squares.size):
        squares[i] *= squares[i]  # Colours that the background shares then count for little.
    weights = inner_products(product(model.blur, likelihoods), model.blur).reshape(-1)
    for i in range(weights.size):
        weights[i] = np.float32(1) - share * max(
            np.float32(1) - np.float32(_LIFT) * weights[i], np.float32(0)
        )
    return weights


@inlined
def _within(offset: float, size: float) -> tuple[int, int]:
    centre, half = POINTS / 2 + offset, max(size / 2, 0.5)
    return min(max(round(centre - half), 0), POINTS), min(max(round(centre + half), 0), POINTS)


@compiled("void(Colours, u2[:,::1], f8, f8, b1)")
def learn_colours(model: Colours, bins: Bins, x: float, y: float, first: bool) -> None:
    table, histograms = model.likelihoods, model.histograms
    x, y, rate = x * model.region, y * model.region, np.float32(1 if first else model.rate)
    counts = np.zeros((2, _BINS), np.float32)
    for side, reach, sign in ((0, _INNER, 1), (1, _OUTER, 1), (1, 1.0, -1)):
        left, right = _within(x, model.width * reach)
        top, bottom = _within(y, model.height * reach)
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
