"""Scores that mean the same for every tracker and video: evidence over what is usual for this target."""

import math
from collections.abc import Mapping

# By cue. Each filter that has run adds its response, under its index.
Evidence = dict[str | int, float]

_RATE = 0.03
_FLOOR = 0.01
_MOST = 1.2  # One unusually strong cue must not outvote the failure of the others.
# A turn, a jolt or a change of light can defeat these with the target in view, so none has a veto.
_LEAST: Mapping[str | int, float] = {"thumbnail": 0.3, "surroundings": 0.3, "colour": 0.4, "steadiness": 0.1}
# Until a cue has been seen on a second frame.
_FIRST: Mapping[str | int, float] = {
    "thumbnail": 0.8,
    "surroundings": 0.8,
    "steadiness": 0.05,
    "sharpness": 8.0,
}
_FIRST_RESPONSE = 0.4

_CONTINUITY = {"filters": 0.35, "colour": 0.2, "thumbnail": 0.225, "steadiness": 0.225}
_IDENTITY = {"sharpness": 0.45, "colour": 0.3, "surroundings": 0.15, "thumbnail": 0.1}
_ASSISTANTS_SAY = 0.4
_STEEP = (1.6, 6.0, 0.9)


class Confidence:
    """Weighted geometric means, over cues, of the value now over its running mean while the target was held.

    The cues fail in different ways, and all together only when the target is gone.
    """

    def __init__(self, first: Evidence) -> None:
        self._usual = {**_FIRST, **{cue: max(value, _FLOOR) for cue, value in first.items()}}
        self._counts: dict[str | int, int] = {}
        self._usual_dip = 0.2

    def continuity(self, evidence: Evidence) -> float:
        """Is this still what was held a frame ago? The steadier the target has been, the more a dip counts."""
        return self._raw_continuity(evidence) ** max(_STEEP[0] / (1 + _STEEP[1] * self._usual_dip), _STEEP[2])

    def identity(self, evidence: Evidence) -> float:
        """Is this the target, after a while or somewhere else?"""
        score = self._mean(evidence, _IDENTITY)
        assistants = [self._ratio(evidence, cue) for cue in evidence if isinstance(cue, int) and cue > 0]
        if assistants:
            score = score ** (1 - _ASSISTANTS_SAY) * math.prod(assistants) ** (
                _ASSISTANTS_SAY / len(assistants)
            )
        return min(score, 1.0)

    def learn(self, evidence: Evidence) -> None:
        dip = 1 - self._raw_continuity(evidence)
        self._usual_dip += max(_RATE / 3, 1 / (self._counts.get(0, 0) + 3)) * (dip - self._usual_dip)
        for cue, value in evidence.items():
            count = self._counts[cue] = self._counts.get(cue, 0) + 1
            usual = self._usual.get(cue, 0.0)
            self._usual[cue] = usual + max(_RATE, 1 / count) * (max(value, _FLOOR) - usual)

    def _raw_continuity(self, evidence: Evidence) -> float:
        filters = [self._ratio(evidence, cue) for cue in evidence if isinstance(cue, int)]
        return min(
            self._mean(evidence, _CONTINUITY) * math.prod(filters) ** (_CONTINUITY["filters"] / len(filters)),
            1.0,
        )

    def _mean(self, evidence: Evidence, weights: Mapping[str, float]) -> float:
        return math.prod(
            self._ratio(evidence, cue) ** weight for cue, weight in weights.items() if cue in evidence
        )

    def _ratio(self, evidence: Evidence, cue: str | int) -> float:
        return min(max(evidence[cue] / self._usual.get(cue, _FIRST_RESPONSE), _LEAST.get(cue, _FLOOR)), _MOST)
