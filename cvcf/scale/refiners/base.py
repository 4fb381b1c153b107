"""What every box refiner is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.settings import Checked, number


class Regression(NamedTuple):
    """An upright box, and the network's belief in it, from 0 to 1."""

    pose: Pose
    confidence: float


class Opinion(NamedTuple):
    """What a refiner makes of one view."""

    near: Regression
    """The target, if it is about in the middle."""
    anywhere: Regression
    """The likeliest box in all the view."""


class Regressor(Protocol):
    """A network that has seen its target. It is pickled with the tracker."""

    def regress(self, frame: Frame, pose: Pose) -> Opinion:
        """Look for the target around an upright pose."""


@dataclass(frozen=True, kw_only=True)
class Refiner(Checked, ABC):
    """The settings of a box refiner, and the way to start one."""

    refiner_interval: int = number(3, 1, 1000, "Frames between its runs while the box is steady and trusted.")

    @abstractmethod
    def load(self) -> None:
        """Fetch any weights, so that a missing file fails when the tracker is made."""

    @abstractmethod
    def start(self, frame: Frame, pose: Pose) -> Regressor:
        """A regressor for the target at an upright pose in its first frame."""
