"""Scores that mean the same for every tracker and video: evidence over what is usual for this target."""

import math
from typing import NamedTuple

_RATE = 0.03
_DIP_RATE = 0.01
_FLOOR = 0.01
_MOST = 1.2  # One unusually strong cue must not outvote the failure of the others.
_RESTLESS_DIP = 0.12
_FIRST_RESPONSE = 0.4  # A filter answers its own training sample with 1, but the next frame with about this.
_ASSISTANTS_SAY = 0.4
_STALE = 0.65  # An assistant learns slowly, and gives the target this share of its usual after a gap.


class Cues(NamedTuple):
    sharpness: float
    """The main filter's response over its standard deviation."""
    colour: float
    """The mean likelihood of the colours in the box."""
    thumbnail: float
    """Correlation with the recent look of the target."""
    surroundings: float
    """Correlation of the target and its surroundings with the last frame in which it was held."""
    steadiness: float
    """One over the mean difference from that frame."""


# A turn, a jolt or a change of light can defeat any one cue with the target in view, so none has a veto.
_LEAST = Cues(sharpness=_FLOOR, colour=0.4, thumbnail=0.3, surroundings=0.3, steadiness=0.1)
_FIRST = Cues(sharpness=8.0, colour=0.5, thumbnail=0.8, surroundings=0.8, steadiness=0.05)


class Evidence(NamedTuple):
    cues: Cues
    responses: dict[int, float]
    """Of the filters that have run, by branch; the main one is 0."""


class Verdict(NamedTuple):
    continuity: float
    """Is this still what was held a frame ago?"""
    identity: float
    """Is this the target, after a while or somewhere else?"""
    dip: float
    """How far short of the usual the evidence for continuity fell."""


class Confidence:
    """Weighted geometric means of each cue's value now over its running mean while the target was held.

    The cues fail in different ways, and all together only when the target is gone. The weights are
    rounded from logistic fits to frames with and without it (docs/recovery.md).
    """

    def __init__(self, colour: float) -> None:
        self._usual = list(_FIRST._replace(colour=max(colour, _FLOOR)))
        self._usual_responses: dict[int, tuple[float, int]] = {}
        self._usual_dip = 0.2
        self._strictness = _strictness(self._usual_dip, 0.0)
        self._frames = 0

    def judge(self, evidence: Evidence) -> Verdict:
        sharpness, colour, thumbnail, surroundings, steadiness = map(
            _ratio, evidence.cues, self._usual, _LEAST
        )
        responses = [
            _ratio(value, self._usual_responses.get(index, (_FIRST_RESPONSE,))[0], _FLOOR)
            for index, value in evidence.responses.items()
        ]
        held = (
            math.prod(responses) ** (0.35 / len(responses)) * colour**0.2 * (thumbnail * steadiness) ** 0.225
        )
        identity = sharpness**0.45 * colour**0.3 * surroundings**0.15 * thumbnail**0.1
        if assistants := responses[1:]:
            identity **= 1 - _ASSISTANTS_SAY
            identity *= min(math.prod(assistants) ** (1 / len(assistants)) / _STALE, _MOST) ** _ASSISTANTS_SAY
        # A change of light upsets colours and gray levels at once. If all else agrees, they have no say.
        structure = min(sharpness, thumbnail, surroundings, *responses)
        held, identity = min(max(held, structure), 1.0), max(identity, structure)
        return Verdict(held**self._strictness, min(identity, 1.0), 1 - held)

    def learn(self, evidence: Evidence, verdict: Verdict) -> None:
        self._frames += 1
        self._usual_dip += max(_DIP_RATE, 1 / (self._frames + 2)) * (verdict.dip - self._usual_dip)
        self._strictness = _strictness(self._usual_dip, verdict.dip)
        self._usual = [
            _blend(usual, now, self._frames) for usual, now in zip(self._usual, evidence.cues, strict=True)
        ]
        for index, now in evidence.responses.items():
            usual, count = self._usual_responses.get(index, (0.0, 0))
            self._usual_responses[index] = (_blend(usual, now, count + 1), count + 1)


def _strictness(usual_dip: float, last_dip: float) -> float:
    """An exponent on the evidence. Any dip counts for a steady target; for a restless, a sudden one."""
    restlessness = min(usual_dip / _RESTLESS_DIP, 1.0) ** 2
    return max(1.8 / (1 + 6 * usual_dip), 1.1) * max(1 - 1.1 * restlessness * last_dip, 0.45)


def _ratio(value: float, usual: float, least: float) -> float:
    ratio = value / usual
    return least if ratio < least else _MOST if ratio > _MOST else ratio


def _blend(usual: float, now: float, count: int) -> float:
    """A plain mean at first, then a running one."""
    return usual + max(_RATE, 1 / count) * (max(now, _FLOOR) - usual)
