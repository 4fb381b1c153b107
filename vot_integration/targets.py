"""The objects of one TraX session, each of which needs an answer in every frame."""

import math
from typing import NamedTuple

import numpy as np

import cvcf
from cvcf.boxes import Box, checked_box
from cvcf.evaluation import TrackerSpec
from cvcf.evaluation.running.opencv import OPENCV_NAMES
from cvcf.evaluation.running.trackers import Tracker


class Answer(NamedTuple):
    box: Box
    confidence: float


class Targets:
    """`answers` lists the objects in the order they were added. Every number in it is finite."""

    def __init__(self, spec: TrackerSpec) -> None:
        """Loads, compiles and runs the tracker once, so that the first real frame waits for nothing."""
        self._trackers = _OpenCVTrackers(spec) if spec.tracker in OPENCV_NAMES else _OwnTrackers(spec)
        self._places: list[int] = []  # Where each running tracker's answer goes.
        self.answers: list[Answer] = []
        noise = np.random.default_rng(0).integers(0, 256, (160, 160, 3), np.uint8)
        self.add(noise, (60, 60, 40, 40))
        self.update(noise)
        self.clear()

    def clear(self) -> None:
        self._trackers.clear()
        self._places, self.answers = [], []

    def add(self, frame: np.ndarray, box: Box) -> None:
        """A box that is empty or outside the frame stays where it is, with confidence 0."""
        try:
            checked_box(box, (frame.shape[1], frame.shape[0]))
        except ValueError:
            self.answers.append(Answer(box, 0.0))
            return
        self._trackers.add(frame, box)
        self._places.append(len(self.answers))
        self.answers.append(Answer(box, 1.0))

    def update(self, frame: np.ndarray) -> None:
        for place, answer in zip(self._places, self._trackers.update(frame), strict=True):
            if answer is None or not math.isfinite(sum(answer.box) + answer.confidence):
                answer = Answer(self.answers[place].box, 0.0)
            self.answers[place] = answer


class _OwnTrackers:
    def __init__(self, spec: TrackerSpec) -> None:
        self._multi = cvcf.MultiTracker(str(spec.tracker), **spec.settings)

    def clear(self) -> None:
        for target_id in self._multi.ids:
            self._multi.remove(target_id)

    def add(self, frame: np.ndarray, box: Box) -> None:
        self._multi.add(frame, box)

    def update(self, frame: np.ndarray) -> list[Answer]:
        return [Answer(target.guess, target.score) for target in self._multi.update(frame).values()]


class _OpenCVTrackers:
    """They make no guess while lost, and not all survive a second `init`."""

    def __init__(self, spec: TrackerSpec) -> None:
        self._spec = spec
        self._trackers: list[Tracker] = []

    def clear(self) -> None:
        self._trackers.clear()

    def add(self, frame: np.ndarray, box: Box) -> None:
        self._trackers.append(self._spec.create())
        self._trackers[-1].init(frame, box)

    def update(self, frame: np.ndarray) -> list[Answer | None]:
        results = (tracker.update(frame) for tracker in self._trackers)
        return [Answer(box, 1.0) if found else None for found, box in results]
