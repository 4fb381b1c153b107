"""Turn the rows of a label or trajectory file into boxes and polygons."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cvcf.evaluation.formats.columns import (
    Columns,
    find_columns,
    is_fractional,
    is_understood,
    unused_columns,
)
from cvcf.evaluation.formats.tables import Table, read_table
from cvcf.evaluation.regions import corners, is_box, upright_boxes

type FrameSize = Callable[[], tuple[int, int]] | None
"""Gives the width and height, if a file turns out to hold fractions of them."""

_MASK = re.compile(r"m-?\d+(,-?\d+){3,}")
_MAX_FRAME = 10_000_000


@dataclass(frozen=True)
class Labels:
    """One entry for each row of a file. Coordinates are 0-based, and NaN where a row holds no region."""

    path: Path
    boxes: np.ndarray
    polygons: np.ndarray | None
    unknown: np.ndarray
    """The rows that do not say whether the target is there."""
    columns: dict[str, np.ndarray]
    """What else the file has, such as `frame`, `id` and `score`."""

    @property
    def lack_area(self) -> np.ndarray:
        """The rows that have numbers, but a width or height of 0 or less."""
        return self.columns["no area"] == 1

    @property
    def targets(self) -> list[int]:
        """The ids that have a region; empty if the file has no ids."""
        ids = self.columns["id"][is_box(self.boxes)] if "id" in self.columns else np.zeros(0)
        return [int(target) for target in np.unique(ids[np.isfinite(ids)])]

    def rows(self, chosen: np.ndarray | slice) -> Labels:
        """Some of the rows."""
        polygons = None if self.polygons is None else self.polygons[chosen]
        columns = {name: values[chosen] for name, values in self.columns.items()}
        return Labels(self.path, self.boxes[chosen], polygons, self.unknown[chosen], columns)

    def of_target(self, target: int | None) -> Labels:
        """The rows of one id. None stands for the only one."""
        targets = self.targets
        if target is None and len(targets) > 1:
            raise ValueError(f"{self.path} holds {len(targets)} targets where one is expected")
        chosen = targets[0] if target is None and targets else target
        return self if chosen is None else self.rows(self.columns["id"] == chosen)

    def by_frame(self) -> Labels:
        """One row for each frame from the first numbered to the last. In MOT's files a gap is an absence."""
        if "frame" not in self.columns:
            return self
        numbers = self.columns["frame"]
        if np.isnan(numbers).any():  # A row of NaN stands for the frame at its place.
            offsets = numbers - np.arange(len(numbers))
            numbers = np.where(np.isnan(numbers), np.nanmin(offsets) + np.arange(len(numbers)), numbers)
        if (bad := (numbers % 1 != 0) | (numbers < 0) | (numbers > _MAX_FRAME)).any():
            raise ValueError(f"{self.path}: {numbers[bad][0]:g} is not a frame number up to {_MAX_FRAME}")
        frames, counts = np.unique(numbers, return_counts=True)
        if counts.max() > 1:
            raise ValueError(f"{self.path} has several rows for frame {frames[counts.argmax()]:g}")
        order = np.full(int(np.ptp(frames)) + 1, -1)
        order[(numbers - frames[0]).astype(int)] = np.arange(len(numbers))
        spread, gaps = self.rows(order), order < 0
        for values in (spread.boxes, spread.polygons, *spread.columns.values()):
            if values is not None:
                values[gaps] = np.nan
        spread.unknown[gaps] = "counted" not in self.columns
        return replace(spread, columns=spread.columns | {"frame": frames[0] + np.arange(len(order))})


def read_labels(path: Path, origin: int, frame_size: FrameSize = None) -> Labels:
    """A file with one target, as one row a frame. `origin` is the coordinate of its top left pixel."""
    return parse_labels(read_label_table(path), origin, frame_size).of_target(None).by_frame()


def read_label_table(path: Path) -> Table:
    """The rows of a file, with each of VOT's masks as its bounding box."""
    return read_table(path, unused_columns, lambda line: _mask_box(line) if _MASK.fullmatch(line) else line)


