"""What every feature is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from cvcf._numeric.arrays import Floats, Pixels
from cvcf.settings import Checked, number


@dataclass(frozen=True, kw_only=True)
class Feature(Checked, ABC):
    """Turns patches into maps of cells. It holds settings only, so trackers can share it."""

    batched: ClassVar[bool] = False  # Whether many targets' patches are worth gathering into one call.

    components: int = number(0, 0, 2048, "Channels that first-frame PCA keeps; 0 keeps all.")
    gain: float = number(1.0, 0.001, 1000, "The maps' root mean square: their weight beside other features.")

    @property
    def stride(self) -> int:
        """Patch pixels from one cell to the next."""
        return 4

    def patch_side(self, cells: int) -> int:
        """The side of the patch that gives so many cells, centred on it."""
        return cells * self.stride

    @abstractmethod
    def __call__(self, patches: Pixels) -> Floats:
        """From BGR patches (count, side, side, 3) to maps (count, channels, cells, cells)."""
