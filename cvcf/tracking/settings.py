"""A tracker as a choice of parts."""

from dataclasses import dataclass

from cvcf.scale.base import FixedScale
from cvcf.settings import Checked, number
from cvcf.tracking.branch import BranchSettings


@dataclass(frozen=True, kw_only=True)
class Assistant(Checked):
    """A further filter on the same region. It runs every ``assistant_interval`` frames and on doubtful
    ones, and its response is added to the main filter's at ``assistant_weight``. While the scale
    estimator is unsure, it also nudges the size, by ``size_gain``.
    """

    branch: BranchSettings
    assistant_weight: float = number(1.0, 0, 100)
    assistant_interval: int = number(1, 1, 1000)
    size_gain: float = number(0.0, 0, 1)


@dataclass(frozen=True, kw_only=True)
class Settings(Checked):
    """The search region is ``padding`` times the box. With ``squareness`` 1 it is a square of that area."""

    main: BranchSettings
    scale: FixedScale
    assistants: tuple[Assistant, ...] = ()
    padding: float = number(4.0, 1.6, 10)
    squareness: float = number(1.0, 0, 1)
    colour_weight: float = number(0.0, 0, 10)
    colour_rate: float = number(0.04, 0, 1)
    loss_threshold: float = number(0.5, 0, 1)

    @property
    def branches(self) -> tuple[BranchSettings, ...]:
        return (self.main, *(assistant.branch for assistant in self.assistants))
