"""What a deep layer sees in a box, from maps that a filter needed anyway."""

from typing import NamedTuple

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf.appearance.region import SearchRegion


class Embedding(NamedTuple):
    response: float
    """Of the filter on that layer."""
    vectors: Floats


def embed(maps: Floats, region: SearchRegion, x: float, y: float) -> Floats:
    """Two unit vectors: the mean activations in the box at an offset, and those less the whole region's."""
    cells = maps.shape[-1]
    line = (np.arange(cells) - cells // 2) / (cells + 1)
    across, down = (np.exp(-6 * ((line - at) * side) ** 2) for at, side in zip((x, y), region, strict=True))
    weights, flat = np.outer(down, across).ravel() + 1e-9, maps.reshape(len(maps), -1)
    inside = flat @ (weights / weights.sum()).astype(np.float32)
    vectors = np.array([inside, inside - flat.mean(axis=1)])
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
