"""Undoes changes of the whole picture's brightness, so that the models go on seeing the colours they know."""

import math

import numpy as np

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.compiled import compiled
from cvcf.boxes import Pose
from cvcf.patches import Frame

_SIDE = 16  # Of the sample of the frame.
_DARK, _LIFTED = 64, 160  # A first frame whose highlights are under the one level is lifted to the other.
_MOST_GAIN = 8.0
_SAME_SCENE, _SAME_VIEW = 0.3, 0.85  # Correlations between two samples.
_LEAST_CHANGE = 0.06  # In the logarithm.
_AGREEMENT = 0.85  # The share of a sample's pixels that must have changed the same way.
_CLIPPED = 250


class Exposure:
    """Sets each frame's ``gain``."""

    def __init__(self, frame: Frame) -> None:
        self._reference = _sample(frame)
        highlights = _highlights(self._reference)
        self.gain = frame.gain = min(_LIFTED / highlights, _MOST_GAIN) if highlights < _DARK else 1.0

    def adapt(self, frame: Frame) -> None:
        sample = _sample(frame)
        correlation, change = _compare(sample, self._reference)
        if correlation > _SAME_SCENE and (change or self.gain != 1):
            highlights = _highlights(sample)
            least, most = min(_DARK / highlights, 1.0), min(max(255 / highlights, 1.0), _MOST_GAIN)
            gain = min(max(self.gain / math.exp(change), least), most)
            self.gain = gain if abs(math.log(gain)) > _LEAST_CHANGE else 1.0
        if change or correlation < _SAME_VIEW:
            self._reference = sample
        frame.gain = self.gain


def _sample(frame: Frame) -> Pixels:
    frame.gain, (width, height) = 1.0, frame.size
    return frame.patch(Pose(width / 2, height / 2, width, height), _SIDE).reshape(-1)


def _highlights(sample: Pixels) -> int:
    at = sample.size * 19 // 20
    return max(int(np.partition(sample, at)[at]), 1)


@compiled("UniTuple(f8, 2)(u1[::1], u1[::1])", brief=True)
def _compare(now: Pixels, before: Pixels) -> tuple[float, float]:
    """Their correlation, and the logarithm of the factor between them, or 0 unless it is clear."""
    a = b = aa = ab = bb = kept_now = kept_before = rises = falls = 0
    for i in range(now.size):
        x, y = np.int32(now[i]), np.int32(before[i])
        a, b, aa, ab, bb = a + x, b + y, aa + x * x, ab + x * y, bb + y * y
        is_kept = max(x, y) < _CLIPPED
        kept_now, kept_before = kept_now + x * is_kept, kept_before + y * is_kept
        rises, falls = rises + (x > y), falls + (x < y)
    spread = float(now.size * aa - a * a) * float(now.size * bb - b * b)
    change = math.log((kept_now + 1) / (kept_before + 1))
    is_clear = abs(change) > _LEAST_CHANGE and max(rises, falls) > _AGREEMENT * (rises + falls)
    return (now.size * ab - a * b) / math.sqrt(spread + 1), change if is_clear else 0.0
