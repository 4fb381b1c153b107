"""Scale by running the translation filter at several sizes."""

import math
from dataclasses import dataclass

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.scale.base import FixedScale, ScaleEstimator
from cvcf.settings import number

_FALLEN = 0.8  # Of the peak when the sizes were last tried.
# Logarithms of factors on the size.
_REACH = 0.33
_LEAST = 0.002  # A smaller change is noise, which would add up.
_QUICK = 0.012  # A frame. After such a change the sizes are tried again in the next.


@dataclass(frozen=True, kw_only=True)
class Pyramid(FixedScale):
    """Tries several sizes; the largest peak times prior wins."""

    scales: int = number(3, 1, 33, "How many sizes are tried; an odd number.")
    scale_step: float = number(1.03, 1.001, 1.5, "The factor between neighbouring sizes.")
    scale_prior: float = number(
        0.25,
        0.001,
        math.inf,
        "The prior's deviation of the log change of size in a frame.",
    )
    size_interval: int = number(1, 1, 100, "Frames between estimates of a steady size.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scales % 2 == 0:
            raise ValueError(
                f"scales must be odd, so that the current size is one of them; got {self.scales}"
            )

    def start(self, frame: Frame, pose: Pose) -> ScaleEstimator:
        return PyramidSearch(self) if self.scales > 1 else ScaleEstimator()


class PyramidSearch(ScaleEstimator):
    """Other sizes are tried when they are due, or the peak has fallen. The range grows while its end wins."""

    def __init__(self, settings: Pyramid) -> None:
        self._settings, step = settings, math.log(settings.scale_step)
        # The current size comes first, so that it wins a tie.
        self._usual = [
            step * k for k in sorted(range(-(settings.scales // 2), settings.scales // 2 + 1), key=abs)
        ]
        self._changes = self._usual
        self._frames, self._height = 0, 0.0  # Since the sizes were last tried, and then.

    def rest(self, frame: Frame, pose: Pose) -> Pose:
        self._wait()
        return pose

    def _wait(self) -> None:
        self._frames += 1
        self._changes = self._usual if self._frames + 1 >= self._settings.size_interval else [0.0]

    def candidates(self) -> list[tuple[float, float]]:
        deviation = self._settings.scale_prior * (self._frames + 1)
        return [(math.exp(c), math.exp(-0.5 * (c / deviation) ** 2)) for c in self._changes]

    def correction(self, peaks: list[float], height: float) -> float | None:
        if not peaks:
            if height < _FALLEN * self._height:
                self._changes = self._usual
                return None
            self._wait()
            return 1.0
        best = change = self._changes[peaks.index(max(peaks))]
        points, changes = sorted(zip(self._changes, peaks, strict=True)), sorted(self._changes)
        if 0 < (at := changes.index(best)) < len(changes) - 1:
            change = _vertex(*points[at - 1 : at + 2])
        elif 0 < abs(2 * best) < _REACH:
            self._changes = [0.0, best, 2 * best]
            return None
        is_due = abs(change) > _QUICK * (self._frames + 1) or self._settings.size_interval == 1
        self._changes, self._frames, self._height = self._usual if is_due else [0.0], 0, height
        return math.exp(change - best) if abs(change) > _LEAST else 1.0


def _vertex(*points: tuple[float, float]) -> float:
    """Of the parabola through three points, of which the middle one is highest."""
    (a, left), (b, top), (c, right) = points
    rise, fall = (top - left) / (b - a), (top - right) / (c - b)
    return (a + b + (c - a) * rise / (rise + fall)) / 2 if rise + fall > 0 else b
