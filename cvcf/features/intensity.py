"""Gray level."""

from dataclasses import dataclass

import cv2
import numpy as np

from cvcf._numeric.arrays import Floats, Pixels
from cvcf.features.base import Feature
from cvcf.settings import number


@dataclass(frozen=True, kw_only=True)
class Intensity(Feature):
    """The mean gray level of each cell, from 0 to 1."""

    cell: int = number(4, 1, 16, "Pixels along a cell's side.")

    @property
    def stride(self) -> int:
        return self.cell

    def __call__(self, patches: Pixels) -> Floats:
        count, side = patches.shape[:2]
        cells = side // self.cell
        gray = cv2.cvtColor(patches.reshape(-1, side, 3), cv2.COLOR_BGR2GRAY) * np.float32(1 / 255)
        means = cv2.resize(gray, (cells, count * cells), interpolation=cv2.INTER_AREA)
        return np.asarray(means, np.float32).reshape(count, 1, cells, cells)
