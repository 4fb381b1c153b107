"""Repeated pictures, which are not tracked: learning one again and again would let any bias move the box."""

import cv2

from cvcf.boxes import Pose, beside
from cvcf.patches import Frame

_SIDE, _EXTENT = 24, 1.5  # Of the watched patch, in pixels and in box sides.
_AT_REST = 0.01  # Box sides a frame.


class Stillness:
    """A glimpse of the box in the frame that was learned last."""

    __slots__ = ("_patch", "_pose", "is_at_rest")

    def __init__(self, frame: Frame, before: Pose, now: Pose) -> None:
        self._pose, self._patch = now, frame.patch(now, _SIDE, _EXTENT)
        self.is_at_rest = beside(before, now, _AT_REST)

    def is_repeat(self, frame: Frame) -> bool:
        return cv2.norm(frame.patch(self._pose, _SIDE, _EXTENT), self._patch, cv2.NORM_INF) <= 1
