"""A detector's boxes from a MOTChallenge file: frame, id, left, top, width, height, score, and so on."""

import re
from bisect import bisect
from pathlib import Path

import numpy as np

from cvcf.evaluation.formats.columns import find_columns, is_understood, unused_columns
from cvcf.evaluation.formats.tables import Table, read_table
from cvcf.multi.detections import Detections

_MOT = frozendict(frame=0, x=2, y=3, w=4, h=5, score=6)
_CLASS = re.compile(r"(class|cls|category)[\W_]*(id)?")
_NOTHING = Detections(xywh=[])


class DetectionFile:
    """The file counts frames and pixels from 1, and this from 0."""

    def __init__(self, path: Path) -> None:
        self.path = path
        table = read_table(path, unused_columns)
        frames, boxes, scores, classes = _columns(table)
        self.best_score = np.inf if scores is None else float(scores.max())
        self._frames: dict[int, Detections] = {}
        order = np.argsort(frames, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(frames[order])) + 1):
            confidence, class_id = (None if column is None else column[rows] for column in (scores, classes))
            frame = int(frames[rows[0]])
            try:
                self._frames[frame - 1] = Detections(
                    xywh=boxes[rows], confidence=confidence, class_id=class_id
                )
            except ValueError as error:
                raise ValueError(f"{path}, frame {frame}: {error}") from None
        self._listed = list(self._frames)
        self.last = self._listed[-1]
        gaps = np.sort(np.diff(self._listed))
        self._interval = int(gaps[(len(gaps) - 1) // 2]) if len(gaps) else None

    def at(self, frame: int) -> Detections | None:
        """A frame without rows is one where the detector saw nothing, if by its usual interval it was due."""
        if frame in self._frames:
            return self._frames[frame]
        after = bisect(self._listed, frame)
        if not (after and self._interval) or (frame - self._listed[after - 1]) % self._interval:
            return None
        was_late = frame < self.last and self._listed[after] - frame <= self._interval / 2
        return None if was_late else _NOTHING


def _columns(table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Frames, boxes as x, y, w, h from 0, scores and classes."""
    width = len(table.rows[0])
    for row, numbers in enumerate(table.rows):
        if len(numbers) != width:
            raise table.error(row, f"there are {len(numbers)} numbers, but the first row has {width}")
    values = np.array(table.rows)
    named = {name: values[:, index] for name, index in _layout(table, values).items()}
    for start, size, end, centre in (("x", "w", "right", "cx"), ("y", "h", "bottom", "cy")):
        if end in named:
            named[size] = named[end] - named[start]
        elif centre in named:
            named[start] = named[centre] - named[size] / 2
    frames, boxes = named["frame"], np.column_stack([named[name] for name in "xywh"])
    faults = {
        "a value is missing or not finite": ~np.isfinite(list(named.values())).all(axis=0),
        "the frame must be a whole number; MOTChallenge counts them from 1": (frames < 1)
        | (frames != frames.round()),
        "a number such as 1,250 or 1.250 could have decimals or thousands; write it without grouping": (
            _may_be_thousands(boxes)
        ),
        "the box has a negative width or height": (boxes[:, 2:] < 0).any(axis=1),
    }
    for cause, rows in faults.items():
        if rows.any():
            raise table.error(int(rows.argmax()), cause)
    scores = named.get("score")
    return frames, boxes - (1, 1, 0, 0), None if np.all(scores == -1) else scores, named.get("class")


def _may_be_thousands(boxes: np.ndarray) -> np.ndarray:
    """The rows with three decimals after one digit, in a column whose larger numbers never have three."""
    is_fine, is_large = boxes != boxes.round(2), boxes >= 10
    is_coarse_column = is_large.any(axis=0) & ~(is_large & (is_fine | (boxes >= 1000))).any(axis=0)
    return ((boxes >= 1) & is_fine & (boxes == boxes.round(3)) & is_coarse_column).any(axis=1)


def _layout(table: Table, values: np.ndarray) -> dict[str, int]:
    width = values.shape[1]
    if is_understood(table.header):
        columns = find_columns(table) or {}
        if "frame" not in columns or "x1" in columns:
            raise ValueError(
                f"{table.path}: the header must name a frame and a box, as in frame,x,y,w,h,score"
            )
        columns.pop("id", None)
        classes = [index for index, name in enumerate(table.header) if _CLASS.fullmatch(name)]
        return {**columns, "class": classes[0]} if classes else columns
    if not 7 <= width <= 10:
        raise table.error(
            0, f"rows without a header are frame,id,x,y,w,h,score and up to three more numbers; got {width}"
        )
    # The eighth is a class from MOT16 on. Before that it was -1 or a place on the ground.
    has_classes = width > 7 and not (values[:, 7] % 1).any() and (values[:, 7] >= -1).all()
    return {**_MOT, "class": 7} if has_classes else dict(_MOT)
