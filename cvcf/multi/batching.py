"""Runs many targets' steps together, so that they share each call of a network."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf.features.steps import Request, Steps, advance

_BATCH_PIXELS = 2**22  # Bounds the network's memory, however many targets there are.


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
