"""The activations of a convolutional layer: section 3.3 of Danelljan et al."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled
from cvcf.features.base import Feature
from cvcf.settings import choice, number
lazy from cvcf.features.networks import Trunk, load_trunk

_CLIP = np.float32(0.8)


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
    count, rows, _, channels = activations.shape
    if cells * pooling > rows:
        raise ValueError("the network gives fewer cells than its stride and padding imply")
    maps = np.empty((count, channels, cells, cells), np.float32)
    line = np.empty((cells, channels), np.float32)
    share = np.float32(1 / pooling**2)
    for patch in range(count):
        for y in range(cells):
            line[:] = 0
            for row in range(y * pooling, (y + 1) * pooling):
                for x in range(cells):
                    for column in range(x * pooling, (x + 1) * pooling):
                        for c in range(channels):
                            line[x, c] += share * activations[patch, row, column, c]
            if contrast_floor > 0:
                for x in range(cells):
                    power = np.float32(0)
                    for c in range(channels):
                        power += line[x, c] ** 2
                    factor = np.float32(1) / np.sqrt(power / np.float32(channels) + contrast_floor)
                    for c in range(channels):
                        line[x, c] = min(line[x, c] * factor, _CLIP)
            for c in range(channels):
                for x in range(cells):
                    maps[patch, c, y, x] = line[x, c]
    return maps
