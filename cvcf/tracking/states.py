"""The states of the loop. Whatever the state, the target is found while its score reaches the threshold.

Tracking            -> Tentative             the score falls under the threshold
Tracking, Tentative -> Lost                  the score collapses or nears 0
Lost, Tentative     -> Tentative, Tracking   a candidate is likely, or certain and near
Tentative           -> Tracking              the score reaches the threshold, and any probation is over
any                 -> Tracking              a correction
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
    on_probation: bool = False
    """Whether what was lost had yet to prove itself."""


@dataclass(frozen=True)
class Tentative:
    """Something is followed on probation, while the search goes on for a better candidate."""

    recovery: Recovery
    bar: float
    """The least score that such a candidate must have."""
    until: int
    """The last frame of the probation."""


type State = Tracking | Lost | Tentative
