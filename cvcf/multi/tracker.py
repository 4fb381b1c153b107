"""Many targets in one video."""

import os
from typing import Any, NamedTuple, Unpack

from cvcf.boxes import Box, IntBox
from cvcf.features.steps import Steps
from cvcf.multi.batching import run_together
from cvcf.multi.workers import Workers
from cvcf.patches import as_array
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
    """Gives the same boxes as separate trackers, on threads and with the network's crops in one batch."""

    @spelt_out
    def __init__(
        self, name: str = "fast", *, threads: int | None = None, **settings: Unpack[Keywords]
    ) -> None:
        """Targets get the tracker of this name and these settings."""
        if threads is None:
            threads = min(os.cpu_count() or 1, _DEFAULT_THREADS)
        if not isinstance(threads, int) or not 1 <= threads <= MAX_THREADS:
            raise ValueError(f"threads must be an integer from 1 to {MAX_THREADS}; got {threads!r}")
        self.settings = create(name, **settings).settings
        self._workers = Workers(threads)
        self._trackers: dict[int, Tracker] = {}
        self._next_id = 0

    def add(self, image: Any, boundingBox: Any, tracker: Tracker | None = None) -> int:
        """Start a target, with a ``tracker`` of its own if given. Ids count from 0 and are never reused."""
        if tracker is None:
            tracker = Tracker(self.settings)
        elif not isinstance(tracker, Tracker):
            raise TypeError(f"tracker must be one of cvcf's; got {type(tracker).__name__}")
        elif tracker in self._trackers.values():
            raise ValueError("this tracker already follows a target; create one for each")
        tracker.init(image, boundingBox)
        self._trackers[self._next_id] = tracker
        self._next_id += 1
        return self._next_id - 1

    def remove(self, target_id: int) -> None:
        self[target_id]
        del self._trackers[target_id]

    def update(self, image: Any) -> dict[int, Target]:
        """Every target's state in the next frame, by id."""
        image = as_array(image)  # Once, not once a target.
        # The doubtful take longest, so they go first, and no thread is left waiting for one at the end.
        ids = sorted(self._trackers, key=lambda i: self._trackers[i].getTrackingScore() > _SURE)
        targets = run_together([_update(self._trackers[i], image) for i in ids], self._workers.map)
        return dict(sorted(zip(ids, targets, strict=True)))

    @property
    def ids(self) -> list[int]:
        return list(self._trackers)

    def __len__(self) -> int:
        return len(self._trackers)

    def __getitem__(self, target_id: int) -> Tracker:
        """One target's tracker, to ``correct`` it for instance."""
        if target_id not in self._trackers:
            raise KeyError(f"no target has id {target_id!r}; the ids are {self.ids}")
        return self._trackers[target_id]


def _update(tracker: Tracker, image: Any) -> Steps[Target]:
    found, box = yield from tracker.update_steps(image)
    return Target(found, box, tracker.getTrackingScore(), tracker.box)
