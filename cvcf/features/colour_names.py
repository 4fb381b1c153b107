"""Colour names (van de Weijer et al.): how likely each of eleven basic colour terms is for a pixel."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
lazy from scipy.io import loadmat

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled
from cvcf._numeric.lanes import load_one, store
from cvcf.features.base import Feature

_NAMES = 11
# In RGB: black, blue, brown, gray, green, orange, pink, purple, red, white, yellow.
_PROTOTYPES = (
    (15, 15, 15), (40, 80, 200), (120, 75, 40), (128, 128, 128), (60, 160, 60), (245, 135, 25),
    (245, 150, 190), (130, 55, 165), (205, 25, 30), (245, 245, 245), (240, 225, 45),
)  # fmt: skip
_SOFTNESS = 22.0  # In Lab units.


@dataclass(frozen=True, kw_only=True)
class ColourNames(Feature):
    """Eleven probabilities a cell."""

    colour_table: str | Path | None = field(
        default=None, doc="The published w2c.mat, in place of a computed table."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _table(self.colour_table)

    def __call__(self, patches: Pixels) -> Floats:
        return colour_names(patches, self.table)

    @property
    def table(self) -> Floats:
        return _table(self.colour_table)


@cache
def _table(path: str | Path | None) -> Floats:
    """(32768, 11), at row red + 32 green + 1024 blue, each divided by 8."""
    return _computed_table() if path is None else _published_table(Path(path))


def _computed_table() -> Floats:
    blue, green, red = np.indices((32, 32, 32), dtype=np.float32).reshape(3, -1) * 8 + 3.5
    colours, prototypes = _lab(red, green, blue), _lab(*np.array(_PROTOTYPES, np.float32).T)
    distances = sum((axis - ideal[:, None]) ** 2 for axis, ideal in zip(colours, prototypes, strict=True))
    likelihoods = np.exp(distances / np.float32(-2 * _SOFTNESS**2))
    return np.ascontiguousarray((likelihoods / likelihoods.sum(axis=0)).T, np.float32)


def _lab(*rgb: Floats) -> tuple[Floats, ...]:
    """sRGB to CIELAB. OpenCV's conversion spends longer on its own tables than this whole job takes."""
    r, g, b = (np.where(c > 10.31, ((c / 255 + 0.055) / 1.055) ** 2.4, c / 3294.6) for c in rgb)
    xyz = (0.4339 * r + 0.3762 * g + 0.1899 * b, 0.2126 * r + 0.7152 * g + 0.0722 * b,
           0.0177 * r + 0.1095 * g + 0.8728 * b)  # fmt: skip
    x, y, z = (np.where(t > 0.008856, np.cbrt(t), 7.787 * t + 16 / 116) for t in xyz)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def _published_table(path: Path) -> Floats:
    with path.open("rb") as file:
        try:
            table = np.ascontiguousarray(loadmat(file)["w2c"], np.float32)
        except Exception as error:  # SciPy has no one exception for a damaged file.
            raise ValueError(f"colour_table {path} is not a MATLAB file with a table named w2c") from error
    if table.shape != (32768, _NAMES) or not np.isfinite(table).all():
        raise ValueError(f"colour_table {path} must hold 32768 x 11 finite numbers; got {table.shape}")
    return table


@compiled("f4[:,:,:,::1](u1[:,:,:,::1], f4[:,::1])")
def colour_names(patches: Pixels, table: Floats) -> Floats:
    count, side = patches.shape[:2]
    cells, length = side // 4, 3 * side
    maps, entries = np.empty((count, _NAMES, cells, cells), np.float32), np.empty((cells, cells), np.uint32)
    sums, levels = np.empty(length, np.uint16), np.empty(length, np.uint16)
    rows = patches.reshape(count, cells, 4, length)
    for patch in range(count):
        for y in range(cells):
            for i in range(length):
                sums[i] = (
                    rows[patch, y, 0, i] + rows[patch, y, 1, i] + rows[patch, y, 2, i] + rows[patch, y, 3, i]
                )
            for i in range(length - 9):
                levels[i] = np.uint16(sums[i] + sums[i + 3] + sums[i + 6] + sums[i + 9]) >> 7
            for x in range(cells):
                entries[y, x] = _NAMES * (levels[12 * x] << 10 | levels[12 * x + 1] << 5 | levels[12 * x + 2])
        # In a loop of their own, many of the table's rows are on their way from memory at once.
        for cell, entry in enumerate(entries.reshape(-1)):
            for name in range(_NAMES):
                store(maps, (patch * _NAMES + name) * entries.size + cell, load_one(table, entry + name))
    return maps
