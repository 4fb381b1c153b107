"""Scores that mean the same for every tracker and video: evidence over what is usual for this target."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.compiled import compiled, inlined

CUES = "UniTuple(f8, 6)"  # Numba's name for the type of plain ``Cues``.
_RATE = 0.03
_DIP_RATE = 0.01
_FLOOR = 0.01
_MOST = 1.2  # One unusually strong cue must not outvote the failure of the others.
_RESTLESS_DIP = 0.12
_FIRST_RESPONSE = 0.4  # A filter answers its own training sample with 1, but the next frame with about this.
_FIRST_DIP = 0.2
_ASSISTANTS_WEIGHT = 0.4
_STALE = 0.65  # An assistant learns slowly, and gives the target this share of its usual after a gap.
_USUAL_DIP, _LAST_DIP, _FRAMES = 6, 7, 8  # Places in ``Confidence.usual``, after the cues' running means.


class Cues(NamedTuple):
    response: float
    """Of the main filter."""
    sharpness: float
    """That over its standard deviation."""
    colour: float
    """The mean likelihood of the colours in the box."""
    thumbnail: float
    """Correlation with the recent look of the target."""
    surroundings: float
    """Correlation of the target and its surroundings with the last frame in which it was held."""
    steadiness: float
    """One over the mean difference from that frame."""


# A turn, a jolt or a change of light can defeat any one cue with the target in view, so none has a veto.
_LEAST = Cues(_FLOOR, sharpness=_FLOOR, colour=0.4, thumbnail=0.3, surroundings=0.3, steadiness=0.1)
_FIRST = Cues(_FIRST_RESPONSE, sharpness=8.0, colour=0.5, thumbnail=0.8, surroundings=0.8, steadiness=0.05)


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
        self.usual = np.array([*_FIRST._replace(colour=max(colour, _FLOOR)), _FIRST_DIP, 0.0, 0.0])
        self._assistants: dict[int, tuple[float, int]] = {}

    @property
    def usual_dip(self) -> float:
        return float(self.usual[_USUAL_DIP])

    @property
    def frames(self) -> int:
        return int(self.usual[_FRAMES])

    def judge(self, cues: tuple[float, ...], assistants: dict[int, float]) -> Verdict:
        """``assistants`` are the responses of those that have run, by branch."""
        ratios = [
            _ratio(value, self._assistants.get(index, (_FIRST_RESPONSE,))[0], _FLOOR)
            for index, value in assistants.items()
        ]
        return Verdict(*weigh(self.usual, cues, len(ratios), math.prod(ratios), min(ratios, default=_MOST)))

    def learn(self, cues: tuple[float, ...], assistants: dict[int, float], verdict: Verdict) -> None:
        _learn(self.usual, cues, verdict.dip)
        for index, now in assistants.items():
            usual, count = self._assistants.get(index, (0.0, 0))
            self._assistants[index] = (_blend(usual, now, count + 1), count + 1)


@compiled("f8(f8, f8, f8)", brief=True)
def _ratio(value: float, usual: float, least: float) -> float:
    return min(max(value / usual, least), _MOST)


@compiled("f8(f8, f8, f8)", brief=True)
def _blend(usual: float, now: float, count: float) -> float:
    """A plain mean at first, then a running one."""
    return usual + max(_RATE, 1 / count) * (max(now, _FLOOR) - usual)


@inlined
def _strictness(usual_dip: float, last_dip: float) -> float:
    """An exponent on the evidence. Any dip counts for a steady target; for a restless, a sudden one."""
    restlessness = min(usual_dip / _RESTLESS_DIP, 1.0) ** 2
    return max(1.8 / (1 + 6 * usual_dip), 1.1) * max(1 - 1.1 * restlessness * last_dip, 0.45)


@compiled(f"UniTuple(f8, 3)(f8[::1], {CUES}, i8, f8, f8)", brief=True)
def weigh(
    usual: NDArray[np.float64], cues: tuple[float, ...], assistants: int, product: float, weakest: float
) -> tuple[float, float, float]:
    """A plain ``Verdict``. ``product`` and ``weakest`` are of so many assistants' ratios to their usual."""
    ratios = np.empty(len(cues))
    for k in range(len(cues)):
        ratios[k] = _ratio(cues[k], usual[k], _LEAST[k])
    response, sharpness, colour, thumbnail, surroundings, steadiness = ratios
    held: float = (
        (response * product) ** (0.35 / (assistants + 1)) * colour**0.2 * (thumbnail * steadiness) ** 0.225
    )
    identity: float = sharpness**0.45 * colour**0.3 * surroundings**0.15 * thumbnail**0.1
    if assistants:
        identity **= 1 - _ASSISTANTS_WEIGHT
        identity *= min(product ** (1 / assistants) / _STALE, _MOST) ** _ASSISTANTS_WEIGHT
    # A change of light upsets colours and gray levels at once. If all else agrees, they have no say.
    structure = min(sharpness, thumbnail, surroundings, response, weakest)
    held, identity = min(max(held, structure), 1.0), max(identity, structure)
    return held ** _strictness(usual[_USUAL_DIP], usual[_LAST_DIP]), min(identity, 1.0), 1 - held


@compiled(f"void(f8[::1], {CUES}, f8)", brief=True)
def _learn(usual: NDArray[np.float64], cues: tuple[float, ...], dip: float) -> None:
    usual[_FRAMES] += 1
    usual[_USUAL_DIP] += max(_DIP_RATE, 1 / (usual[_FRAMES] + 2)) * (dip - usual[_USUAL_DIP])
    usual[_LAST_DIP] = dip
    for k in range(len(cues)):
        usual[k] = _blend(usual[k], cues[k], usual[_FRAMES])
