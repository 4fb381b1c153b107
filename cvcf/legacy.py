"""The spellings of ``cv2.legacy``: boxes are floats, and ``init`` says whether it took."""

from typing import Any, Unpack

import numpy as np

import cvcf.multi.tracker
from cvcf.boxes import Box
from cvcf.compat import opencv
from cvcf.tracking import tracker
from cvcf.tracking.keywords import Keywords, spelt_out


class Tracker:
    """Wraps any of cvcf's trackers. As in OpenCV, only the first ``init`` counts."""

    def __init__(self, inner: tracker.Tracker) -> None:
        self.inner = inner
        self.started = False

    def init(self, image: Any, boundingBox: Any) -> bool:
        if self.started:
            return False
        self.inner.init(image, boundingBox)
        self.started = True
        return True

    def update(self, image: Any) -> tuple[bool, Box]:
        found, (x, y, width, height) = self.inner.update(image) if self.started else (False, (0, 0, 0, 0))
        return found, (float(x), float(y), float(width), float(height))


class MultiTracker:
    def __init__(self) -> None:
        self._targets = cvcf.multi.tracker.MultiTracker()
        self._boxes: list[Any] = []

    @classmethod
    def create(cls) -> MultiTracker:
        return cls()

    def add(self, newTracker: Tracker | tracker.Tracker, image: Any, boundingBox: Any) -> bool:
        wrapped = newTracker if isinstance(newTracker, Tracker) else Tracker(newTracker)
        if wrapped.started:
            return False
        self._targets.add(image, boundingBox, wrapped.inner)
        wrapped.started = True
        self._boxes.append(wrapped.inner.box)
        return True

    def update(self, image: Any) -> tuple[bool, Any]:
        """Whether every target was found, and ``getObjects()``."""
        targets = self._targets.update(image)
        self._boxes = [target.box for target in targets.values()]
        return all(target.found for target in targets.values()), self.getObjects()

    def getObjects(self) -> Any:
        """Each target's box as a row of float64, zeros if it is lost; an empty tuple without targets."""
        return np.array(self._boxes, np.float64) if self._boxes else ()


class TrackerKCF(Tracker):
    @classmethod
    @spelt_out
    def create(cls, parameters: Any = None, **settings: Unpack[Keywords]) -> TrackerKCF:
        """``cvcf.TrackerKCF_create`` behind the legacy interface."""
        return cls(opencv.TrackerKCF(parameters, **settings))


@spelt_out
def TrackerFast_create(**settings: Unpack[Keywords]) -> Tracker:
    """``cvcf.TrackerFast_create`` behind the legacy interface."""
    return Tracker(opencv.TrackerFast(**settings))


@spelt_out
def TrackerFusion_create(**settings: Unpack[Keywords]) -> Tracker:
    """``cvcf.TrackerFusion_create`` behind the legacy interface."""
    return Tracker(opencv.TrackerFusion(**settings))


TrackerKCF_create = TrackerKCF.create
MultiTracker_create = MultiTracker.create
