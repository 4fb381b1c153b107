"""The strip under the picture: a timeline, the state and the keys."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from cvcf.video.drawing import FONT, Colour

_LEAST_WIDTH = 640
_LINE = 18  # Pixels, at the least width.
_GROUND, _TEXT = (32, 32, 32), (230, 230, 230)
RANGE, LOST, HERE = (100, 100, 100), (60, 60, 230), (255, 255, 255)


def with_panel(
    frame: np.ndarray, lines: Sequence[str], marks: Iterable[tuple[float, float, Colour]]
) -> np.ndarray:
    """`marks` are stretches of the timeline, from 0 to 1; later ones cover earlier ones."""
    height, width = frame.shape[0], _width(frame.shape[1])
    zoom = max(1, width / 1.5 / _LEAST_WIDTH)
    line = round(_LINE * zoom)
    below, beside = line * (len(lines) + 1) + line // 3, width - frame.shape[1]
    canvas = cv2.copyMakeBorder(frame, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=_GROUND)
    bar = canvas[height + 2 : height + line - 2]
    for start, end, colour in marks:
        left = min(round(start * (width - 1)), width - 2)
        bar[:, left : max(round(end * (width - 1)), left + 2)] = colour
    for number, text in enumerate(lines, 2):
        origin = (line // 4, height + number * line - line // 4)
        cv2.putText(canvas, text, origin, FONT, 0.45 * zoom, _TEXT, max(1, int(zoom)), cv2.LINE_AA)
    return canvas


def timeline_share(x: int, frame_width: int) -> float:
    """Where on the timeline a pixel lies, from 0 to 1."""
    return min(max(x / (_width(frame_width) - 1), 0), 1)


def _width(frame_width: int) -> int:
    return max(frame_width, _LEAST_WIDTH)
