"""Boxes, names and trails."""

from collections import deque

import numpy as np

from cvcf.boxes import pixel_box
from cvcf.pipeline.rows import Row
from cvcf.pipeline.targets.keyframes import DEFAULT_NAME
from cvcf.video.drawing import colour_of, draw_box, draw_notes, draw_trail

TRAIL_FRAMES = 150

type Trail = deque[tuple[float, float]]


class Trails(dict[int, Trail]):
    """The latest centres of the targets that are still followed."""

    def extend(self, rows: list[Row]) -> None:
        """Add a frame's positions, and forget the targets that are gone."""
        for target in self.keys() - {row.target for row in rows if row.found or row.lost}:
            del self[target]
        for row in rows:
            if row.found:
                self.setdefault(row.target, deque(maxlen=TRAIL_FRAMES)).append(row.centre)


def title(row: Row) -> str:
    """The text beside a target's box."""
    return str(row.target) if row.name == DEFAULT_NAME else f"{row.target} {row.name}"


def draw_rows(frame: np.ndarray, rows: list[Row], trails: Trails | None = None) -> None:
    """Box the targets that were found and list the lost ones, in place."""
    found = [row for row in rows if row.found]
    boxes = [pixel_box(row.box, (frame.shape[1], frame.shape[0])) for row in found]
    for target, trail in (trails or {}).items():
        draw_trail(frame, trail, colour_of(target), boxes)
    for row, box in zip(found, boxes, strict=True):
        draw_box(frame, box, colour_of(row.target), f"{title(row)}: {row.score:.2f}", boxes)
    draw_notes(frame, [(f"{title(row)}: lost", colour_of(row.target)) for row in rows if row.lost], boxes)
