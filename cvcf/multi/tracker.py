"""Many targets in one video."""

import os
from typing import Any, NamedTuple, Unpack

import numpy as np

from cvcf.boxes import Box, IntBox, pixel_box
from cvcf.multi.batching import run_in_groups, run_together
from cvcf.multi.detections import NO_CLASS, Detections, TargetArrays, as_detections, corners
from cvcf.multi.foreign import Foreign
from cvcf.multi.matching import Matching, Record, decide
from cvcf.multi.workers import Workers
from cvcf.patches import Frame, as_array
from cvcf.tracking.keywords import Keywords, spelt_out
from cvcf.tracking.tracker import Tracker, create

MAX_THREADS = 256
_SURE = 0.8  # A score.
_DEFAULT_THREADS = 2  # Further threads mostly wait for Python's lock.


class Target(NamedTuple):
    """What ``update``, ``getTrackingScore`` and ``box`` of one target's tracker say."""

    found: bool
    box: IntBox
    score: float
    guess: Box


class MultiTracker:
    """Follows many targets on threads. With a detector's boxes, it also starts and retires them."""

    @spelt_out
    def __init__(
        self,
        name: str = "fast",
        *,
        threads: int | None = None,
        matching: Matching | None = None,
        **settings: Unpack[Keywords],
    ) -> None:
        """Targets get the tracker of this name and these settings. ``matching`` is for detections."""
        if threads is None:
            threads = min(os.cpu_count() or 1, _DEFAULT_THREADS)
        if not isinstance(threads, int) or not 1 <= threads <= MAX_THREADS:
            raise ValueError(f"threads must be an integer from 1 to {MAX_THREADS}; got {threads!r}")
        if not isinstance(matching, Matching | None):
            raise TypeError(f"matching must be a cvcf.Matching; got {matching!r}")
        self.matching = matching or Matching()
        self.settings = create(name, **settings).settings
        self._workers = Workers(threads)
        self._trackers: dict[int, Tracker | Foreign] = {}
        self._records: dict[int, Record] = {}
        self._latest: dict[int, Target] = {}
        self._next_id = 0

    def add(self, image: Any, boundingBox: Any, tracker: Any = None) -> int:
        """Start a target. Ids count from 0 and are never reused.

        A ``tracker`` of its own may be one of cvcf's, one of OpenCV's, or any object with their ``init``
        and ``update``.
        """
        if tracker is None:
            tracker = Tracker(self.settings)
        elif any(tracker is self[i] for i in self._trackers):
            raise ValueError("this tracker already follows a target; create one for each")
        if isinstance(tracker, Tracker):
            tracker.init(image, boundingBox)
        else:
            tracker = Foreign(tracker, image, boundingBox)
        self._trackers[self._next_id] = tracker
        self._records[self._next_id] = Record()
        self._latest[self._next_id] = _placed(tracker, Frame(image).size)
        self._next_id += 1
        return self._next_id - 1

    def remove(self, target_id: int) -> None:
        """Stop following a target."""
        self[target_id]
        del self._trackers[target_id], self._records[target_id], self._latest[target_id]

    def update(self, image: Any, detections: Any = None) -> dict[int, Target]:
        """Every target's state in the next frame, by id.

        ``detections`` are a ``cvcf.Detections`` or anything shaped like ``supervision.Detections``. They
        correct the targets that they match, start new ones, and retire those that stay unconfirmed. None
        means that no detector ran, and an empty list that it saw nothing.
        """
        image = as_array(image)  # Once, not once a target.
        # Bad input is refused before any target moves.
        seen = None if detections is None else (as_detections(detections), Frame(image).size)
        ours = {i: tracker for i, tracker in self._trackers.items() if isinstance(tracker, Tracker)}
        # The doubtful take longest, so they go first, and no thread is left waiting for one at the end.
        ids = sorted(ours, key=lambda i: ours[i].getTrackingScore() > _SURE)
        steps = [ours[i].update_steps(image) for i in ids]
        on_processor = {device for tracker in ours.values() for device in _devices(tracker)} == {"cpu"}
        results = (
            run_in_groups(steps, self._workers) if on_processor else run_together(steps, self._workers.map)
        )
        outcomes = dict(zip(ids, results, strict=True))
        for i, tracker in self._trackers.items():
            # Others' trackers stay on the caller's thread, since they may share state.
            outcome = outcomes.get(i) or tracker.update(image)
            self._latest[i] = Target(*outcome, tracker.getTrackingScore(), tracker.box)
        for record in self._records.values():
            record.frames_unconfirmed += 1
        if seen:
            self._match(image, *seen)
        return dict(self._latest)

    def arrays(self) -> TargetArrays:
        """The targets that the latest ``update`` found, and those added since, as arrays."""
        found = {i: target for i, target in self._latest.items() if target.found}
        return TargetArrays(
            corners(np.array([target.guess for target in found.values()], np.float64).reshape(-1, 4)),
            np.array([target.score for target in found.values()], np.float64),
            np.array([self.class_of(i) or 0 for i in found], np.int64),
            np.array(list(found), np.int64),
        )

    def class_of(self, target_id: int) -> int | None:
        """The class that detections gave a target, if any did."""
        self[target_id]
        class_id = self._records[target_id].class_id
        return None if class_id == NO_CLASS else class_id

    @property
    def ids(self) -> list[int]:
        """The targets, found or lost, oldest first."""
        return list(self._trackers)

    def __len__(self) -> int:
        return len(self._trackers)

    def __getitem__(self, target_id: int) -> Tracker:
        """One target's tracker, to ``correct`` it for instance."""
        if target_id not in self._trackers:
            raise KeyError(f"no target has id {target_id!r}; the ids are {self.ids}")
        tracker = self._trackers[target_id]
        return tracker.inner if isinstance(tracker, Foreign) else tracker

    def _match(self, image: Any, detections: Detections, size: tuple[int, int]) -> None:
        targets = {i: (target.guess, target.found) for i, target in self._latest.items()}
        corrected, retired, started = decide(self.matching, self._records, targets, detections, size)
        for target_id in retired:
            self.remove(target_id)
        ours = [i for i in corrected if isinstance(self._trackers[i], Tracker)]
        self._workers.map(lambda i: self[i].correct(image, corrected[i]), ours)
        for i, box in corrected.items():
            if isinstance(tracker := self._trackers[i], Foreign):
                if not tracker.can_correct:
                    continue
                tracker.correct(image, box)
            self._latest[i] = _placed(tracker, size)
        for box, class_id in started:
            self._records[self.add(image, box)].class_id = class_id


def _devices(tracker: Tracker) -> list[str | None]:
    features = (feature for branch in tracker.settings.branches for feature in branch.features)
    return [getattr(feature, "device", None) for feature in features if feature.batched]


def _placed(tracker: Tracker | Foreign, frame_size: tuple[int, int]) -> Target:
    return Target(True, pixel_box(tracker.box, frame_size), tracker.getTrackingScore(), tracker.box)
