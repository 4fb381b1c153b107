"""The states of the loop. Whatever the state, the target is found while its score reaches the threshold.

Tracking            -> Tentative   the score falls under the threshold
Tracking, Tentative -> Lost        the score nears 0
Lost, Tentative     -> Tentative   a candidate is taken
Tentative           -> Tracking    the score reaches the threshold, and the probation is over
any                 -> Tracking    a correction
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


@dataclass
class Tentative:
    """Something is followed on probation, while the search goes on for a better candidate."""

    recovery: Recovery
    until: int
    """The last frame of the probation."""
    searched_from: int = 0
    """The first frame of the search."""
    taken_at: float = 1.0
    """Its score as a candidate, before the follower grew used to it."""


type State = Tracking | Lost | Tentative
