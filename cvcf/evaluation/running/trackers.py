"""The trackers of an evaluation: by name with settings, or the user's own."""

import copy
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

import cvcf
from cvcf.evaluation.running.opencv import OPENCV_NAMES, OpenCVTracker, create_opencv, model_settings


class Tracker(Protocol):
    def init(self, frame: np.ndarray, box: Any, /) -> Any: ...

    def update(self, frame: np.ndarray, /) -> Any:
        """Return `(found, box)`, or just the box, or None for a loss."""


@dataclass(frozen=True)
class TrackerSpec:
    """How to make a tracker, and what to call it.

    `tracker` is a name (`"fast"`, `"cv2.KCF"`), a class or function that takes the settings and returns a
    tracker, or a tracker, which is copied for each run. `models` is the folder of OpenCV's model files.
    """

    tracker: str | Callable[..., Tracker] | Tracker
    settings: dict[str, Any] = field(default_factory=dict)
    label: str = ""
    models: Path | None = None

    def __post_init__(self) -> None:
        if isinstance(self.tracker, str):
            name = _spelt_right(self.tracker)
            object.__setattr__(self, "tracker", name)
        else:
            name = getattr(self.tracker, "__name__", type(self.tracker).__name__)
        if not self.label:
            pairs = ",".join(f"{key}={value}" for key, value in self.settings.items())
            object.__setattr__(self, "label", f"{name}:{pairs}" if pairs else name)

    @property
    def all_settings(self) -> dict[str, Any]:
        """The settings, with the paths of any model files."""
        if not isinstance(self.tracker, str):
            return self.settings
        return model_settings(self.tracker, self.models, self.settings) | self.settings

    def create(self) -> Tracker:
        """A new tracker."""
        if isinstance(self.tracker, str):
            if self.tracker in OPENCV_NAMES:
                return create_opencv(self.tracker, self.all_settings)
            return cvcf.create(self.tracker, **self.settings)
        tracker: Any
        if isinstance(self.tracker, type) or (callable(self.tracker) and not hasattr(self.tracker, "init")):
            tracker = self.tracker(**self.settings)
        elif self.settings:
            raise ValueError(f"{self.label} is already made, so it cannot take settings")
        else:
            tracker = _copy_if_possible(self.tracker)
        if not (hasattr(tracker, "init") and hasattr(tracker, "update")):
            raise ValueError(f"{self.label} is no tracker: it needs the methods init and update")
        return OpenCVTracker(tracker) if isinstance(tracker, cv2.Tracker) else tracker


def _spelt_right(name: str) -> str:
    key = name.casefold().replace("cv2.tracker", "cv2.")
    for known in OPENCV_NAMES:
        if key == known.casefold():
            return known
    if key not in cvcf.TRACKER_NAMES:
        raise ValueError(
            f"unknown tracker {name!r}; choose from {', '.join(cvcf.TRACKER_NAMES + OPENCV_NAMES)}"
        )
    return key


def _copy_if_possible(tracker: Any) -> Any:
    try:
        return copy.deepcopy(tracker)
    except TypeError, pickle.PicklingError:
        return tracker  # It holds native state; `init` has to reset it.
