"""Many targets in one video."""

import os
from typing import Any, NamedTuple, Unpack

import numpy as np

from cvcf.boxes import NO_BOX, Box, IntBox, pixel_box
from cvcf.multi.batching import update_all
from cvcf.multi.detections import NO_CLASS, Detections, TargetArrays, as_detections, corners
from cvcf.multi.foreign import Foreign
from cvcf.multi.matching import Matching, decide
from cvcf.multi.occlusion import carried_score, move
from cvcf.multi.records import Record
from cvcf.multi.workers import Workers
from cvcf.patches import Frame, Levels, as_array
from cvcf.tracking.keywords import Keywords, spelt_out
from cvcf.tracking.tracker import Tracker, create

MAX_THREADS = 256
_DEFAULT_THREADS = 2  # Further threads mostly wait for Python's lock.


class Target(NamedTuple):
    """What ``update``, ``getTrackingScore`` and ``box`` of one target's tracker say, unless it is hidden."""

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
        # These two also hold the retired targets that may yet be recalled.
        self._trackers: dict[int, Tracker | Foreign] = {}
        self._records: dict[int, Record] = {}
        self._latest: dict[int, Target] = {}
        self._resting: dict[int, Box] = {}  # Where the hidden targets' trackers stopped.
        self._levels: Levels | None = None
        self._next_id = 0

    def add(self, image: Any, boundingBox: Any, tracker: Any = None) -> int:
        """Start a target. Ids count from 0 and are never reused.

        A ``tracker`` of its own may be one of cvcf's, one of OpenCV's, or any object with their ``init``
        and ``update``.
        """
        if tracker is None:
            tracker = self._new_tracker(image, boundingBox)
        else:
            owner = next((i for i, own in self._trackers.items() if tracker is _inner(own)), None)
            if owner in self._latest:
                raise ValueError("this tracker already follows a target; create one for each")
            if owner is not None:
                self._forget(owner)
            tracker = _started(tracker, image, boundingBox)
        return self._enrol(tracker, Record(np.array(tracker.box)), Frame(image).size)

    def remove(self, target_id: int) -> None:
        """Stop following a target."""
        self[target_id]
        self._forget(target_id)

    def update(self, image: Any, detections: Any = None) -> dict[int, Target]:
        """Every target's state in the next frame, by id.

        ``detections`` are a ``cvcf.Detections`` or anything shaped like ``supervision.Detections``. They
        correct the targets that they match, start new ones, retire those that stay unconfirmed, and recall
        retired ones. None means that no detector ran, and an empty list that it saw nothing.
        """
        image = as_array(image)  # Once, not once a target.
        # Bad input is refused before any target moves.
        seen = None if detections is None else as_detections(detections)
        is_detected = any(record.colours is not None for record in self._records.values())
        needs_frame = seen is not None or (is_detected and image is not None)
        frame = Frame(image, self._levels) if needs_frame else None
        # A resting tracker whose box has changed was corrected by the caller.
        resting = {i for i, box in self._resting.items() if frame and self._trackers[i].box == box}
        self._track(image, [i for i in self._latest if i not in resting])
        for record in self._records.values():
            record.age()
        if frame:
            self._levels = frame.levels
            self._move(frame, resting)
        if frame and seen is not None:
            self._match(image, frame, seen)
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
        return list(self._latest)

    def __len__(self) -> int:
        return len(self._latest)

    def __getitem__(self, target_id: int) -> Tracker:
        """One target's tracker, to ``correct`` it for instance."""
        if target_id not in self._latest:
            raise KeyError(f"no target has id {target_id!r}; the ids are {self.ids}")
        return _inner(self._trackers[target_id])

    def _new_tracker(self, image: Any, box: Any) -> Tracker | Foreign:
        return _started(Tracker(self.settings), image, box)

    def _enrol(self, tracker: Tracker | Foreign, record: Record, frame_size: tuple[int, int]) -> int:
        target_id, self._next_id = self._next_id, self._next_id + 1
        self._trackers[target_id], self._records[target_id] = tracker, record
        self._latest[target_id] = _placed(tracker, frame_size)
        return target_id

    def _track(self, image: Any, ids: list[int]) -> None:
        ours = {i: tracker for i in ids if isinstance(tracker := self._trackers[i], Tracker)}
        outcomes = dict(zip(ours, update_all(list(ours.values()), image, self._workers), strict=True))
        for i in ids:
            tracker = self._trackers[i]
            # Others' trackers stay on the caller's thread, since they may share state.
            outcome = outcomes.get(i) or tracker.update(image)
            self._latest[i] = Target(*outcome, tracker.getTrackingScore(), tracker.box)

    def _move(self, frame: Frame, resting: set[int]) -> None:
        found = {i: target.guess for i, target in self._latest.items() if target.found and i not in resting}
        move(self._records, found, frame)
        self._resting = {i: self._trackers[i].box for i in self._latest if self._records[i].hidden}
        for i, target in self._latest.items():
            record = self._records[i]
            if record.colours is None:  # Before its first detection, only its tracker knows it.
                record.box = np.array(target.guess)
            elif not record.held and (record.hidden or target.found or i in resting):
                guess, score = tuple(record.box.tolist()), carried_score(record, frame)
                shown = score >= self.settings.loss_threshold
                box = pixel_box(guess, frame.size) if shown else NO_BOX
                self._latest[i] = Target(shown, box, score, guess)

    def _match(self, image: Any, frame: Frame, detections: Detections) -> None:
        corrected, forgotten, started = decide(self.matching, self._records, detections, frame)
        for i, record in list(self._records.items()):
            if record.retired:
                self._latest.pop(i, None)
                if i in forgotten or not getattr(self._trackers[i], "can_correct", True):
                    self._forget(i)

        def correct(i: int) -> Target:
            self._trackers[i].correct(image, tuple(self._records[i].box.tolist()))
            return _placed(self._trackers[i], frame.size)

        movable = [i for i in corrected if getattr(self._trackers[i], "can_correct", True)]
        ours = [i for i in movable if isinstance(self._trackers[i], Tracker)]
        placed = dict(zip(ours, self._workers.map(correct, ours), strict=True))
        placed |= {i: correct(i) for i in movable if i not in placed}
        self._resting = {i: box for i, box in self._resting.items() if self._records[i].hidden}
        self._latest = dict(sorted((self._latest | placed).items()))
        new = self._workers.map(lambda record: self._new_tracker(image, tuple(record.box.tolist())), started)
        for tracker, record in zip(new, started, strict=True):
            self._enrol(tracker, record, frame.size)

    def _forget(self, target_id: int) -> None:
        del self._trackers[target_id], self._records[target_id]
        self._latest.pop(target_id, None)
        self._resting.pop(target_id, None)


def _started(tracker: Any, image: Any, box: Any) -> Tracker | Foreign:
    if not isinstance(tracker, Tracker):
        return Foreign(tracker, image, box)
    tracker.init(image, box)
    return tracker


def _inner(tracker: Tracker | Foreign) -> Any:
    return tracker.inner if isinstance(tracker, Foreign) else tracker


def _placed(tracker: Tracker | Foreign, frame_size: tuple[int, int]) -> Target:
    return Target(True, pixel_box(tracker.box, frame_size), tracker.getTrackingScore(), tracker.box)
