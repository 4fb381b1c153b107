"""The trackers of an evaluation: by name with settings, or the user's own."""

import copy
import inspect
import pickle
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

import cvcf
from cvcf.evaluation.running.opencv import OPENCV_NAMES, OpenCVTracker, create_opencv, model_settings

_IMPORT_PATH = re.compile(r"(?!(?i:cv2)\.)[^\W\d]\w*(\.\w+)+")


class Tracker(Protocol):
    """What can be evaluated. If it also has `getTrackingScore()`, that is recorded after each update."""

    def init(self, frame: np.ndarray, box: Any, /) -> Any:
        """Start on the target in `box`: 0-based x, y, w, h."""

    def update(self, frame: np.ndarray, /) -> Any:
        """Return `(found, box)`, or just the box, or None for a loss."""


@dataclass(frozen=True)
class TrackerSpec:
    """How to make a tracker, and what to call it."""

    tracker: str | Callable[..., Tracker] | Tracker
    """A name (`"fast"`, `"cv2.KCF"`), a class or function that takes the settings and returns a tracker, its
    import path (`"my_module.MyTracker"`), or a tracker, which is copied for each run."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Keyword arguments; for OpenCV's trackers, the fields of their `Params`."""
    label: str = ""
    """Its name in tables and folders. By default the tracker's name and settings."""
    models: Path | None = None
    """The folder of the model files of `cv2.Vit` and `cv2.Nano`."""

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
    def is_built_in(self) -> bool:
        """Whether this names one of cvcf's or OpenCV's trackers."""
        return isinstance(self.tracker, str) and not _IMPORT_PATH.fullmatch(self.tracker)

    @property
    def all_settings(self) -> dict[str, Any]:
        """The settings, with the paths of any model files."""
        if not isinstance(self.tracker, str):
            return self.settings
        return model_settings(self.tracker, self.models, self.settings) | self.settings

    def create(self) -> Tracker:
        """A new tracker."""
        if isinstance(self.tracker, str) and self.is_built_in:
            if self.tracker in OPENCV_NAMES:
                return create_opencv(self.tracker, self.all_settings)
            return cvcf.create(self.tracker, **self.settings)
        tracker: Any = _imported(self.tracker) if isinstance(self.tracker, str) else self.tracker
        if isinstance(tracker, type) or (callable(tracker) and not hasattr(tracker, "init")):
            self._check_settings(tracker)
            tracker = tracker(**self.settings)
        elif self.settings:
            raise ValueError(f"{self.label} is already made, so it cannot take settings")
        else:
            tracker = _copy_if_possible(tracker)
        if not (hasattr(tracker, "init") and hasattr(tracker, "update")):
            raise ValueError(f"{self.label} is no tracker: it needs the methods init and update")
        return OpenCVTracker(tracker) if isinstance(tracker, cv2.Tracker) else tracker

    def _check_settings(self, create: Callable[..., Any]) -> None:
        try:
            inspect.signature(create).bind(**self.settings)
        except TypeError as error:
            raise ValueError(f"cannot create {self.label}: {error}") from None
        except ValueError:  # A native function does not tell its signature.
            pass


def _imported(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot import the tracker {path}: {error}") from None


def _spelt_right(name: str) -> str:
    if _IMPORT_PATH.fullmatch(name):
        return name
    key = name.casefold().replace("cv2.tracker", "cv2.")
    for known in OPENCV_NAMES:
        if key == known.casefold():
            return known
    if key not in cvcf.TRACKER_NAMES:
        names = ", ".join(cvcf.TRACKER_NAMES + OPENCV_NAMES)
        raise ValueError(f"unknown tracker {name!r}; choose from {names}, or give my_module.MyTracker")
    return key


def _copy_if_possible(tracker: Any) -> Any:
    try:
        return copy.deepcopy(tracker)
    except TypeError, pickle.PicklingError:
        return tracker  # It holds native state; `init` has to reset it.
