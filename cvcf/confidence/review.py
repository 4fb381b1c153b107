"""A second opinion on frames whose continuity is unclear, from exemplars of the place now and lately."""

from typing import Any

import numpy as np

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.products import dot
from cvcf._numeric.resampling import AS_STORED, resample
from cvcf.appearance.exemplars import EXTENT, SIDE, colours, shapes
from cvcf.confidence.continuity import Confidence, Verdict

HISTORY = "Tuple((u1[:,:,:,::1], i8[::1], f8, f8, f8))"  # Numba's name for the type of ``Review.arrays``.
_UNCLEAR = (0.3, 0.8)
_LATELY = 16  # Frames in which something may slide over the target, and the filters learn it.
_ODDS_A_SCORE = 20.0
_CHANGEABLE, _SPAN = 0.13, 0.03  # The usual dip from which a target is forgiven, and over which that sets in.
_FORGIVEN = 4.0  # Log-odds.
_FAIR = 0.55


class Review:
    def __init__(self, patch: Pixels, coverage: float, target: tuple[float, float]) -> None:
        """``coverage`` is the patch's side and ``target`` the box's size, in fractions of the region."""
        held = np.empty((_LATELY, SIDE, SIDE, 3), np.uint8)
        oldest = np.zeros(1, np.int64)  # Its place in that ring.
        self.arrays = (held, oldest, *target, coverage)
        remember(self.arrays, patch, 0.0, 0.0)
        held[:] = held[0]
        self.last_continuity = 1.0

    def score(
        self, patch: Pixels, offset: tuple[float, float], verdict: Verdict, confidence: Confidence
    ) -> float:
        """The worse of two log-odds, rounded from logistic fits to sudden and to gradual vanishings."""
        continuity, identity, _ = verdict
        if not _UNCLEAR[0] < continuity < _UNCLEAR[1]:
            return continuity
        reshaped, like_last, like_oldest = _compare(self.arrays, patch, *offset)
        sudden = 7 * (continuity - self.last_continuity + reshaped) + 14 * identity + 8.5 * like_last - 9
        gradual = 5 * continuity + 16.5 * identity + 9 * like_oldest - 17
        # A target that changes all the time is no longer as it was, and that is no sign of an occluder.
        changeable = min(max((confidence.usual_dip - _CHANGEABLE) / _SPAN, 0.0), 1.0)
        odds = min(sudden, gradual + _FORGIVEN * changeable)
        score = min(max(0.5 + odds / _ODDS_A_SCORE, 0.0), _UNCLEAR[1])
        # Until the ring is full and the usual has settled, only a clear verdict overrules a fair continuity.
        young = confidence.frames < _LATELY and score > _UNCLEAR[0] and continuity > _FAIR
        return max(score, continuity) if young else score


@inlined
def _exemplar(history: Any, patch: Pixels, x: float, y: float) -> Pixels:
    _, _, width, height, coverage = history
    middle, region = len(patch) / 2, len(patch) / coverage
    pose = np.array([[middle + x * region, middle + y * region, width, height, 0.0]])
    return resample(patch, AS_STORED, pose, EXTENT * region, SIDE)[0]


@compiled(f"void({HISTORY}, u1[:,:,::1], f8, f8)")
def remember(history: Any, patch: Pixels, x: float, y: float) -> None:
    held, oldest = history[:2]
    new, out = _exemplar(history, patch, x, y).reshape(-1), held[oldest[0]].reshape(-1)
    for i in range(new.size):
        out[i] = new[i]
    oldest[0] = (oldest[0] + 1) % _LATELY


@inlined
def _alone(exemplar: Pixels) -> Pixels:
    return exemplar.reshape(1, SIDE, SIDE, 3)


@compiled(f"UniTuple(f8, 3)({HISTORY}, u1[:,:,::1], f8, f8)")
def _compare(history: Any, patch: Pixels, x: float, y: float) -> tuple[float, float, float]:
    """The rise in the shapes' likeness from frame to frame, and the colours' to the last and the oldest."""
    held, at = history[0], history[1][0]
    oldest, before, last = _alone(held[at]), _alone(held[at - 2]), _alone(held[at - 1])
    now = _alone(_exemplar(history, patch, x, y))
    shape, palette = shapes(last)[0], colours(now)[0]
    reshaped = dot(shapes(now)[0], shape) - dot(shapes(before)[0], shape)
    return reshaped, dot(palette, colours(last)[0]), dot(palette, colours(oldest)[0])
