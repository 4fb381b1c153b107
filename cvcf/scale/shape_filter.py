"""Size and rotation by filters of their own on small HOG pictures of the target, after fDSST."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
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
_WARPS = "Tuple((u2[::1], u1[:,::1]))"

Warps = tuple[NDArray[np.uint16], Pixels]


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
    """Where in the view each picture's pixels lie. A warp is a complex factor about the target's centre."""
    line = (np.arange(_PICTURE_SIDE) + 0.5) / _PICTURE_SIDE - 0.5
    points = np.multiply.outer(factors, line * aspect + 1j * line[:, None]).ravel()
    places = np.array([points.real / aspect, points.imag]) * _VIEW_SIDE / _VIEW_EXTENT + (_VIEW_SIDE - 1) / 2
    whole, parts = np.divmod(np.clip(places * 256, 0, (_VIEW_SIDE - 1) * 256 - 1).astype(np.int32), 256)
    return (whole[1] * _VIEW_SIDE + whole[0]).astype(np.uint16), parts.astype(np.uint8)


@inlined
def _resample(view: Pixels, corners: NDArray[np.uint16], fractions: Pixels) -> Pixels:
    """Bilinear gray levels. Each pixel's four neighbours are packed in a word, so a point takes one load."""
    side = len(view)
    colours = view.reshape(-1)
    gray = np.empty(side * side, np.uint32)
    for i in range(gray.size):
        gray[i] = (29 * colours[3 * i] + 150 * colours[3 * i + 1] + 77 * colours[3 * i + 2] + 128) >> 8
    packed = np.empty(gray.size - side - 1, np.uint32)
    right, below, across = gray[1:], gray[side:], gray[side + 1 :]
    for i in range(packed.size):
        packed[i] = gray[i] | right[i] << 8 | below[i] << 16 | across[i] << 24
    words = np.empty(corners.size, np.uint32)
    for i in range(corners.size):
        words[i] = packed[corners[i]]
    neighbours = words.view(np.uint8)
    levels = np.empty(corners.size, np.uint8)
    for i in range(corners.size):
        a, b = np.float32(neighbours[4 * i]), np.float32(neighbours[4 * i + 1])
        c, d = np.float32(neighbours[4 * i + 2]), np.float32(neighbours[4 * i + 3])
        x, y = np.float32(fractions[0, i]) / np.float32(256), np.float32(fractions[1, i]) / np.float32(256)
        upper, lower = a + x * (b - a), c + x * (d - c)
        levels[i] = np.int32(upper + y * (lower - upper) + np.float32(0.5))
    return levels


@compiled(f"f4[:,::1](u1[:,:,::1], {_WARPS})")
def _features(view: Pixels, warps: Warps) -> Floats:
    pictures = _resample(view, *warps).reshape(_PICTURES, _PICTURE_SIDE, _PICTURE_SIDE, 1)
    return hog(pictures, False).reshape(_PICTURES, -1)


@compiled(f"UniTuple(f8, 2)(LineFilter, u1[:,:,::1], {_WARPS}, f8, f8)")
def _follow(line: LineFilter, view: Pixels, warps: Warps, rate: float, bias: float) -> tuple[float, float]:
    return follow(line, _features(view, warps), rate, bias)