def parse_labels(table: Table, origin: int, frame_size: FrameSize = None) -> Labels:
    """One region a row: a box, a polygon, or the columns that `find_columns` makes out."""
    columns = find_columns(table)
    column = _values(table, columns) if columns else {}
    corner_names = [name for name in column if name[0] in "xy" and name[1:].isdigit()]
    if corner_names:
        regions = np.stack([column[name] for name in corner_names], axis=1).reshape(len(table.rows), -1, 2)
    elif not columns and any(len(row) > 4 for row in table.rows):
        regions = _polygons(table)
    else:
        regions = _boxes(column or _values(table, {"x": 0, "y": 1, "w": 2, "h": 3}))
    # The angle in the CSV of `cvcf track` stands beside an upright box.
    if "found" not in column and not corner_names and np.nan_to_num(column.get("angle", 0)).any():
        raise ValueError(f"{table.path}: an angle's unit and direction are unknown; give the four corners")
    if is_fractional(regions):
        if frame_size is None:
            raise ValueError(f"{table.path} holds fractions of the frame, but there are no frames to measure")
        regions = (regions.reshape(-1, 2) * frame_size()).reshape(regions.shape)
    else:
        regions -= origin if regions.ndim == 3 else (origin, origin, 0, 0)
    boxes = upright_boxes(regions) if regions.ndim == 3 else regions
    ignored = column.get("counted", np.ones(len(boxes))) == 0
    empty = ~is_box(boxes) | ignored | (column.get("lost", 0) != 0) | (column.get("found", 1) == 0)
    column["no area"] = (np.isfinite(boxes).all(axis=1) & ~is_box(boxes)) * 1.0
    boxes[empty] = regions[empty] = np.nan
    unknown = ignored | [row in ([0], [1], [2]) for row in table.rows]
    return Labels(table.path, boxes, regions if regions.ndim == 3 else None, unknown, column)


def _mask_box(line: str) -> str:
    """`mX,Y,W,H,RUNS`: runs of background and target alternate, row by row, in a window of the frame."""
    left, top, width, _, *runs = map(int, line[1:].split(","))
    spans = np.cumsum(runs[: len(runs) // 2 * 2], dtype=int).reshape(-1, 2)
    spans = spans[spans[:, 0] < spans[:, 1]] - (0, 1)
    if width <= 0 or not len(spans):
        return "0,0,0,0"
    rows, columns = np.divmod(spans, width)
    low, high = (0, width - 1) if np.diff(rows).any() else (columns.min(), columns.max())
    return f"{left + low},{top + rows.min()},{high - low + 1},{np.ptp(rows) + 1}"


def _values(table: Table, columns: Columns) -> dict[str, np.ndarray]:
    width = max(max(columns.values()) + 1, *map(len, table.rows))
    values = np.full((len(table.rows), width), np.nan)
    for index, row in enumerate(table.rows):
        if len(row) == width:
            values[index] = row
        elif not _is_code(row):
            raise table.error(index, f"expected {width} numbers ({', '.join(columns)}), got {len(row)}")
    column = {name: values[:, index] for name, index in columns.items()}
    for name in ("frame", "id", "score"):
        if name in column and np.isnan(column[name]).all():  # It holds text, such as a file's name.
            del column[name]
    if "id" in column and ("frame" not in column or _numbers_rows(column["id"], column["frame"])):
        del column["id"]
    # Without a header or ids, only their steady rise shows that the first numbers count frames.
    if "frame" in column and "id" not in column and not is_understood(table.header):
        for gap in np.flatnonzero(abs(np.diff(column["frame"]) - 1) > 0):
            cause = f"expected frame {column['frame'][gap] + 1:g} ({', '.join(columns)}); or add a header"
            raise table.error(int(gap) + 1, cause)
    return column


def _numbers_rows(ids: np.ndarray, frames: np.ndarray) -> bool:
    """An id that is new in every frame names the label, and not the target."""
    return len(ids) > 1 and len(np.unique(ids)) == len(np.unique(frames)) == len(ids)


def _boxes(column: dict[str, np.ndarray]) -> np.ndarray:
    def extent(start: str, size: str, end: str, centre: str) -> tuple[np.ndarray, np.ndarray]:
        if centre in column:
            return column[centre] - column[size] / 2, column[size]
        return column[start], column[size] if size in column else column[end] - column[start]

    (x, w), (y, h) = extent("x", "w", "right", "cx"), extent("y", "h", "bottom", "cy")
    return np.stack([x, y, w, h], axis=1)


def _polygons(table: Table) -> np.ndarray:
    count = max(map(len, table.rows)) // 2
    polygons = np.full((len(table.rows), max(count, 4), 2), np.nan)
    for index, row in enumerate(table.rows):
        if _is_code(row):
            continue
        if len(row) % 2 or len(row) == 2:
            raise table.error(index, f"{len(row)} numbers are neither a box nor a polygon; add a header")
        points = corners(np.array(row)) if len(row) == 4 else np.reshape(row, (-1, 2))
        polygons[index] = points[-1]  # Repeating a corner pads a polygon without changing it.
        polygons[index, : len(points)] = points
    return polygons


def _is_code(row: list[float]) -> bool:
    """Whether a row stands for no region: NaN, or one of VOT's codes."""
    return row in ([0], [1], [2]) or bool(np.isnan(row).all())
