"""The objects of one TraX session, each of which needs an answer in every frame."""

import math
from typing import NamedTuple

import numpy as np

import cvcf
from cvcf.boxes import Box, checked_box
from cvcf.evaluation import TrackerSpec
from cvcf.evaluation.running.recorder import box_of, score_of
from cvcf.evaluation.running.trackers import Tracker


class Answer(NamedTuple):
    """The reply for one object in one frame."""

    box: Box
    confidence: float


_EMPTY = (0.0, 0.0, 0.0, 0.0)


class Targets:
    """`answers` lists the objects in the order they were added. Every number in it is finite.

    A lost object gets the tracker's best guess or, with `empty_when_lost`, an empty box.
    """

    def __init__(self, spec: TrackerSpec, *, empty_when_lost: bool = False) -> None:
        """Loads, compiles and runs the tracker once, so that the first real frame waits for nothing."""
        self._trackers = _OwnTrackers(spec) if spec.tracker in cvcf.TRACKER_NAMES else _OtherTrackers(spec)
        self._empty_when_lost = empty_when_lost
        self._places: list[int] = []  # Where each running tracker's answer goes.
        self.answers: list[Answer] = []
        noise = np.random.default_rng(0).integers(0, 256, (160, 160, 3), np.uint8)
        self.add(noise, (60, 60, 40, 40))
        self.update(noise)
        self.clear()

    def clear(self) -> None:
        """Forget all objects."""
        self._trackers.clear()
        self._places, self.answers = [], []

    def add(self, frame: np.ndarray, box: Box) -> None:
        """A box that is empty or outside the frame is lost for good, with confidence 0."""
        try:
            checked_box(box, (frame.shape[1], frame.shape[0]))
        except ValueError:
            self.answers.append(Answer(_EMPTY if self._empty_when_lost else box, 0.0))
            return
        self._trackers.add(frame, box)
        self._places.append(len(self.answers))
        self.answers.append(Answer(box, 1.0))

    def update(self, frame: np.ndarray) -> None:
        """Follow every object into the next frame."""
        for place, (found, answer) in zip(self._places, self._trackers.update(frame), strict=True):
            if answer is None or not math.isfinite(sum(answer.box) + answer.confidence):
                found, answer = False, Answer(self.answers[place].box, 0.0)
            self.answers[place] = (
                answer._replace(box=_EMPTY) if self._empty_when_lost and not found else answer
            )


class _OwnTrackers:
    def __init__(self, spec: TrackerSpec) -> None:
        self._multi = cvcf.MultiTracker(str(spec.tracker), **spec.settings)

    def clear(self) -> None:
        for target_id in self._multi.ids:
            self._multi.remove(target_id)

    def add(self, frame: np.ndarray, box: Box) -> None:
        self._multi.add(frame, box)

    def update(self, frame: np.ndarray) -> list[tuple[bool, Answer | None]]:
        return [(own.found, Answer(own.guess, own.score)) for own in self._multi.update(frame).values()]


class _OtherTrackers:
    """OpenCV's and the user's. They make no guess while lost, and not all survive a second `init`."""

    def __init__(self, spec: TrackerSpec) -> None:
        self._spec = spec
        self._trackers: list[Tracker] = []

    def clear(self) -> None:
        self._trackers.clear()

    def add(self, frame: np.ndarray, box: Box) -> None:
        self._trackers.append(self._spec.create())
        self._trackers[-1].init(frame, box)

    def update(self, frame: np.ndarray) -> list[tuple[bool, Answer | None]]:
        return [self._updated(tracker, frame) for tracker in self._trackers]

    @staticmethod
    def _updated(tracker: Tracker, frame: np.ndarray) -> tuple[bool, Answer | None]:
        if (box := box_of(tracker.update(frame))) is None:
            return False, None
        score = score_of(tracker)
        return True, Answer(tuple(box.tolist()), 1.0 if math.isnan(score) else score)
