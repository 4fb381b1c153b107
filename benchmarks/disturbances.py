"""Real clips in which the target is gone for a known spell, or is elsewhere, or the camera does something."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
Boxes = NDArray[np.float64]

BEFORE, ABSENT, AFTER = 25, 15, 15  # Frames.
LENGTH = BEFORE + ABSENT + AFTER
_OCCLUDER = 1.5  # In box sides.
_AWAY = 120  # Frames.
_SLIDE = 6  # Frames in which a sliding occluder covers the target.


class Clip(NamedTuple):
    """``absent`` is the range of frames without the target; its end is the frame of the return."""

    frames: list[Image]
    truth: Boxes
    absent: range
    unclear: range = range(0)
    """The frames in which the target is partly gone."""


type Disturbance = Callable[[list[Image], Boxes, list[Image]], Clip]


def _hidden(hide: Callable[[Image, Boxes, Image], Image]) -> Disturbance:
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


def _way_out(frame: Image, box: Boxes) -> Boxes:
    """The shift that takes the target past the nearest edge."""
    rows, columns = frame.shape[:2]
    x, y, width, height = box
    pans = [(-x - width - 2, 0), (columns - x + 2, 0), (0, -y - height - 2), (0, rows - y + 2)]
    return np.round(min(pans, key=lambda pan: abs(pan[0]) / columns + abs(pan[1]) / rows))


def _panned(frame: Image, shift: Boxes, border: int = cv2.BORDER_CONSTANT) -> Image:
    move = np.column_stack([np.eye(2), shift])
    return cv2.warpAffine(frame, move, frame.shape[1::-1], flags=cv2.INTER_NEAREST, borderMode=border)


def _out_of_view(frame: Image, box: Boxes, other: Image) -> Image:
    """Black fills in for what the video lacks."""
    return _panned(frame, _way_out(frame, box))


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


def slide(frames: list[Image], truth: Boxes, other: list[Image], steps: int = _SLIDE) -> Clip:
    """A still occluder comes from the right, as a pole or a passer-by would."""
    changed = list(frames)
    for step, i in enumerate(range(BEFORE, BEFORE + ABSENT), 1):
        lag = max(1 - step / steps, 0) * (1 + _OCCLUDER) / 2 * truth[i, 2]
        changed[i] = occluder(frames[i], truth[i] + (lag, 0, 0, 0), other[0])
    return Clip(changed, truth, range(BEFORE + steps - 1, BEFORE + ABSENT), range(BEFORE, BEFORE + steps - 1))


def erased(frame: Image, box: Boxes, other: Image) -> Image:
    """The target's box is filled in from its border, which leaves whatever resembles the target in view."""
    left, top = np.maximum(box[:2] - box[2:] / 8, 0).astype(int)
    right, bottom = np.ceil(box[:2] + box[2:] * 9 / 8).astype(int)
    covered = frame.copy()
    if (hole := covered[top:bottom, left:right]).size:
        mask = np.pad(np.ones((14, 14), np.uint8), 1)
        hole[:] = cv2.resize(
            cv2.inpaint(cv2.resize(hole, (16, 16)), mask, 3, cv2.INPAINT_NS), hole.shape[1::-1]
        )
    return covered


def _exit(frames: list[Image], truth: Boxes, other: list[Image]) -> Clip:
    """The target, put beside an edge, crosses it in eight frames and stays out."""
    changed, truth, way = list(frames), truth.copy(), np.sign(_way_out(frames[BEFORE], truth[BEFORE]))
    shift, size, gone = np.zeros(2), np.array(frames[0].shape[1::-1]), []
    for i in range(BEFORE, len(frames)):
        room = np.where(way > 0, size - truth[i, :2] - shift, truth[i, :2] + truth[i, 2:] + shift) @ abs(way)
        side = truth[i, 2:] @ abs(way)
        shift = shift + way * (side / 2 if room > 2 * side else side / 8)
        changed[i] = _panned(frames[i], shift, cv2.BORDER_REPLICATE)
        truth[i, :2] += shift
        gone.append(1 - np.where(way > 0, size - truth[i, :2], truth[i, :2] + truth[i, 2:]) @ abs(way) / side)
    half, whole = (BEFORE + int(np.searchsorted(np.maximum.accumulate(gone), share)) for share in (0.5, 1))
    return Clip(changed, truth, range(whole, len(frames)), range(half, whole))


