"""Hide the targets, or the whole frame where one might be anywhere."""

import math

import cv2
import numpy as np

from cvcf.boxes import pixel_box
from cvcf.pipeline.rows import Row, Span

DEFAULT_DOUBT = 0.8
_MARGIN = 0.3  # Of the box's mean side, all around it.
_CELLS = 3  # The most that a target keeps along its longer side.
_FRAME_CELLS = 16  # The most that a wholly blurred frame keeps.


class Blur:
    """`spans` are the frames that were blurred whole, since a target was lost or scored under `doubt`."""

    def __init__(self, doubt: float) -> None:
        if not 0 <= doubt <= 1:
            raise ValueError(f"--doubt must lie between 0 and 1, got {doubt}")
        self._doubt = doubt
        self._before: dict[int, Row] = {}
        self._whole = False
        self.spans: list[Span] = []

    def apply(self, frame: np.ndarray, rows: list[Row]) -> None:
        """In place, on successive frames."""
        rows = [row for row in rows if row.found or row.lost]
        was_whole, self._whole = self._whole, any(row.lost or row.score < self._doubt for row in rows)
        if self._whole:
            span = Span(rows[0].frame, rows[0].frame, rows[0].time, rows[0].time)
            self.spans.append(self.spans.pop()._replace(last=span.last, end=span.end) if was_whole else span)
            _smear(frame, max(max(frame.shape) / _FRAME_CELLS, *(max(row.box[2:]) / _CELLS for row in rows)))
        else:
            for row in rows:
                x, y, w, h = pixel_box(self._region(row), (frame.shape[1], frame.shape[0]))
                _smear(frame[y : y + h, x : x + w], max(row.box[2:]) / _CELLS)
        self._before = {row.target: row for row in rows if row.found}

    def _region(self, row: Row) -> tuple[float, float, float, float]:
        """A fast target is smeared along its way, and its box may lag, so its last step is added."""
        sides, centre = np.multiply(row.box[2:], row.spread), np.array(row.centre)
        step = np.abs(centre - self._before.get(row.target, row).centre)
        reach = sides / 2 + _MARGIN * sides.mean() + np.minimum(step, sides) + 1
        x, y, w, h = np.concatenate([centre - reach, 2 * reach]).tolist()
        return x, y, w, h


def _smear(pixels: np.ndarray, cell: float) -> None:
    """Only the means of large cells are kept, so that no filter can bring the detail back."""
    height, width = pixels.shape[:2]
    cells = (math.ceil(width / max(cell, 2)), math.ceil(height / max(cell, 2)))
    means = cv2.resize(pixels, cells, interpolation=cv2.INTER_AREA)
    pixels[:] = cv2.resize(means, (width, height), interpolation=cv2.INTER_LINEAR)
