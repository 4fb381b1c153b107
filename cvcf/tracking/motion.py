"""Where the target is expected next, and where it can be at all."""

import math

from cvcf.boxes import Pose

MIN_SIDE = 4.0  # Pixels.
_MAX_SIDE = 1.2  # Frame sides.
_RATE = 0.2
_AT_REST = 0.01  # Box sides a frame.
# A frame: in box sides, the logarithms of the sides, and radians. Up to these the filters do better unaided.
_SLOW_SHIFT, _SLOW_ZOOM, _SLOW_TURN = 0.25, 0.03, 0.03
_DAMPING = 0.85  # Of the last step. An unsure estimator accepts what is predicted, which must die down.


class _Trend:
    """The next step is the last one, times the correlation that successive steps have had.

    So a ball's flight is continued, and a shaking camera's jolts are not.
    """

    def __init__(self) -> None:
        self.step = 0j
        self._agreement = self._energy = 0.0

    def observe(self, step: complex) -> None:
        last, self.step = self.step, step
        self._agreement += _RATE * ((step * last.conjugate()).real - self._agreement)
        self._energy += _RATE * (abs(last) ** 2 - self._energy)

    def next(self, pace: float, most: float = 1.0) -> complex:
        """``pace`` is the last step over a slow one. From twice that on, all of it may be continued."""
        share = self._agreement / self._energy if self._energy else 1.0
        return self.step * (min(max(share, 0.0), most) * min(pace - 1, 1.0))


class Motion:
    """Continues a quick and steady shift, zoom or turn."""

    def __init__(self) -> None:
        self._shift, self._zoom, self._turn = _Trend(), _Trend(), _Trend()

    def predict(self, pose: Pose) -> Pose:
        x, y, width, height, angle = pose
        step = self._shift.step
        if (pace := math.hypot(step.real / width, step.imag / height) / _SLOW_SHIFT) > 1:
            step = self._shift.next(pace)
            x, y = x + step.real, y + step.imag
        if (pace := abs(self._zoom.step) / _SLOW_ZOOM) > 1:
            zoom = math.exp(self._zoom.next(pace, _DAMPING).real)
            width, height = width * zoom, height * zoom
        if (pace := abs(self._turn.step) / _SLOW_TURN) > 1:
            angle += self._turn.next(pace, _DAMPING).real
        return Pose(x, y, width, height, angle)

    def continued(self, pose: Pose) -> Pose:
        """Shifted by the last step once more."""
        return Pose(pose.x + self._shift.step.real, pose.y + self._shift.step.imag, *pose[2:])

    def is_at_rest(self, pose: Pose) -> bool:
        return abs(self._shift.step) ** 2 < _AT_REST**2 * pose.width * pose.height

    def observe(self, before: Pose, now: Pose) -> None:
        self._shift.observe(complex(now.x - before.x, now.y - before.y))
        self._zoom.observe(math.log(now.width * now.height / (before.width * before.height)) / 2)
        self._turn.observe(now.angle - before.angle)

    def stop(self) -> None:
        self._shift.step = self._zoom.step = self._turn.step = 0j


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
