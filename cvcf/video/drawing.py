"""Boxes, trails and text on BGR frames, in place, sized to the frame, and kept off the targets."""

from collections.abc import Sequence

import cv2
import numpy as np

from cvcf.boxes import IntBox

type Colour = tuple[int, int, int]
type AnyBox = Sequence[float] | np.ndarray

_COLOURS = ((80, 255, 80), (0, 200, 255), (255, 220, 60), (255, 130, 255), (130, 130, 255), (255, 255, 255))
FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_of(index: int) -> Colour:
    """A bright colour that differs from those of the neighbouring indices."""
    return _COLOURS[index % len(_COLOURS)]


def draw_box(
    frame: np.ndarray, box: AnyBox, colour: Colour, label: str = "", avoid: Sequence[AnyBox] = ()
) -> None:
    """Outline (x, y, w, h) from outside. The label goes beside it, where it hides least of `avoid`."""
    x, y, w, h = (round(value) for value in box)
    line = max(1, round(2 * _zoom(frame)))
    for out in range(1, line + 1):
        cv2.rectangle(frame, (x - out, y - out, w + 2 * out, h + 2 * out), colour)
    if label:
        width, height = _tag_size(frame, label)
        x, y, w, h = x - line, y - line, w + 2 * line, h + 2 * line
        places = [(x, y - height), (x, y + h), (x + w, y), (x - width, y)]
        _draw_tag(frame, label, _best_place(frame, places, (width, height), [box, *avoid]), colour)


def draw_notes(frame: np.ndarray, notes: Sequence[tuple[str, Colour]], avoid: Sequence[AnyBox] = ()) -> None:
    """Stack lines of text, each on its colour, in the top left corner, or another that hides less."""
    if not notes:
        return
    sizes = [_tag_size(frame, text) for text, _ in notes]
    block = (max(width for width, _ in sizes), sum(height for _, height in sizes))
    corners = [(x, y) for y in (0, frame.shape[0]) for x in (0, frame.shape[1])]
    left, top = _best_place(frame, corners, block, avoid)
    for line, (text, colour) in enumerate(notes):
        _draw_tag(frame, text, (left, top + line * sizes[0][1]), colour)


def draw_trail(frame: np.ndarray, points: Sequence[AnyBox], colour: Colour, avoid: Sequence[IntBox]) -> None:
    """A line through the points, which passes behind the boxes in `avoid`."""
    kept = [frame[y : y + h, x : x + w].copy() for x, y, w, h in avoid]
    line = np.round(np.array(points) * 16).astype(np.int32)
    cv2.polylines(frame, [line], False, colour, max(1, round(1.5 * _zoom(frame))), cv2.LINE_AA, 4)
    for (x, y, w, h), pixels in zip(avoid, kept, strict=True):
        frame[y : y + h, x : x + w] = pixels


def _zoom(frame: np.ndarray) -> float:
    return max(0.8, min(frame.shape[:2]) / 480)


def _tag_size(frame: np.ndarray, text: str) -> tuple[int, int]:
    zoom = _zoom(frame)
    (width, _), _ = cv2.getTextSize(text, FONT, 0.55 * zoom, round(zoom))
    return width + round(8 * zoom), round(21 * zoom)


def _best_place(
    frame: np.ndarray, places: Sequence[tuple[int, int]], size: tuple[int, int], avoid: Sequence[AnyBox]
) -> tuple[int, int]:
    """The first of the places, moved into the frame, that hides the smallest shares of the boxes."""
    corners = np.minimum(places, np.subtract(frame.shape[1::-1], size)).clip(0)[:, None]
    boxes = np.array(avoid, float).reshape(-1, 4)
    shared = np.minimum(corners + size, boxes[:, :2] + boxes[:, 2:]) - np.maximum(corners, boxes[:, :2])
    hidden = shared.clip(0).prod(2) / boxes[:, 2:].prod(1).clip(1)
    return tuple(corners[hidden.sum(1).argmin(), 0].tolist())


def _draw_tag(frame: np.ndarray, text: str, corner: tuple[int, int], colour: Colour) -> None:
    zoom = _zoom(frame)
    width, height = _tag_size(frame, text)
    cv2.rectangle(frame, (*corner, width, height), colour, cv2.FILLED)
    origin = (corner[0] + round(4 * zoom), corner[1] + height - round(6 * zoom))
    cv2.putText(frame, text, origin, FONT, 0.55 * zoom, (0, 0, 0), round(zoom), cv2.LINE_AA)
