"""Size, proportions and angle by filters of their own on small HOG pictures of the target, after fDSST."""

import math
from dataclasses import dataclass

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled
from cvcf._numeric.resampling import AS_STORED, warp
from cvcf.boxes import Pose
from cvcf.features.hog import hog
from cvcf.patches import Frame
from cvcf.scale.base import FixedScale, ScaleEstimator
from cvcf.scale.line_filter import LineFilter, follow, line_filter
from cvcf.settings import number

_PICTURES = 9
_PICTURE_SIDE = 24
_VIEW_SIDE = 52  # One view of the frame supplies all the pictures.
_VIEW_EXTENT = 1.7  # In box sides.
_SURE_SIZE = 0.3
_SURE_ANGLE = 0.55  # A deforming target fakes turns, and real ones are rarer than changes of size.
_SURE_PROPORTIONS = 0.45
_SUDDEN = 0.75  # When the size filter's response falls to this share of its last, every filter is asked.
# A frame. What changes by more than this, in radians or in the logarithm, is estimated again in the next.
_QUICK_SIZE, _QUICK_PROPORTIONS, _QUICK_ANGLE = 0.01, 0.012, 0.012
# A frame. Most targets keep their proportions and stay upright, so a change that is not confirmed is undone.
_SAME_PROPORTIONS, _UPRIGHT = 0.025, 0.015

type Step = tuple[float, float, float]
"""Between neighbouring pictures: the logarithms of the factors on width and height, and the turn."""


@dataclass(frozen=True, kw_only=True)
class ShapeFilter(FixedScale):
    """One-dimensional filters over rows of scaled, stretched and rotated pictures."""

    scale_step: float = number(1.13, 1.001, 1.2, "The factor between neighbouring sizes.")
    shape_rate: float = number(0.015, 0, 1, "The learning rate of these filters.")
    rotation_step: float = number(0.16, 0.001, 0.3, "Radians between neighbouring pictures.")
    size_interval: int = number(2, 1, 100, "Frames between estimates of a steady size.")
    aspect_interval: int = number(
        4, 0, 100, "Frames between estimates of steady proportions; 0 keeps the first ones."
    )
    rotation_interval: int = number(
        4, 0, 100, "Frames between estimates of a steady angle; 0 keeps the target upright."
    )

    def start(self, frame: Frame, pose: Pose) -> ShapeEstimator:
        return ShapeEstimator(self, frame, pose)


class _Row:
    """The filter for one kind of change. It is ``due`` at its interval, or at once after a quick change."""

    def __init__(self, line: LineFilter, step: Step, quick: float, interval: int, due: int) -> None:
        self._line, self._step, self._unit = line, step, max(step)
        self._quick, self._interval = quick, interval
        self._last, self.due, self.response = 0, due, 1.0

    def change(self, view: Pixels, aspect: float, now: int, rate: float, drift: float) -> float:
        """Since the last estimate. ``rate`` and ``drift``, which is added to the change, are a frame's."""
        frames, self._last = now - self._last, now
        share = 1 - (1 - rate) ** frames
        bias = drift * min(frames, 10) / self._unit
        steps, self.response = _follow(self._line, view, self._step, aspect, share, bias)
        change = steps * self._unit
        self.due = now + (1 if abs(change) > self._quick * frames else self._interval)
        return change


class ShapeEstimator(ScaleEstimator):
    def __init__(self, settings: ShapeFilter, frame: Frame, pose: Pose) -> None:
        self._rate, self._frames, self._aspect = settings.shape_rate, 0, pose.width / pose.height
        view, step = frame.patch(pose, _VIEW_SIDE, _VIEW_EXTENT), math.log(settings.scale_step)

        def row(step: Step, sure: float, quick: float, interval: int, due: int) -> _Row:
            return _Row(line_filter(_features(view, step, self._aspect), sure), step, quick, interval, due)

        self._size = row((step, step, 0.0), _SURE_SIZE, _QUICK_SIZE, settings.size_interval, 1)
        self._proportions = self._angle = None
        if interval := settings.aspect_interval:
            self._proportions = row((step, -step, 0.0), _SURE_PROPORTIONS, _QUICK_PROPORTIONS, interval, 3)
        if interval := settings.rotation_interval:
            self._angle = row((0.0, 0.0, settings.rotation_step), _SURE_ANGLE, _QUICK_ANGLE, interval, 1)

    @property
    def doubt(self) -> float:
        return min(max(1 - self._size.response / _SURE_SIZE, 0.0), 1.0)

    def refine(self, frame: Frame, pose: Pose) -> Pose:
        self._frames = now = self._frames + 1
        size, proportions, turn = self._size, self._proportions, self._angle
        if now < min(row.due for row in (size, proportions, turn) if row):
            return pose
        x, y, width, height, angle = pose
        view, aspect, sudden = frame.patch(pose, _VIEW_SIDE, _VIEW_EXTENT), width / height, False
        if size.due <= now:
            response = size.response
            zoom = math.exp(size.change(view, aspect, now, self._rate, 0.0))
            width, height = width * zoom, height * zoom
            sudden = now > 1 and size.response < _SUDDEN * response
        if proportions and (sudden or proportions.due <= now):
            drift = _SAME_PROPORTIONS * math.log(self._aspect / aspect) / 2
            stretch = math.exp(proportions.change(view, aspect, now, self._rate, drift))
            width, height = width * stretch, height / stretch
        if turn and (sudden or turn.due <= now):
            angle += turn.change(view, aspect, now, self._rate, -_UPRIGHT * math.sin(2 * angle) / 2)
        return Pose(x, y, width, height, angle)


@compiled("f4[:,::1](u1[:,:,::1], UniTuple(f8, 3), f8)")
def _features(view: Pixels, step: Step, aspect: float) -> Floats:
    colours, gray = view.reshape(-1), np.empty(_VIEW_SIDE**2, np.uint8)
    for i in range(gray.size):
        gray[i] = (29 * colours[3 * i] + 150 * colours[3 * i + 1] + 77 * colours[3 * i + 2] + 128) >> 8
    maps, pixel = np.empty((_PICTURES, 2, 3)), _VIEW_SIDE / _VIEW_EXTENT / _PICTURE_SIDE
    for n in range(_PICTURES):
        k = n - _PICTURES // 2
        across, down = pixel * math.exp(k * step[0]), pixel * math.exp(k * step[1])
        cos, sin = math.cos(k * step[2]), math.sin(k * step[2])
        maps[n, 0, 0], maps[n, 0, 1] = across * cos, -down * sin / aspect
        maps[n, 1, 0], maps[n, 1, 1] = across * sin * aspect, down * cos
        for axis in range(2):
            reach = (maps[n, axis, 0] + maps[n, axis, 1]) * (_PICTURE_SIDE - 1)
            maps[n, axis, 2] = (_VIEW_SIDE - 1 - reach) / 2
    pictures = warp(gray.reshape(_VIEW_SIDE, _VIEW_SIDE, 1), AS_STORED, maps, _PICTURE_SIDE, 1)
    return hog(pictures, False).reshape(_PICTURES, -1)


@compiled("UniTuple(f8, 2)(LineFilter, u1[:,:,::1], UniTuple(f8, 3), f8, f8, f8)")
def _follow(
    line: LineFilter, view: Pixels, step: Step, aspect: float, rate: float, bias: float
) -> tuple[float, float]:
    return follow(line, _features(view, step, aspect), rate, bias)
