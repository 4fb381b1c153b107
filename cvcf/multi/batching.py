"""Runs many targets' steps together, so that they share each call of a network."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import batched
from typing import Any

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf.boxes import IntBox
from cvcf.features.steps import Request, Steps, advance
from cvcf.multi.workers import Workers
from cvcf.tracking.tracker import Tracker
lazy from cvcf.features.networks.cores import sharers

_BATCH_PIXELS = 2**22  # Bounds the network's memory, however many targets there are.
_SURE = 0.8  # A score.
_GROUP = 4  # Targets. A processor gains nothing from larger batches, whose activations outgrow its cache.


def update_all(trackers: Sequence[Tracker], image: Any, workers: Workers) -> list[tuple[bool, IntBox]]:
    """What each tracker's ``update`` gives."""
    # The doubtful take longest, so they go first, and no thread is left waiting for one at the end.
    order = sorted(trackers, key=lambda tracker: tracker.getTrackingScore() > _SURE)
    steps = [tracker.update_steps(image) for tracker in order]
    on_processor = {device for tracker in trackers for device in _devices(tracker)} == {"cpu"}
    results = run_in_groups(steps, workers) if on_processor else run_together(steps, workers.map)
    outcomes = dict(zip(order, results, strict=True))
    return [outcomes[tracker] for tracker in trackers]


def _devices(tracker: Tracker) -> list[str | None]:
    features = (feature for branch in tracker.settings.branches for feature in branch.features)
    return [getattr(feature, "device", None) for feature in features if feature.batched]


def run_in_groups[Result](all_steps: Sequence[Steps[Result]], workers: Workers) -> list[Result]:
    """For networks on the processor: each thread runs a few targets to their end, and waits for no other."""
    groups = list(batched(all_steps, _GROUP, strict=False))
    if len(groups) < 2:
        return run_together(all_steps, workers.map)

    def run(group: Sequence[Steps[Result]]) -> list[Result]:
        with sharers.set(min(workers.threads, len(groups))):
            return run_together(group, map)

    return [result for results in workers.map(run, groups) for result in results]


def run_together[Result](
    all_steps: Sequence[Steps[Result]], spread: Callable[..., Iterable[Any]]
) -> list[Result]:
    """Run many targets' steps in rounds. ``spread`` is a ``map`` that may use threads."""
    results: dict[Steps[Result], Any] = dict.fromkeys(all_steps)
    answers: dict[Steps[Result], Floats | None] = dict.fromkeys(all_steps)
    while answers:
        alike = defaultdict(list)
        for steps, outcome in zip(answers, spread(advance, answers, answers.values()), strict=True):
            if isinstance(outcome, Request):
                alike[outcome.feature, outcome.patches.shape].append((steps, outcome.patches))
            else:
                results[steps] = outcome
        answers = {}
        for (feature, shape), group in alike.items():
            most = max(_BATCH_PIXELS // (shape[0] * shape[1] * shape[2]), 1)
            for start in range(0, len(group), most):
                askers, patches = zip(*group[start : start + most], strict=True)
                answers.update(
                    zip(askers, np.split(feature(np.concatenate(patches)), len(askers)), strict=True)
                )
    return list(results.values())
