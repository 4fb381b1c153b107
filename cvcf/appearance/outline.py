"""The target's size by the extent of its colours, for when it deforms too much for the size filter."""

import math

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled
from cvcf._numeric.products import product
from cvcf.appearance.colour import look_up
from cvcf.boxes import Pose
from cvcf.patches import Frame

_SIDE, _BOX = 40, 16  # Of the view, and of the box in it.
_START, _LENGTH = 13, 14  # The core of the box, where blobs are sought.
_LIKELY = 0.67
# A blob is the target's if that share of it lies in the box, or it fills that much.
_SHARE, _FILL = 0.3, 0.15
# The outline counts for 1/e at this misfit on the first frame or this spill past an edge, both in box sides,
# or at this mean likelihood in the rest of the view.
_MISFIT, _SPILL, _CLUTTER = 0.3, 0.6, 0.26
_CALIBRATION = 0.5  # The share of the first frame's misfit that is the user's way of drawing boxes.
_LEAST_WEIGHT = 0.2
_BLUR = np.exp(-0.5 * np.subtract.outer(np.arange(_SIDE), np.arange(_SIDE)) ** 2).round(2).astype(np.float32)
_BLUR /= np.float32(_BLUR[_SIDE // 2].sum())


class Outline:
    def __init__(self, frame: Frame, pose: Pose, likelihoods: Floats) -> None:
        *self._first, _ = _measured(frame, pose, likelihoods)
        self._weight = math.exp(-sum(edge**2 for edge in self._first) / 4 / _MISFIT**2)

    def resized(self, frame: Frame, pose: Pose, likelihoods: Floats, gain: float) -> Pose:
        """A pose with its sides moved toward the outline's, by ``gain`` of the way if that is clear."""
        if self._weight < _LEAST_WEIGHT:
            return pose
        *edges, clutter = _measured(frame, pose, likelihoods)
        gain *= self._weight * math.exp(-((clutter / _CLUTTER) ** 2) - (max(*edges, 0) / _SPILL) ** 4)
        left, right, top, bottom = (
            min(max(edge - _CALIBRATION * first, -0.5), 0.5)
            for edge, first in zip(edges, self._first, strict=True)
        )
        return pose.scaled(math.exp(gain * (left + right)), math.exp(gain * (top + bottom)))


def _measured(frame: Frame, pose: Pose, likelihoods: Floats) -> tuple[float, ...]:
    return _edges(frame.patch(pose, _SIDE, _SIDE / _BOX), likelihoods, _BLUR)


@compiled("UniTuple(f8, 5)(u1[:,:,::1], f4[::1], f4[:,::1])")
def _edges(view: Pixels, table: Floats, blur: Floats) -> tuple[float, ...]:
    """How far the target's blobs reach past the box's left, right, top and bottom, and the rest's mean."""
    likelihoods = product(product(blur, look_up(view, table, _SIDE)[1]), blur).reshape(-1)
    rest, area = 0.0, _SIDE**2
    for i in range(_SIDE**2):
        rest += likelihoods[i]
    queue = np.empty(4 * _SIDE**2 + 1, np.int64)
    left, right, top, bottom = _SIDE, -1, _SIDE, -1
    for seed in range(_LENGTH**2):
        queue[0], waiting = (_START + seed // _LENGTH) * _SIDE + _START + seed % _LENGTH, 1
        size, inside, total, x0, x1, y0, y1 = 0, 0, 0.0, _SIDE, -1, _SIDE, -1
        while waiting:  # Flood one blob, and erase it.
            waiting -= 1
            at = queue[waiting]
            if likelihoods[at] > _LIKELY:
                x, y, size, total = at % _SIDE, at // _SIDE, size + 1, total + likelihoods[at]
                likelihoods[at] = 0
                inside += 0 <= x - _START < _LENGTH and 0 <= y - _START < _LENGTH
                x0, x1, y0, y1 = min(x0, x), max(x1, x), min(y0, y), max(y1, y)
                queue[waiting], queue[waiting + 1] = at - (x > 0), at + (x < _SIDE - 1)
                queue[waiting + 2], queue[waiting + 3] = at - _SIDE * (y > 0), at + _SIDE * (y < _SIDE - 1)
                waiting += 4
        if inside > min(_SHARE * size, _FILL * _LENGTH**2):
            left, right, top, bottom = min(left, x0), max(right, x1), min(top, y0), max(bottom, y1)
            rest, area = rest - total, area - size
    if right < 0:
        return -0.5, -0.5, -0.5, -0.5, 1.0
    near, far = (_SIDE - _BOX) / 2, (_SIDE + _BOX) / 2 - 1
    clutter = rest / area if area else 1.0
    return (near - left) / _BOX, (right - far) / _BOX, (near - top) / _BOX, (bottom - far) / _BOX, clutter
