"""A second opinion on frames whose continuity is unclear, from portraits of the place now and lately."""

from typing import Any

import numpy as np

from cvcf.arrays import Floats, Pixels
from cvcf.compiled import compiled, inlined
from cvcf.resampling import resample
from cvcf.tracking.confidence import Verdict
from cvcf.tracking.portraits import EXTENT, SIDE, colours, shapes

HISTORY = "Tuple((u1[:,:,:,::1], f8, f8, f8))"  # Numba's name for the type of ``Review.arrays``.
_UNCLEAR = (0.3, 0.8)
_LATELY = 6  # Frames in which something may slide over the target, and the filters learn it.
_ODDS_A_SCORE = 20.0


class Review:
    def __init__(self, patch: Pixels, coverage: float, target: tuple[float, float]) -> None:
        """``coverage`` is the patch's side and ``target`` the box's size, in fractions of the region."""
        held = np.empty((_LATELY, SIDE, SIDE, 3), np.uint8)  # The oldest first.
        self.arrays = (held, *target, coverage)
        remember(self.arrays, patch, 0.0, 0.0)
        held[:] = held[-1]
        self.last_continuity = 1.0

    def score(self, patch: Pixels, offset: tuple[float, float], verdict: Verdict) -> float:
        """The worse of two log-odds, rounded from logistic fits to sudden and to gradual vanishings."""
        continuity, identity, _ = verdict
        if not _UNCLEAR[0] < continuity < _UNCLEAR[1]:
            return continuity
        reshaped, like_last, like_oldest = _compare(self.arrays, patch, *offset)
        sudden = 7 * (continuity - self.last_continuity + reshaped) + 14 * identity + 8.5 * like_last - 9
        gradual = 5 * continuity + 16.5 * identity + 9 * like_oldest - 17
        return min(max(0.5 + min(sudden, gradual) / _ODDS_A_SCORE, 0.0), _UNCLEAR[1])


@inlined
def _portrait(history: Any, patch: Pixels, x: float, y: float) -> Pixels:
    _, width, height, coverage = history
    middle, region = len(patch) / 2, len(patch) / coverage
    return resample(
        patch, middle + x * region, middle + y * region, width, height, 0.0, EXTENT * region, SIDE
    )


@compiled(f"void({HISTORY}, u1[:,:,::1], f8, f8)")
def remember(history: Any, patch: Pixels, x: float, y: float) -> None:
    held, new = history[0].reshape(-1), _portrait(history, patch, x, y).reshape(-1)
    later, last = held[new.size :], held[held.size - new.size :]
    for i in range(later.size):
        held[i] = later[i]
    for i in range(new.size):
        last[i] = new[i]


@inlined
def _inner(a: Floats, b: Floats) -> float:
    return (a * b).sum()


@compiled(f"UniTuple(f8, 3)({HISTORY}, u1[:,:,::1], f8, f8)")
def _compare(history: Any, patch: Pixels, x: float, y: float) -> tuple[float, float, float]:
    """The rise in the shapes' likeness from frame to frame, and the colours' to the last and the oldest."""
    held, now = history[0], _portrait(history, patch, x, y).reshape(1, SIDE, SIDE, 3)
    recent, palette = shapes(held[-2:]), colours(now)[0]
    reshaped = _inner(shapes(now)[0], recent[1]) - _inner(recent[0], recent[1])
    return reshaped, _inner(palette, colours(held[-1:])[0]), _inner(palette, colours(held[:1])[0])
