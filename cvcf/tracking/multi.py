"""Many targets in one video."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from cvcf.boxes import Box, IntBox
from cvcf.patches import as_array
from cvcf.tracking.batching import Steps, run_together
from cvcf.tracking.tracker import Tracker, create

MAX_THREADS = 256
_SURE = 0.8
_DEFAULT_THREADS = 2  # Further threads mostly wait for Python's lock.


class Target(NamedTuple):
    """What ``update``, ``getTrackingScore`` and ``box`` of one target's tracker say."""

    found: bool
    box: IntBox
    score: float
    guess: Box


class MultiTracker:
    """Gives the same boxes as separate trackers, on threads and with the network's crops in one batch."""

    def __init__(self, name: str = "fast", *, threads: int | None = None, **settings: Any) -> None:
        if threads is None:
            threads = min(os.cpu_count() or 1, _DEFAULT_THREADS)
        if not isinstance(threads, int) or not 1 <= threads <= MAX_THREADS:
            raise ValueError(f"threads must be an integer from 1 to {MAX_THREADS}; got {threads!r}")
        self.settings = create(name, **settings).settings
        self._threads = threads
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
        targets = run_together([_update(self._trackers[i], image) for i in ids], self._spread)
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

    def _spread(self, function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
        """``map`` on threads that end with the call, so that nothing is left to pickle, fork or close."""
        jobs = list(enumerate(zip(*columns, strict=True)))
        results: list[Any] = [None] * len(jobs)
        helpers = min(self._threads, len(jobs)) - 1
        if helpers < 1:
            return [function(*arguments) for _, arguments in jobs]
        # A target that stays on one thread finds its model in that core's cache.
        shares = [deque(jobs[first :: helpers + 1]) for first in range(helpers + 1)]

        def work(own: int) -> None:
            for share in shares[own:] + shares[:own]:
                take = share.popleft if share is shares[own] else share.pop
                while share:
                    try:
                        index, arguments = take()
                    except IndexError:  # Another thread took the last.
                        break
                    results[index] = function(*arguments)

        with ThreadPoolExecutor(helpers) as pool:
            futures = [pool.submit(work, own) for own in range(1, helpers + 1)]
            work(0)
        for future in futures:
            future.result()
        return results


def _update(tracker: Tracker, image: Any) -> Steps[Target]:
    found, box = yield from tracker.update_steps(image)
    return Target(found, box, tracker.getTrackingScore(), tracker.box)
