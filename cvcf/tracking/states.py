"""The states of the loop.

Tracking and Tentative become Lost when the score falls under the threshold. Lost becomes Tentative when a
candidate is verified, and Tentative becomes Tracking when its probation ends. A correction leads to Tracking.
"""

from dataclasses import dataclass

from cvcf.redetection.recovery import Recovery


@dataclass(frozen=True)
class Tracking:
    """The target is held."""


@dataclass(frozen=True)
class Lost:
    """Nothing is learned, and the frame is searched."""

    recovery: Recovery


@dataclass(frozen=True)
class Tentative:
    """A candidate is held on probation, while the search goes on for a better one."""

    recovery: Recovery


type State = Tracking | Lost | Tentative
