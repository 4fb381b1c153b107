"""Where the target is expected next, and where it can be at all."""

import math

from cvcf.boxes import Pose

MIN_SIDE = 4.0  # Pixels.
_MAX_SIDE = 1.2  # Frame sides.
_RATE = 0.2
_SLOW = 0.25  # Box sides a frame. Up to this the filters do better unaided; at twice this they get it all.


class Motion:
    """The next step is the last one, times the correlation that successive steps have had.

    So a ball's flight is continued, and a shaking camera's jolts are not.
    """

    def __init__(self) -> None:
        self._step = 0j
        self._agreement = self._energy = 0.0

    def predict(self, pose: Pose) -> Pose:
        share = min(max(self._agreement / self._energy, 0.0), 1.0) if self._energy else 1.0
        length = math.hypot(self._step.real / pose.width, self._step.imag / pose.height)
        share *= min(max(length / _SLOW - 1, 0.0), 1.0)
        x, y, *shape = pose
        return Pose(x + share * self._step.real, y + share * self._step.imag, *shape)

    def observe(self, before: Pose, now: Pose) -> None:
        last, self._step = self._step, complex(now.x - before.x, now.y - before.y)
        self._agreement += _RATE * ((self._step * last.conjugate()).real - self._agreement)
        self._energy += _RATE * (abs(last) ** 2 - self._energy)

    def stop(self) -> None:
        self._step = 0j


def confined(pose: Pose, first: Pose, frame_size: tuple[int, int]) -> Pose:
    """Neither vanishing, nor outgrowing the frame, nor farther out of it than the first box was."""
    x, y, width, height, angle = pose
    columns, rows = frame_size
    if 0 <= x <= columns and 0 <= y <= rows and MIN_SIDE <= width <= columns and MIN_SIDE <= height <= rows:
        return pose
    most = min(max(_MAX_SIDE * columns, first.width) / width, max(_MAX_SIDE * rows, first.height) / height)
    factor = max(min(most, 1.0), MIN_SIDE / min(width, height))
    width, height = width * factor, height * factor
    return Pose(_inside(x, first.x, width, columns), _inside(y, first.y, height, rows), width, height, angle)


def _inside(centre: float, first: float, side: float, limit: int) -> float:
    slack = min(max(-first, first - limit, 0.0), max(side / 2 - 1, 0.0))
    return min(max(centre, -slack), limit + slack)
