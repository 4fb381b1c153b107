"""Real clips with a known spell in which the target is gone, or after which it is elsewhere."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Boxes = NDArray[np.float64]

BEFORE, ABSENT, AFTER = 25, 15, 15  # Frames.
LENGTH = BEFORE + ABSENT + AFTER
_OCCLUDER = 1.5  # In box sides.
_SLIDE = 6  # Frames in which a sliding occluder covers the target.


class Clip(NamedTuple):
    """``absent`` is the range of frames without the target; its end is the frame of the return."""

    frames: list[Image]
    truth: Boxes
    absent: range


def _hidden(
    hide: Callable[[Image, Boxes, Image], Image],
) -> Callable[[list[Image], Boxes, list[Image]], Clip]:
    def disturb(frames: list[Image], truth: Boxes, other: list[Image]) -> Clip:
        absent = range(BEFORE, BEFORE + ABSENT)
        changed = [
            hide(frame, truth[i], other[i]) if i in absent else frame for i, frame in enumerate(frames)
        ]
        return Clip(changed, truth, absent)

    return disturb


def _blackout(frame: Image, box: Boxes, other: Image) -> Image:
    return np.zeros_like(frame)


def occluder(frame: Image, box: Boxes, other: Image) -> Image:
    """A piece of another video, which moves with the target."""
    centre, half = box[:2] + box[2:] / 2, box[2:] * _OCCLUDER / 2
    left, top = np.maximum(centre - half, 0).astype(int)
    right, bottom = np.ceil(centre + half).astype(int)
    covered = frame.copy()
    hole = covered[top:bottom, left:right]
    rows, columns = other.shape[:2]
    if hole.size:
        hole[:] = cv2.resize(other[rows // 4 : -rows // 4, columns // 4 : -columns // 4], hole.shape[1::-1])
    return covered


def _out_of_view(frame: Image, box: Boxes, other: Image) -> Image:
    """The view pans until the target is past the nearest edge. Black fills in for what the video lacks."""
    rows, columns = frame.shape[:2]
    x, y, width, height = box
    pans = [(-x - width - 2, 0), (columns - x + 2, 0), (0, -y - height - 2), (0, rows - y + 2)]
    dx, dy = min(pans, key=lambda pan: abs(pan[0]) / columns + abs(pan[1]) / rows)
    shift = np.array([[1, 0, round(dx)], [0, 1, round(dy)]], np.float64)
    return np.asarray(cv2.warpAffine(frame, shift, (columns, rows)), np.uint8)


def _cut(frame: Image, box: Boxes, other: Image) -> Image:
    return np.asarray(cv2.resize(other, frame.shape[1::-1]), np.uint8)


def _jump(frames: list[Image], truth: Boxes, other: list[Image]) -> Clip:
    """The picture rolls by half its width or height, whichever keeps the target farther from the seam."""
    frames, truth = frames[: BEFORE + AFTER], truth[: BEFORE + AFTER].copy()
    size = np.array(frames[0].shape[1::-1])
    centres = truth[BEFORE:, :2] + truth[BEFORE:, 2:] / 2
    clearance = (np.abs(centres - size / 2) / truth[BEFORE:, 2:]).min(axis=0)
    axis = int(clearance.argmax())
    half = size[axis] // 2
    truth[BEFORE:, axis] += (centres[:, axis] + half) % size[axis] - centres[:, axis]
    rolled = [np.roll(frame, half, axis=1 - axis) for frame in frames[BEFORE:]]
    return Clip(frames[:BEFORE] + rolled, truth, range(BEFORE, BEFORE))


def slide(frames: list[Image], truth: Boxes, other: list[Image]) -> Clip:
    """A still occluder comes from the right, as a pole or a passer-by would. Partial cover is not counted."""
    changed = list(frames)
    for step, i in enumerate(range(BEFORE, BEFORE + ABSENT), 1):
        lag = max(1 - step / _SLIDE, 0) * (1 + _OCCLUDER) / 2 * truth[i, 2]
        changed[i] = occluder(frames[i], truth[i] + (lag, 0, 0, 0), other[0])
    return Clip(changed, truth, range(BEFORE + _SLIDE - 1, BEFORE + ABSENT))


DISTURBANCES = {
    "blackout": _hidden(_blackout),
    "occluder": _hidden(occluder),
    "out of view": _hidden(_out_of_view),
    "cut": _hidden(_cut),
    "jump": _jump,
}
