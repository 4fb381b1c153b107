"""Boxes and text on BGR frames, in place, sized to the frame."""

from collections.abc import Sequence

import cv2
import numpy as np

Colour = tuple[int, int, int]

_COLOURS = ((80, 255, 80), (0, 200, 255), (255, 220, 60), (255, 130, 255), (130, 130, 255), (255, 255, 255))
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_of(index: int) -> Colour:
    """A bright colour that differs from those of the neighbouring indices."""
    return _COLOURS[index % len(_COLOURS)]


def draw_box(frame: np.ndarray, box: Sequence[float] | np.ndarray, colour: Colour, label: str = "") -> None:
    """Outline (x, y, w, h), with the label above it."""
    x, y, w, h = (round(value) for value in box)
    cv2.rectangle(frame, (x, y, w, h), colour, max(1, round(2 * _zoom(frame))))
    if label:
        _draw_tag(frame, label, x, y, colour)


def draw_notes(frame: np.ndarray, notes: Sequence[tuple[str, Colour]]) -> None:
    """Stack lines of text, each on its colour, in the top left corner."""
    bottom = 0
    for text, colour in notes:
        bottom += _tag_size(frame, text)[1]
        _draw_tag(frame, text, 0, bottom, colour)


def _zoom(frame: np.ndarray) -> float:
    return max(0.8, min(frame.shape[:2]) / 480)


def _tag_size(frame: np.ndarray, text: str) -> tuple[int, int]:
    zoom = _zoom(frame)
    (width, _), _ = cv2.getTextSize(text, _FONT, 0.55 * zoom, round(zoom))
    return width + round(8 * zoom), round(21 * zoom)


def _draw_tag(frame: np.ndarray, text: str, left: int, bottom: int, colour: Colour) -> None:
    zoom = _zoom(frame)
    width, height = _tag_size(frame, text)
    left, bottom = max(0, min(left, frame.shape[1] - width)), max(height, bottom)
    cv2.rectangle(frame, (left, bottom - height, width, height), colour, cv2.FILLED)
    origin = (left + round(4 * zoom), bottom - round(6 * zoom))
    cv2.putText(frame, text, origin, _FONT, 0.55 * zoom, (0, 0, 0), round(zoom), cv2.LINE_AA)
