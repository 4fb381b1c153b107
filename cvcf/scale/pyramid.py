"""Scale by running the translation filter at several sizes."""

import math
from dataclasses import dataclass

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.scale.base import FixedScale, ScaleEstimator
from cvcf.settings import number


@dataclass(frozen=True, kw_only=True)
class Pyramid(FixedScale):
    """Tries several sizes; the largest peak times prior wins."""

    scales: int = number(3, 1, 33, "How many sizes are tried; an odd number.")
    scale_step: float = number(1.03, 1.001, 1.5, "The factor between neighbouring sizes.")
    scale_prior: float = number(
        0.25,
        0.001,
        math.inf,
        "The prior's deviation of the log change of size.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scales % 2 == 0:
            raise ValueError(
                f"scales must be odd, so that the current size is one of them; got {self.scales}"
            )

    def start(self, frame: Frame, pose: Pose) -> PyramidSearch:
        return PyramidSearch(self)


class PyramidSearch(ScaleEstimator):
    def __init__(self, settings: Pyramid) -> None:
        # The current size comes first, so that it wins a tie.
        steps = sorted(range(-(settings.scales // 2), settings.scales // 2 + 1), key=abs)
        changes = [step * math.log(settings.scale_step) for step in steps]
        self._candidates = [(math.exp(c), math.exp(-0.5 * (c / settings.scale_prior) ** 2)) for c in changes]

    def candidates(self) -> list[tuple[float, float]]:
        return self._candidates
