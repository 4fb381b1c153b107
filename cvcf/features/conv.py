"""The activations of a convolutional layer: section 3.3 of Danelljan et al."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled
from cvcf._numeric.lanes import LANES, load, load_one, rounded_up, spread, store, total
from cvcf.features.base import Feature
from cvcf.settings import choice, number
lazy from cvcf.features.networks import Trunk, load_trunk

_CLIP = np.float32(0.8)
_FIRST_LANES = np.repeat(np.array([1, 0], np.float32), LANES)


@dataclass(frozen=True, kw_only=True)
class Conv(Feature):
    """One layer of a pretrained network, after its ReLU."""

    batched: ClassVar[bool] = True

    layer: int = number(1, 0, 5, "0 for the normalised pixels, 1 to 5 for the layers at strides 2 to 32.")
    cell: int = number(4, 1, 16, "Pixels along a cell's side; a finer layer is averaged down to it.")
    contrast_floor: float = number(
        0.0,
        0,
        100,
        "Above 0, a cell is divided by the root of this plus its mean square, and clipped, as in HOG.",
    )
    network: Any = field(default="resnet18", doc="A torchvision classifier's name, vgg-m, or an nn.Module.")
    weights: str | Path | None = field(default=None, doc="A file of weights, in place of ImageNet's.")
    device: str = field(default="cpu", doc="Where the network runs: cpu, or a torch device such as cuda.")
    precision: str = choice("float32", "auto", doc="auto allows 8-bit integers where they are nearly exact.")

    @cached_property
    def _trunk(self) -> Trunk:
        options: dict[str, Any] = {
            "weights": self.weights,
            "device": self.device,
            "precision": self.precision,
        }
        return load_trunk(self.network, self.layer, **options)

    @property
    def _pooling(self) -> int:
        return max(self.cell // self._trunk.stride, 1)

    @property
    def stride(self) -> int:
        return self._trunk.stride * self._pooling

    def patch_side(self, cells: int) -> int:
        return round(2 * self._trunk.offset + 1) + (cells * self._pooling - 1) * self._trunk.stride

    def __call__(self, patches: Pixels) -> Floats:
        cells = (patches.shape[1] - self.patch_side(1)) // self.stride + 1
        return _pooled(self._trunk(patches), self._pooling, cells, self.contrast_floor)


@compiled("f4[:,:,:,::1](f4[:,:,:,::1], i8, i8, f4)")
def _pooled(activations: Floats, pooling: int, cells: int, contrast_floor: float) -> Floats:
    """Means over squares of ``pooling`` cells, with the channels moved from last to second."""
    count, rows, columns, channels = activations.shape
    if cells * pooling > rows:
        raise ValueError("the network gives fewer cells than its stride and padding imply")
    maps, pitch = np.empty((count, channels, cells, cells), np.float32), rounded_up(channels)
    line, row = np.empty(cells * pitch, np.float32), columns * channels
    band, share = np.zeros(row + LANES, np.float32), np.float32(1 / (pooling * pooling))
    for patch in range(count):
        for y in range(cells):
            for k in range(pooling):
                first = (patch * rows + y * pooling + k) * row
                for i in range(row):
                    band[i] = load_one(activations, first + i) + (band[i] if k else np.float32(0))
            for x in range(cells):
                powers = spread(0)
                for c in range(0, channels, LANES):
                    value = spread(0)
                    for column in range(x * pooling, (x + 1) * pooling):
                        value += load(band, column * channels + c)
                    value *= share * load(_FIRST_LANES, LANES - min(channels - c, LANES))
                    store(line, x * pitch + c, value)
                    powers += value * value
                if contrast_floor > 0:
                    factor = np.float32(1) / np.sqrt(total(powers) / np.float32(channels) + contrast_floor)
                    for at in range(x * pitch, (x + 1) * pitch, LANES):
                        store(line, at, min(load(line, at) * factor, _CLIP))
            for c in range(channels):
                to = ((patch * channels + c) * cells + y) * cells
                for x in range(cells):
                    store(maps, to + x, load_one(line, x * pitch + c))
    return maps
