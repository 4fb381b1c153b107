"""The geometry of the region in which the filters look for the target."""

import math
from typing import NamedTuple, Self

from cvcf.boxes import Pose

_MIN_SIDE = 24.0  # Pixels.
_MIN_PADDING = 1.6  # Along the long side of a very thin box.


class SearchRegion(NamedTuple):
    """Its sides, in the box's."""

    across: float
    down: float

    @classmethod
    def of(cls, pose: Pose, padding: float, squareness: float) -> Self:
        root = math.sqrt(pose.width * pose.height)
        sides = (pose.width, pose.height)
        return cls(*(max(padding * (root / s) ** squareness, _MIN_PADDING, _MIN_SIDE / s) for s in sides))

    @property
    def target(self) -> tuple[float, float]:
        """The box's sides, in fractions of the region's."""
        return 1 / self.across, 1 / self.down

    def around(self, pose: Pose, factor: float = 1.0) -> Pose:
        return pose.scaled(self.across * factor, self.down * factor)

    def pose_at(self, region: Pose, x: float, y: float, factor: float) -> Pose:
        """The target's pose at an offset from a region's centre, ``factor`` times as large."""
        return region.moved(x, y).scaled(factor / self.across, factor / self.down)
