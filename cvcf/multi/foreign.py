"""Trackers that are not cvcf's, in cvcf's containers."""

from typing import Any

import cv2

from cvcf.boxes import NO_BOX, Box, IntBox, checked_box, pixel_box
from cvcf.patches import Frame


class AlreadyStarted(ValueError):
    """A tracker's ``init`` returned False, as those of ``cv2.legacy`` do when called again."""


class Foreign:
    """Gives any object with OpenCV's ``init`` and ``update`` the members that a MultiTracker reads."""

    def __init__(self, inner: Any, image: Any, boundingBox: Any) -> None:
        if isinstance(inner, type) or not all(callable(getattr(inner, m, None)) for m in ("init", "update")):
            raise TypeError(f"tracker must be an object with init and update methods; got {inner!r}")
        size = Frame(image).size
        self.inner, self._found = inner, True
        self.box: Box = checked_box(boundingBox, size)
        # OpenCV's current interface refuses floats.
        given = pixel_box(self.box, size) if isinstance(inner, cv2.Tracker) else boundingBox
        if inner.init(image, given) is False:
            raise AlreadyStarted("the tracker's init returned False; does it already follow a target?")

    def update(self, image: Any) -> tuple[bool, IntBox]:
        """As ``Tracker.update``. During a loss, ``box`` stays where the target was last found."""
        found, box = (False, NO_BOX) if image is None else self.inner.update(image)
        self._found = bool(found) and all(0 < side < float("inf") for side in box[2:])
        if not self._found:
            return False, NO_BOX
        x, y, width, height = map(float, box)
        self.box = (x, y, width, height)
        return True, pixel_box(self.box, (image.shape[1], image.shape[0]))

    @property
    def can_correct(self) -> bool:
        """OpenCV's trackers have no ``correct``, and some break on a second ``init``."""
        return hasattr(self.inner, "correct")

    def correct(self, image: Any, boundingBox: Box) -> None:
        """Pass a detector's box on."""
        self.inner.correct(image, boundingBox)
        self.box, self._found = boundingBox, True

    def getTrackingScore(self) -> float:
        """The tracker's own score if it has one from 0 to 1, or else 1 if found and 0 if lost."""
        score = getattr(self.inner, "getTrackingScore", lambda: -1)()
        return float(score if 0 <= score <= 1 else self._found)
