"""Repeated pictures, which are not tracked: learning one again and again would let any bias move the box."""

import cv2

from cvcf._numeric.arrays import Pixels
from cvcf.boxes import Pose, beside
from cvcf.patches import Frame

_SIDE, _EXTENT = 64, 2.0  # Of the watched patch, in pixels and in box sides.
_AT_REST = 0.01  # Box sides a frame.


class Stillness:
    """Watches the box while it is at rest."""

    def __init__(self) -> None:
        self._watched: tuple[Pose, Pixels] | None = None

    def watch(self, frame: Frame, before: Pose, now: Pose) -> None:
        self._watched = (now, frame.patch(now, _SIDE, _EXTENT)) if beside(before, now, _AT_REST) else None

    def is_repeat(self, frame: Frame, pose: Pose) -> bool:
        if self._watched is None or self._watched[0] != pose:
            return False
        return cv2.norm(frame.patch(pose, _SIDE, _EXTENT), self._watched[1], cv2.NORM_INF) <= 1
