"""A tracker as a choice of parts."""

from dataclasses import dataclass, field

from cvcf.scale.base import FixedScale
from cvcf.scale.refiners.base import Refiner
from cvcf.settings import Checked, number
from cvcf.tracking.branch import BranchSettings


@dataclass(frozen=True, kw_only=True)
class Assistant(Checked):
    """An auxiliary branch: a further filter on the same region, whose response is added to the main one's."""

    branch: BranchSettings = field(doc="Its features and filter.")
    assistant_weight: float = number(1.0, 0, 100, "The weight of its response.")
    assistant_interval: int = number(
        1, 1, 1000, "Frames between its runs while score and size are sure; fewer otherwise."
    )
    size_gain: float = number(0.0, 0, 1, "How far it moves the size while the scale estimator is unsure.")


@dataclass(frozen=True, kw_only=True)
class Settings(Checked):
    """Everything that makes a tracker."""

    main: BranchSettings = field(doc="The branch that runs on every frame.")
    scale: FixedScale = field(doc="The estimator of size.")
    assistants: tuple[Assistant, ...] = field(default=(), doc="Auxiliary branches.")
    refiner: Refiner | None = field(default=None, doc="A network that fits the box's edges.")
    padding: float = number(4.0, 1.6, 10, "The search region's side, in box sides.")
    squareness: float = number(1.0, 0, 1, "1 makes the region a square; 0 keeps the box's shape.")
    colour_weight: float = number(0.0, 0, 10, "The weight of the colour histogram's response.")
    colour_focus: float = number(0.0, 0, 1, "How far the features fade where the background's colours are.")
    outline_gain: float = number(0.0, 0, 1, "How far the colours' outline moves an unsure size.")
    colour_rate: float = number(0.04, 0, 1, "The colour histogram's learning rate.")
    learn_easy_frames: bool = field(
        default=True, doc="Run and train the filters on easy frames too, where an alignment would do."
    )
    loss_threshold: float = number(
        0.5, 0, 1, "The score under which the target is lost; 0 never reports a loss."
    )

    @property
    def branches(self) -> tuple[BranchSettings, ...]:
        """The main branch, then the assistants'."""
        return (self.main, *(assistant.branch for assistant in self.assistants))
