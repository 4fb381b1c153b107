"""Runs tracking steps that pause for network features, so that many targets can share one call."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cvcf.arrays import Floats, Pixels
from cvcf.features.base import Feature

_BATCH_PIXELS = 2**22  # Bounds the network's memory, however many targets there are.


class Request(NamedTuple):
    feature: Feature
    patches: Pixels


Result = TypeVar("Result")
Steps = Generator[Request, Floats, Result]


def run(steps: Steps[Result]) -> Result:
    """Run one target's steps to their end."""
    outcome = _advance(steps, None)
    while isinstance(outcome, Request):
        outcome = _advance(steps, outcome.feature(outcome.patches))
    return outcome


def run_together(all_steps: Sequence[Steps[Result]], spread: Callable[..., Iterable[Any]]) -> list[Result]:
    """Run many targets' steps in rounds. ``spread`` is a ``map`` that may use threads."""
    results: dict[Steps[Result], Any] = dict.fromkeys(all_steps)
    answers: dict[Steps[Result], Floats | None] = dict.fromkeys(all_steps)
    while answers:
        alike = defaultdict(list)
        for steps, outcome in zip(answers, spread(_advance, answers, answers.values()), strict=True):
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


def _advance(steps: Steps[Result], answer: Any) -> Request | Result:
    try:
        return steps.send(answer)
    except StopIteration as end:
        return end.value
