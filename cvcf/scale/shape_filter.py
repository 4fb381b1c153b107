"""Size and rotation by filters of their own on small HOG pictures of the target, after fDSST."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled
from cvcf._numeric.resampling import AS_STORED, warp
from cvcf.boxes import Pose
from cvcf.features.hog import hog
from cvcf.patches import Frame
from cvcf.scale.base import FixedScale, ScaleEstimator
from cvcf.scale.line_filter import LineFilter, follow, line_filter
from cvcf.settings import number

_PICTURES = 17
_PICTURE_SIDE = 24
_VIEW_SIDE = 52  # One view of the frame supplies all the pictures.
_VIEW_EXTENT = 1.7  # In box sides.
_SURE_SIZE = 0.3
_SURE_ANGLE = 0.55  # A deforming target fakes turns, and real ones are rarer than changes of size.
_UNSURE_TRUST = 0.93
_UPRIGHT = 0.03  # Most targets stay upright, so a turn that the pictures do not confirm is slowly undone.

type Warps = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class ShapeFilter(FixedScale):
    """One-dimensional filters over a row of scaled pictures and a row of rotated ones."""

    scale_step: float = number(1.06, 1.001, 1.2, "The factor between neighbouring sizes.")
    shape_rate: float = number(0.015, 0, 1, "The learning rate of these filters.")
    rotation_step: float = number(0.08, 0.001, 0.3, "Radians between neighbouring pictures.")
    rotation_interval: int = number(
        2, 0, 100, "Frames between estimates of the angle; 0 keeps the target upright."
    )

    def start(self, frame: Frame, pose: Pose) -> ShapeEstimator:
        return ShapeEstimator(self, frame, pose)


class ShapeEstimator(ScaleEstimator):
    def __init__(self, settings: ShapeFilter, frame: Frame, pose: Pose) -> None:
        self._settings = settings
        self._frames = 0
        self._trust = 1.0
        view, steps = _view(frame, pose), np.arange(_PICTURES) - _PICTURES // 2
        self._zooms = _warps(settings.scale_step**steps + 0j, 1.0)
        self._size = line_filter(_features(view, self._zooms), _SURE_SIZE)
        if settings.rotation_interval:
            self._turns = _warps(np.exp(1j * settings.rotation_step * steps), pose.width / pose.height)
            self._angle = line_filter(_features(view, self._turns), _SURE_ANGLE)

    @property
    def unsure(self) -> bool:
        return self._trust < _UNSURE_TRUST

    def refine(self, frame: Frame, pose: Pose) -> Pose:
        settings, view, angle = self._settings, _view(frame, pose), pose.angle
        steps, self._trust = _follow(self._size, view, self._zooms, settings.shape_rate, 0.0)
        zoom = settings.scale_step**steps
        self._frames += 1
        if settings.rotation_interval and self._frames % settings.rotation_interval == 0:
            rate = 1 - (1 - settings.shape_rate) ** settings.rotation_interval
            bias = -_UPRIGHT * math.sin(2 * angle) / 2 / settings.rotation_step
            angle += settings.rotation_step * _follow(self._angle, view, self._turns, rate, bias)[0]
        return Pose(pose.x, pose.y, pose.width * zoom, pose.height * zoom, angle)


def _view(frame: Frame, pose: Pose) -> Pixels:
    return frame.patch(pose, _VIEW_SIDE, _VIEW_EXTENT)


def _warps(factors: NDArray[np.complex128], aspect: float) -> Warps:
    """From each picture's pixels to the view's. A warp is a complex factor about the target's centre."""
    cos, sin = factors.real, factors.imag
    linear = np.array([[cos, -sin / aspect], [sin * aspect, cos]]).transpose(2, 0, 1)
    linear = linear * _VIEW_SIDE / _VIEW_EXTENT / _PICTURE_SIDE
    shift = (_VIEW_SIDE - 1) / 2 - linear.sum(axis=2, keepdims=True) * (_PICTURE_SIDE - 1) / 2
    return np.ascontiguousarray(np.concatenate([linear, shift], axis=2))


@compiled("f4[:,::1](u1[:,:,::1], f8[:,:,::1])")
def _features(view: Pixels, warps: Warps) -> Floats:
    colours, gray = view.reshape(-1), np.empty(_VIEW_SIDE**2, np.uint8)
    for i in range(gray.size):
        gray[i] = (29 * colours[3 * i] + 150 * colours[3 * i + 1] + 77 * colours[3 * i + 2] + 128) >> 8
    pictures = warp(gray.reshape(_VIEW_SIDE, _VIEW_SIDE, 1), AS_STORED, warps, _PICTURE_SIDE, 1)
    return hog(pictures, False).reshape(len(warps), -1)


@compiled("UniTuple(f8, 2)(LineFilter, u1[:,:,::1], f8[:,:,::1], f8, f8)")
def _follow(line: LineFilter, view: Pixels, warps: Warps, rate: float, bias: float) -> tuple[float, float]:
    return follow(line, _features(view, warps), rate, bias)
