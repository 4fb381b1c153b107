"""A second opinion on frames whose continuity is unclear, from portraits of the place now and lately."""

from collections import deque

import numpy as np

from cvcf.arrays import Pixels
from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.confidence import Verdict
from cvcf.tracking.portraits import colours, portrait, shapes

_UNCLEAR = (0.3, 0.8)
_LATELY = 6  # Frames in which something may slide over the target, and the filters learn it.
_ODDS_A_SCORE = 20.0
_SUDDEN = 9.0
_GRADUAL = 17.0

Offset = tuple[float, float]


class Review:
    """It keeps the patches that were cropped anyway, so a clear frame costs nothing."""

    def __init__(self, patch: Pixels, coverage: float, target: tuple[float, float]) -> None:
        """``coverage`` is the patch's side and ``target`` the box's size, in fractions of the region."""
        self._region = len(patch) / coverage
        self._size = (target[0] * self._region, target[1] * self._region)
        self._held = deque([(patch, (0.0, 0.0))] * _LATELY, maxlen=_LATELY)
        self._last_continuity = 1.0

    def learn(self, patch: Pixels, offset: Offset, verdict: Verdict) -> None:
        self._held.append((patch, offset))
        self._last_continuity = verdict.continuity

    def score(self, patch: Pixels, offset: Offset, verdict: Verdict) -> float:
        """The worse of two log-odds, rounded from logistic fits to sudden and to gradual vanishings."""
        continuity, identity, _ = verdict
        if not _UNCLEAR[0] < continuity < _UNCLEAR[1]:
            return continuity
        views = (self._held[-2], self._held[-1], (patch, offset), self._held[0])
        portraits = np.array([self._portrait(*view) for view in views])
        before, last, now = shapes(portraits[:3])
        last_colours, new_colours, old_colours = colours(portraits[1:])
        sudden = (
            7 * (continuity - self._last_continuity + (now - before) @ last)
            + 14 * identity
            + 8.5 * (new_colours @ last_colours)
            - _SUDDEN
        )
        gradual = 5 * continuity + 16.5 * identity + 9 * (new_colours @ old_colours) - _GRADUAL
        return min(max(0.5 + float(min(sudden, gradual)) / _ODDS_A_SCORE, 0.0), _UNCLEAR[1])

    def _portrait(self, patch: Pixels, offset: Offset) -> Pixels:
        x, y = (len(patch) / 2 + part * self._region for part in offset)
        return portrait(Frame(patch), Pose(x, y, *self._size))
