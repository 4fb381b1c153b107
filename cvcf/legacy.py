"""The spellings of ``cv2.legacy``: boxes are floats, and ``init`` says whether it took.

Every name that is not defined here, such as ``TrackerCSRT_create``, is OpenCV's own.
"""

from typing import Any, Unpack

import cv2
import numpy as np

import cvcf.multi.tracker
from cvcf.boxes import Box
from cvcf.compat import opencv
from cvcf.multi.foreign import AlreadyStarted
from cvcf.tracking import tracker
from cvcf.tracking.keywords import Keywords, spelt_out


class Tracker:
    """Wraps any of cvcf's trackers. As in OpenCV, only the first ``init`` counts."""

    def __init__(self, inner: tracker.Tracker) -> None:
        self.inner = inner
        self.started = False

    def init(self, image: Any, boundingBox: Any) -> bool:
        """Learn the target. False, and nothing changes, if there is one already."""
        if self.started:
            return False
        self.inner.init(image, boundingBox)
        self.started = True
        return True

    def update(self, image: Any) -> tuple[bool, Box]:
        """Whether the target is found, and its box; zeros if it is lost or there is none yet."""
        found, (x, y, width, height) = self.inner.update(image) if self.started else (False, (0, 0, 0, 0))
        return found, (float(x), float(y), float(width), float(height))


class MultiTracker:
    """Holds any mix of our trackers, OpenCV's, and objects with their ``init`` and ``update``."""

    def __init__(self) -> None:
        self._targets = cvcf.multi.tracker.MultiTracker()
        self._boxes: list[Any] = []

    @classmethod
    def create(cls) -> MultiTracker:
        """An empty container."""
        return cls()

    def add(self, newTracker: Any, image: Any, boundingBox: Any) -> bool:
        """Start a tracker on a target. False if it is a legacy tracker that has one already."""
        is_ours = isinstance(newTracker, Tracker)
        if is_ours and newTracker.started:
            return False
        try:
            self._targets.add(image, boundingBox, newTracker.inner if is_ours else newTracker)
        except AlreadyStarted:
            return False
        if is_ours:
            newTracker.started = True
        self._boxes.append(np.ravel(boundingBox))
        return True

    def update(self, image: Any) -> tuple[bool, Any]:
        """Whether every target was found, and ``getObjects()``."""
        targets = self._targets.update(image)
        self._boxes = [
            target.guess if target.found and not isinstance(self._targets[i], tracker.Tracker) else target.box
            for i, target in targets.items()
        ]  # Others' boxes stay as they gave them: neither rounded nor clipped.
        return all(target.found for target in targets.values()), self.getObjects()

    def getObjects(self) -> Any:
        """Each target's box as a row of float64, zeros if it is lost; an empty tuple without targets."""
        return np.array(self._boxes, np.float64) if self._boxes else ()


class TrackerKCF(Tracker):
    """Our KCF."""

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


@spelt_out
def TrackerPrecise_create(**settings: Unpack[Keywords]) -> Tracker:
    """``cvcf.TrackerPrecise_create`` behind the legacy interface."""
    return Tracker(opencv.TrackerPrecise(**settings))


def upgradeTrackingAPI(legacy_tracker: Any) -> Any:
    """A legacy tracker, ours or OpenCV's, behind the current interface."""
    if isinstance(legacy_tracker, Tracker):
        return legacy_tracker.inner
    return cv2.legacy.upgradeTrackingAPI(legacy_tracker)


def __getattr__(name: str) -> Any:
    if name in _opencv_names():
        return getattr(cv2.legacy, name)
    advice = "" if _opencv_names() else "; OpenCV's legacy trackers need the opencv-contrib-python wheel"
    raise AttributeError(f"neither cvcf.legacy nor cv2.legacy has {name!r}{advice}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_opencv_names()})


def _opencv_names() -> list[str]:
    return [name for name in dir(getattr(cv2, "legacy", None)) if name.startswith("Tracker")]


TrackerKCF_create = TrackerKCF.create
MultiTracker_create = MultiTracker.create
