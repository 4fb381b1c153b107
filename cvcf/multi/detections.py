"""A detector's boxes going in, and the targets coming out as arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_DETECTIONS = 2000  # In one frame. More are a network's raw output, before its suppression step.
NO_CLASS = -1


class Detections:
    """What a detector saw in one frame, in pixels from 0.

    Args:
        xyxy: (N, 4) boxes as left, top, right, bottom.
        xywh: (N, 4) boxes as left, top, width, height. Give either this or ``xyxy``.
        confidence: (N,) scores, on any scale. Without them, every detection may start a target.
        class_id: (N,) whole numbers. A target takes only detections of its own class; -1 fits any.
    """

    def __init__(
        self,
        *,
        xyxy: ArrayLike | None = None,
        xywh: ArrayLike | None = None,
        confidence: ArrayLike | None = None,
        class_id: ArrayLike | None = None,
    ) -> None:
        if (xyxy is None) == (xywh is None):
            raise TypeError("give the boxes as either xyxy (two corners) or xywh (a corner and a size)")
        name, boxes = ("xywh", xywh) if xyxy is None else ("xyxy", xyxy)
        self.xywh = _boxes(name, boxes)
        self.confidence = _column("confidence", confidence, len(self))
        classes = _column("class_id", class_id, len(self))
        if classes is not None and ((classes % 1).any() or (abs(classes) > 2**53).any()):
            raise ValueError(f"class_id must hold whole numbers; got {classes}")
        self.class_id = None if classes is None else classes.astype(np.int64)

    @property
    def xyxy(self) -> NDArray[np.float64]:
        """(N, 4) boxes as left, top, right, bottom."""
        return corners(self.xywh)

    def __len__(self) -> int:
        return len(self.xywh)

    def __repr__(self) -> str:
        return f"Detections(xywh={self.xywh!r}, confidence={self.confidence!r}, class_id={self.class_id!r})"


class TargetArrays(NamedTuple):
    """The found targets, a row each. The fields are keywords of ``supervision.Detections``."""

    xyxy: NDArray[np.float64]
    """Left, top, right, bottom: sub-pixel and unclipped."""
    confidence: NDArray[np.float64]
    """The trackers' scores."""
    class_id: NDArray[np.int64]
    """0 where no detection gave a class."""
    tracker_id: NDArray[np.int64]

    @property
    def xywh(self) -> NDArray[np.float64]:
        """The boxes as left, top, width, height."""
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])


def as_detections(given: Any) -> Detections:
    """From ours, from anything shaped like ``supervision.Detections``, or from an empty list or array."""
    if isinstance(given, Detections):
        return given
    if hasattr(given, "xyxy"):
        # The second names are those of Ultralytics' Boxes.
        confidence = getattr(given, "confidence", getattr(given, "conf", None))
        class_id = getattr(given, "class_id", getattr(given, "cls", None))
        return Detections(xyxy=given.xyxy, confidence=confidence, class_id=class_id)
    if isinstance(given, list | tuple | np.ndarray) and np.shape(given[:1])[0] == 0:
        return Detections(xywh=[])
    raise TypeError(
        "detections must say what their four numbers mean: pass cvcf.Detections(xyxy=boxes), "
        f"cvcf.Detections(xywh=boxes) or an object with an xyxy attribute; got {type(given).__name__}"
    )


def corners(xywh: NDArray[np.float64]) -> NDArray[np.float64]:
    """(N, 4) boxes from left, top, width, height to left, top, right, bottom."""
    return np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


def _boxes(name: str, given: Any) -> NDArray[np.float64]:
    boxes = _numbers(name, given)
    if boxes.shape in ((0,), (4,)):
        boxes = boxes.reshape(-1, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise ValueError(f"{name} must have the shape (N, 4); got {boxes.shape}")
    if len(boxes) > MAX_DETECTIONS:
        raise ValueError(f"a frame may have at most {MAX_DETECTIONS} detections; got {len(boxes)}")
    sides = boxes[:, 2:] - boxes[:, :2] if name == "xyxy" else boxes[:, 2:]
    if (inverted := (sides < 0).any(axis=1)).any():
        raise ValueError(f"{name} box {boxes[inverted][0].tolist()} has a negative width or height")
    if sides.all(axis=1).any() and abs(boxes).max() < 1.5:
        raise ValueError(f"{name} must be in pixels, but holds only fractions; multiply by the frame's size")
    return np.hstack([boxes[:, :2], sides])


def _column(name: str, given: Any, count: int) -> NDArray[np.float64] | None:
    if given is None:
        return None
    values = _numbers(name, given).ravel()
    if len(values) != count:
        raise ValueError(f"{name} must have one value for each of the {count} boxes; got {len(values)}")
    return values


def _numbers(name: str, given: Any) -> NDArray[np.float64]:
    try:
        # A tensor may be on a GPU, from where NumPy cannot read it.
        is_tensor = hasattr(given, "detach")
        values = np.array(given.detach().cpu().double().numpy() if is_tensor else given, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must be finite; got {values[~np.isfinite(values)][0]}")
    return values
