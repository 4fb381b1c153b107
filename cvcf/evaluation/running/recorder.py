"""Drive one tracker frame by frame, and time it."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from cvcf.evaluation.regions import is_box
from cvcf.evaluation.running.trackers import Tracker
from cvcf.evaluation.trajectory import State, Trajectory


class Recorder:
    """Each call to `start`, `update` or `skip` fills the next row of `trajectory`."""

    def __init__(self, create: Callable[[], Tracker], length: int) -> None:
        self._create = create
        self._row = 0
        self._scores = np.full(length, np.nan)
        boxes, states = np.full((length, 4), np.nan), np.full(length, State.SKIPPED, np.int8)
        self.trajectory = Trajectory(boxes, states, np.full(length, np.nan), scores=self._scores)

    def start(self, frame: np.ndarray, box: np.ndarray) -> None:
        """Give the box to a new tracker."""
        self._tracker = self._create()  # Not every tracker survives a second init.
        began = perf_counter()
        self._tracker.init(frame, tuple(box.tolist()))
        self._record(box, State.STARTED, perf_counter() - began)

    def update(self, frame: np.ndarray) -> np.ndarray:
        """Return the box that stands."""
        began = perf_counter()
        answer = self._tracker.update(frame)
        seconds = perf_counter() - began
        self._scores[self._row] = score_of(self._tracker)
        box = box_of(answer)
        if box is None:
            return self._record(self.trajectory.boxes[self._row - 1], State.LOST, seconds)
        return self._record(box, State.FOUND, seconds)

    def fail(self) -> None:
        """Mark the last update as a failure, which has no box."""
        self.trajectory.boxes[self._row - 1] = np.nan
        self.trajectory.states[self._row - 1] = State.FAILED

    def skip(self) -> None:
        """Leave a frame out."""
        self._row += 1

    def _record(self, box: np.ndarray, state: State, seconds: float) -> np.ndarray:
        self.trajectory.boxes[self._row] = box
        self.trajectory.states[self._row] = state
        self.trajectory.seconds[self._row] = seconds
        self._row += 1
        return box


def score_of(tracker: Tracker) -> float:
    """The tracker's confidence in its last answer, or NaN if it gives none."""
    score = tracker.getTrackingScore() if hasattr(tracker, "getTrackingScore") else None
    return np.nan if score is None or score == -1 else float(score)  # -1 is OpenCV's "none".


def box_of(answer: Any) -> np.ndarray | None:
    """The box in what `update` returned, or None for a loss."""
    if answer is None:
        return None
    try:
        found, values = answer if len(answer) == 2 else (True, answer)
        if not found:
            return None
        box = np.asarray(values, float).reshape(4)
    except TypeError, ValueError:
        raise ValueError(f"update returned {answer!r}, not (found, (x, y, w, h))") from None
    return box if is_box(box) else None
