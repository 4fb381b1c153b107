"""Undoes changes of the whole picture's brightness, so that the models go on seeing the colours they know."""

import math

import numpy as np

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf.boxes import Pose
from cvcf.patches import Frame

_SIDE = 16  # Of the sample of the frame.
_DARK, _LIFTED = 64, 160  # A first frame is lifted if its highlights and all of its target are dark.
_MOST_GAIN = 8.0
_SAME_SCENE, _SAME_VIEW = 0.3, 0.9  # Correlations between two samples' levels, and their details.
_LEAST_CHANGE, _LEAST_STEP = 0.06, 0.15  # In the logarithm. A pan across the shade can fake the first.
_AGREEMENT = 0.85  # The share of a sample's pixels that must have changed the same way.
_BLACK, _CLIPPED = 16, 250  # Beyond these, a level may not show a change.


class Exposure:
    """Sets each frame's ``gain``."""

    def __init__(self, frame: Frame, target: Pose) -> None:
        self._reference = _sample(frame)
        highlights = max(_highlights(self._reference), int(frame.patch(target, _SIDE).max()))
        self.gain = frame.gain = min(_LIFTED / highlights, _MOST_GAIN) if highlights < _DARK else 1.0

    def adapt(self, frame: Frame) -> None:
        sample = _sample(frame)
        change, has_moved = _compare(sample, self._reference)
        if change or (self.gain > 1 and has_moved):
            highlights = _highlights(sample)
            least, most = min(_DARK / highlights, 1.0), min(max(255 / highlights, 1.0), _MOST_GAIN)
            gain = min(max(self.gain / math.exp(change), least), most)
            self.gain = gain if abs(math.log(gain)) > _LEAST_CHANGE else 1.0
        if change or has_moved:
            self._reference = sample
        frame.gain = self.gain


def _sample(frame: Frame) -> Pixels:
    frame.gain, (width, height) = 1.0, frame.size
    return frame.patch(Pose(width / 2, height / 2, width, height), _SIDE).reshape(-1)


def _highlights(sample: Pixels) -> int:
    at = sample.size * 19 // 20
    return max(int(np.partition(sample, at)[at]), 1)


@inlined
def _correlation(now: Pixels, before: Pixels, lag: int) -> float:
    """Of the levels or, with a ``lag``, of their differences."""
    a = b = aa = ab = bb = 0
    for i in range(now.size - lag):
        x, y = np.int64(now[i + lag]) - now[i] * (lag > 0), np.int64(before[i + lag]) - before[i] * (lag > 0)
        a, b, aa, ab, bb = a + x, b + y, aa + x * x, ab + x * y, bb + y * y
    count = now.size - lag
    return (count * ab - a * b) / math.sqrt(float(count * aa - a * a) * float(count * bb - b * b) + 1)


@compiled("Tuple((f8, b1))(u1[::1], u1[::1])", brief=True)
def _compare(now: Pixels, before: Pixels) -> tuple[float, bool]:
    """The logarithm of the factor between them, or 0 unless it is clear; and whether the view has moved."""
    kept_now = kept_before = rises = falls = ties = 0
    for i in range(now.size):
        x, y = int(now[i]), int(before[i])
        is_kept = max(x, y) < _CLIPPED
        kept_now, kept_before = kept_now + x * is_kept, kept_before + y * is_kept
        rises, falls, ties = rises + (x > y), falls + (x < y), ties + (x == y and _BLACK < x < _CLIPPED)
    change = math.log((kept_now + 1) / (kept_before + 1))
    has_moved = _correlation(now, before, 3 * _SIDE) < _SAME_VIEW
    is_large = abs(change) > (_LEAST_STEP if has_moved else _LEAST_CHANGE)
    is_general = max(rises, falls) > _AGREEMENT * (rises + falls + ties)
    is_clear = is_large and is_general and _correlation(now, before, 0) > _SAME_SCENE
    return change if is_clear else 0.0, has_moved
