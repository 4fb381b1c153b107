"""OpenCV's own trackers, made to take the same calls as ours."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cvcf.video import to_bgr

_MODEL_FILES = {
    "Vit": {"net": "*vittrack*.onnx"},
    "Nano": {"backbone": "*nanotrack*backbone*.onnx", "neckhead": "*nanotrack*head*.onnx"},
}
_LEGACY = ("MOSSE", "MedianFlow", "Boosting", "TLD")
OPENCV_NAMES = tuple(f"cv2.{kind}" for kind in ("KCF", "CSRT", "MIL", *_MODEL_FILES, *_LEGACY))


class OpenCVTracker:
    """Wraps a `cv2.Tracker`, which accepts only whole pixels and 8-bit BGR."""

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker

    def init(self, frame: np.ndarray, box: tuple[float, ...]) -> None:
        """Start on the rounded box."""
        frame = to_bgr(frame)
        x, y, w, h = (round(value) for value in box)
        self._tracker.init(frame, (x, y, max(w, 1), max(h, 1)))
        if type(self._tracker).__name__ == "TrackerKCF" and type(self._tracker).__module__ == "cv2":
            self._tracker.update(frame)  # It trains in its first update, not in init.

    def update(self, frame: np.ndarray) -> Any:
        """OpenCV's `(found, box)`."""
        return self._tracker.update(to_bgr(frame))

    def getTrackingScore(self) -> float:
        """-1 if the tracker, or this release of OpenCV, has none."""
        return self._tracker.getTrackingScore() if hasattr(self._tracker, "getTrackingScore") else -1.0


def model_settings(name: str, models: Path | None, given: dict[str, Any]) -> dict[str, str]:
    """The paths of the model files that a tracker needs and `given` lacks, from the folder `models`."""
    settings = {}
    for setting, pattern in _MODEL_FILES.get(name.removeprefix("cv2."), {}).items():
        if setting not in given:
            files = sorted(models.glob(pattern)) if models else []
            if not files:
                where = f"{models} has none" if models else "name its folder with --models"
                raise ValueError(f"{name} needs a model file {pattern}: {where}")
            settings[setting] = str(files[0].absolute())
    return settings


def create_opencv(name: str, settings: dict[str, Any]) -> OpenCVTracker:
    """Settings are the fields of the tracker's `Params` class."""
    kind = name.removeprefix("cv2.")
    module = getattr(cv2, "legacy", None) if kind in _LEGACY else cv2
    create = getattr(module, f"Tracker{kind}_create", None)
    if create is None:
        raise ImportError(f"this OpenCV has no {name}; install opencv-contrib-python")
    if not settings:
        return OpenCVTracker(create())
    params = getattr(module, f"Tracker{kind}_Params", object)()
    fields = [field for field in dir(params) if not field.startswith("_")]
    for key, value in settings.items():
        if key not in fields:
            raise ValueError(f"{name} has no setting {key!r}; it has {', '.join(fields) or 'none'}")
        try:
            setattr(params, key, value)
        except TypeError:
            raise ValueError(f"{name} does not accept {key}={value!r}") from None
    try:
        return OpenCVTracker(create(params))
    except cv2.error as error:
        raise ValueError(f"cannot create {name}: {error}") from None
