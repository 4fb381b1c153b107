"""Work that pauses for network features, so that a caller can batch them over many targets."""

from collections.abc import Generator
from typing import Any, NamedTuple

from cvcf._numeric.arrays import Floats, Pixels
from cvcf.features.base import Feature


class Request(NamedTuple):
    feature: Feature
    patches: Pixels


type Steps[Result] = Generator[Request, Floats, Result]


def run[Result](steps: Steps[Result]) -> Result:
    """Run one target's steps to their end."""
    outcome = advance(steps, None)
    while isinstance(outcome, Request):
        outcome = advance(steps, outcome.feature(outcome.patches))
    return outcome


def advance[Result](steps: Steps[Result], answer: Any) -> Request | Result:
    try:
        return steps.send(answer)
    except StopIteration as end:
        return end.value
