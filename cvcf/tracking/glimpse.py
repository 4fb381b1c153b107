"""A small picture of the box, which tells a repeated frame and carries the box over an easy one."""

import cv2
import numpy as np

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.compiled import compiled
from cvcf.appearance.flow import SIDE, flow
from cvcf.boxes import Pose
from cvcf.features.orientations import gray_levels
from cvcf.patches import Frame

_BOX = 16  # Its side in the picture.
_MARGIN, _EXTENT = (SIDE - _BOX) // 2, SIDE / _BOX
_MISFIT = 0.15  # The share of the box's variance that an alignment may leave unexplained.
_REACH = 1.5  # In the picture's pixels.


class Glimpse:
    """Starts from a frame on which the filters ran."""

    __slots__ = ("_latest", "_pose", "_template")

    def __init__(self, frame: Frame, pose: Pose) -> None:
        self._pose = pose
        self._template = self._latest = frame.patch(pose, SIDE, _EXTENT)

    def is_repeat(self, frame: Frame) -> bool:
        """Learning one picture again and again would let any bias move the box."""
        return cv2.norm(frame.patch(self._pose, SIDE, _EXTENT), self._latest, cv2.NORM_INF) <= 1

    def aligned(self, frame: Frame, expected: Pose) -> Pose | None:
        """Where the box is now, if it is about as expected and looks the same."""
        patch = frame.patch(expected, SIDE, _EXTENT)
        x, y, misfit = _align(self._template, patch)
        if misfit > _MISFIT or max(abs(x), abs(y)) > _REACH:
            return None
        self._pose, self._latest = expected, patch
        return expected.moved(x / _BOX, y / _BOX)


@compiled("UniTuple(f8, 3)(u1[:,:,::1], u1[:,:,::1])", brief=True)
def _align(template: Pixels, patch: Pixels) -> tuple[float, float, float]:
    earlier, now = np.empty(SIDE * SIDE, np.float32), np.empty(SIDE * SIDE, np.float32)
    gray_levels(template.reshape(-1), 3, earlier)
    gray_levels(patch.reshape(-1), 3, now)
    x, y, error = flow(earlier, now, _MARGIN, _MARGIN, _BOX, _BOX)
    total = squares = 0.0
    for row in range(_MARGIN, _MARGIN + _BOX):
        for level in earlier[row * SIDE + _MARGIN :][:_BOX]:
            total, squares = total + level, squares + level * level
    return x, y, (error + 0.1) / (squares / _BOX**2 - (total / _BOX**2) ** 2 + 0.1)
