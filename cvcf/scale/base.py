"""What every scale estimator is. The base classes keep the size fixed."""

from dataclasses import dataclass

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.settings import Checked

_UNSURE = 0.07


class ScaleEstimator:
    """Has two chances a frame: to offer sizes for the translation filter to try, and to refine the result."""

    @property
    def doubt(self) -> float:
        """Of the last estimate, from 0 to 1."""
        return 0.0

    @property
    def unsure(self) -> bool:
        """Whether that is enough to want a second opinion."""
        return self.doubt > _UNSURE

    def rest(self, frame: Frame, pose: Pose) -> Pose:
        """In place of all else, for an easy frame on which the translation filter did not run."""
        return self.refine(frame, pose)

    def candidates(self) -> list[tuple[float, float]]:
        """Factors on the current size, each with its prior."""
        return [(1.0, 1.0)]

    def correction(self, peaks: list[float], height: float) -> float | None:
        """A factor on the winning candidate, or None to have ``candidates`` asked again.

        If there were several, ``peaks`` has each one's peak times its prior. ``height`` is the winner's own,
        with the colours' response added.
        """
        return 1.0

    def refine(self, frame: Frame, pose: Pose) -> Pose:
        """Correct the size of a target that has been found, and learn from it."""
        return pose


@dataclass(frozen=True, kw_only=True)
class FixedScale(Checked):
    """Keeps the first size. The settings of every scale estimator derive from it."""

    def start(self, frame: Frame, pose: Pose) -> ScaleEstimator:
        """An estimator for the target at a pose in its first frame."""
        return ScaleEstimator()