def _dissolve(frames: list[Image], truth: Boxes, other: list[Image]) -> Clip:
    """To another video, in all but the last ten frames."""
    changed, end = list(frames), len(frames) - 10
    for i in range(BEFORE, len(frames)):
        share = min((i + 1 - BEFORE) / (end - BEFORE), 1)
        changed[i] = cv2.addWeighted(
            frames[i], 1 - share, _cut(frames[i], truth[i], other[i % len(other)]), share, 0
        )
    faded = end - (end - BEFORE) // 5
    return Clip(changed, truth, range(faded, len(frames)), range((3 * BEFORE + end) // 4, faded))


def away(frames: list[Image], truth: Boxes, other: list[Image]) -> Clip:
    """Another video is shown for 120 frames, forth and back, and then this one goes on."""
    shown = [_cut(frames[0], truth[0], picture) for picture in (other + other[::-1]) * 3][:_AWAY]
    order = np.r_[:BEFORE, [BEFORE] * len(shown), BEFORE + ABSENT : LENGTH]
    changed = [*frames[:BEFORE], *shown, *frames[BEFORE + ABSENT :]]
    return Clip(changed, truth[order], range(BEFORE, BEFORE + len(shown)))


def _filmed(change: Callable[[Image, int], Image]) -> Disturbance:
    return lambda frames, truth, _: Clip([change(f, i) for i, f in enumerate(frames)], truth, range(0))


def _stalled(at: int) -> Disturbance:
    def disturb(frames: list[Image], truth: Boxes, other: list[Image]) -> Clip:
        order = [*range(at), *[at] * 30, *range(at, len(frames))]
        return Clip([frames[i] for i in order], truth[order], range(0))

    return disturb


def _halt(frames: list[Image], truth: Boxes, other: list[Image]) -> Clip:
    """Everything stops for good, before a camera that is noisy and not quite steady."""
    random = np.random.default_rng(int(truth[BEFORE].sum()) % 2**32)
    shifts = np.round(random.normal(0, random.choice([0, 0.7]), (len(frames) - BEFORE, 2)).cumsum(axis=0))
    noise = np.resize(random.normal(0, 2, 10_007).round().astype(np.int8), frames[0].size + len(shifts))
    changed, truth = frames[:BEFORE], truth.copy()
    for i, shift in enumerate(shifts):
        view = _panned(frames[BEFORE], shift, cv2.BORDER_REPLICATE)
        changed.append(cv2.add(view, noise[i : i + view.size].reshape(view.shape), dtype=cv2.CV_8U))
    truth[BEFORE:] = truth[BEFORE] + np.pad(shifts, ((0, 0), (0, 2)))
    return Clip(changed, truth, range(0))


def _gray(frame: Image) -> Image:
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def _gain(frame: Image, factor: float) -> Image:
    return cv2.convertScaleAbs(frame, alpha=factor)


EXITS = {"slide": slide, "erased": _hidden(erased), "exit": _exit, "dissolve": _dissolve}
"""Harder ways to vanish, which are kept out of the pool of ``DISTURBANCES``."""
CAMERA = {
    "still start": _stalled(0),
    "freeze": _stalled(BEFORE),
    "halt": _halt,
    "gain up": _filmed(lambda f, i: _gain(f, 2) if i >= BEFORE else f),
    "gain down": _filmed(lambda f, i: _gain(f, 0.4) if i >= BEFORE else f),
    "dusk": _filmed(lambda f, i: _gain(f, min(max(1 - (i - BEFORE) / 30, 0.3), 1))),
    "night mode": _filmed(lambda f, i: _gray(f) if i >= BEFORE else f),
    "fade-in": _filmed(lambda f, i: _gain(f, min(0.1 + i / 30, 1))),
    "float fade-in": _filmed(lambda f, i: f * np.float32(min(0.1 + i / 30, 1) / 255)),
    "level drift": _filmed(lambda f, i: _gray(f) * np.uint16(2) + np.uint16(7000 + 15 * i)),
    "level jump": _filmed(lambda f, i: _gray(f) + np.float32(300 + 400 * (i >= BEFORE))),
}
"""The target stays in view."""
DISTURBANCES = {
    "blackout": _hidden(_blackout),
    "occluder": _hidden(occluder),
    "out of view": _hidden(_out_of_view),
    "cut": _hidden(_cut),
    "jump": _jump,
}
