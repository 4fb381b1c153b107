"""The settings of one filter and its features."""

from dataclasses import dataclass, field

from cvcf.features.base import Feature
from cvcf.features.stack import cells_needed
from cvcf.filters.base import FilterSettings
from cvcf.settings import Checked, number

MAX_GRID = 256


@dataclass(frozen=True, kw_only=True)
class BranchSettings(Checked):
    """A filter with the features that it works on."""

    features: tuple[Feature, ...] = field(doc="What describes the search region.")
    filter: FilterSettings = field(doc="The kind of filter, with its settings.")
    patch_size: int = number(128, 32, 512, "The region is resampled to about so many pixels a side.")
    label_sigma: float = number(
        1 / 16, 0.005, 1, "The desired response's width, over the root of the box's area."
    )
    augment: bool = field(default=False, doc="Also learn the first frame mirrored and shifted.")

    def layout(self) -> tuple[int, int, list[int]]:
        """The region's side in cells and in pixels, and each feature's patch side. Loads any weights."""
        stride = min(feature.stride for feature in self.features)
        grid = max(2 * round(self.patch_size / stride / 2), 8)
        if grid > MAX_GRID:
            raise ValueError(
                f"patch_size {self.patch_size} gives {grid} cells a side; at most {MAX_GRID} cells fit"
            )
        sides = [feature.patch_side(cells_needed(grid, feature.stride / stride)) for feature in self.features]
        return grid, grid * stride, sides

    @property
    def is_deep(self) -> bool:
        """Whether its first feature is a layer that tells kinds of thing apart."""
        return getattr(self.features[0], "layer", 0) >= 3
