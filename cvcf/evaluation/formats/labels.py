"""Turn the rows of a label or trajectory file into boxes and polygons."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cvcf.evaluation.formats.tables import Table, read_table
from cvcf.evaluation.regions import corners, is_box, upright_boxes

_SYNONYMS = {
    "x": ("x", "left", "xmin", "x1", "x0"),
    "y": ("y", "top", "ymin", "y1", "y0"),
    "w": ("w", "width"),
    "h": ("h", "height"),
    "right": ("right", "xmax", "x2"),
    "bottom": ("bottom", "ymax", "y2"),
    "cx": ("cx", "xc", "xcenter", "centerx", "xcentre", "centrex"),
    "cy": ("cy", "yc", "ycenter", "centery", "ycentre", "centrey"),
    "lost": ("lost", "islost", "absent"),
    "found": ("found", "visible"),
    "frame": ("frame", "frameid"),
}
_COLUMNS = {word: column for column, words in _SYNONYMS.items() for word in words}
_NUMBERED_BOX = ("frame", "x", "y", "w", "h", "lost")


class Labels(NamedTuple):
    """0-based, with NaN where a row holds no region."""

    boxes: np.ndarray
    polygons: np.ndarray | None = None


def read_labels(path: Path, origin: int) -> Labels:
    return parse_labels(read_label_table(path), origin)


def read_label_table(path: Path) -> Table:
    return read_table(path, _unused_columns)


def parse_labels(table: Table, origin: int) -> Labels:
    """One region a row: `x,y,w,h`, `frame,x,y,w,h[,lost]`, a polygon, or the columns that a header names."""
    names = column_names(table)
    if names is None and any(len(row) > 4 for row in table.rows):
        polygons = _polygons(table) - origin
        boxes = upright_boxes(polygons)
        polygons[~is_box(boxes)] = np.nan
    else:
        polygons = None
        boxes = _boxes(table, names or ["x", "y", "w", "h"]) - (origin, origin, 0, 0)
    boxes[~is_box(boxes)] = np.nan
    return Labels(boxes, polygons)


def column_names(table: Table) -> list[str] | None:
    """What each column holds, or None for plain boxes and polygons."""
    names, width = _box_header(table.header), max(map(len, table.rows))
    if len(names) == width:
        return names
    if names and names != ["x", "y", "w", "h"]:
        raise table.error(0, f"the header has {len(names)} names but the rows have {width} numbers")
    return list(_NUMBERED_BOX[:width]) if width in (5, 6) else None


def _box_header(header: list[str]) -> list[str]:
    """The header in our words; empty unless it describes a box."""
    title_end = max((index + 1 for index, word in enumerate(header) if word.endswith(":")), default=0)
    names = [_COLUMNS.get(word.replace("_", "").replace("-", ""), word) for word in header[title_end:]]
    if names[-4:] == ["x", "y", "x", "y"]:  # x0, y0, x1, y1
        names[-2:] = ["right", "bottom"]
    is_box_header = any(set(names) >= axis for axis in ({"x", "w"}, {"x", "right"}, {"cx", "w"}))
    return names if is_box_header and "x3" not in names else []


def _unused_columns(header: list[str]) -> list[int]:
    return [index for index, name in enumerate(_box_header(header)) if name not in _SYNONYMS]


def _boxes(table: Table, names: list[str]) -> np.ndarray:
    values = np.full((len(table.rows), len(names)), np.nan)
    for index, row in enumerate(table.rows):
        if len(row) == len(names):
            values[index] = row
        elif not _is_code(row):
            raise table.error(index, f"expected {len(names)} numbers ({', '.join(names)}), got {len(row)}")
    column = dict(zip(names, values.T, strict=True))
    if "frame" in column and (gaps := np.flatnonzero(abs(np.diff(column["frame"]) - 1) > 0)).size:
        raise table.error(
            gaps[0] + 1, f"expected frame {column['frame'][gaps[0]] + 1:g} ({', '.join(names)})"
        )
    try:
        x, w = _extent(column, "x", "w", "right", "cx")
        y, h = _extent(column, "y", "h", "bottom", "cy")
    except KeyError as missing:
        raise ValueError(f"{table.path}: the header names no column {missing}") from None
    boxes = np.stack([x, y, w, h], axis=1)
    boxes[(column.get("lost", 0) != 0) | (column.get("found", 1) == 0)] = np.nan
    return boxes


def _extent(
    column: dict[str, np.ndarray], start: str, size: str, end: str, centre: str
) -> tuple[np.ndarray, np.ndarray]:
    if start not in column:
        return column[centre] - column[size] / 2, column[size]
    return column[start], column[size] if size in column else column[end] - column[start]


def _polygons(table: Table) -> np.ndarray:
    count = max(map(len, table.rows)) // 2
    polygons = np.full((len(table.rows), max(count, 4), 2), np.nan)
    for index, row in enumerate(table.rows):
        if _is_code(row):
            continue
        if len(row) % 2 or len(row) == 2:
            raise table.error(index, f"{len(row)} numbers are neither a box nor a polygon")
        points = corners(np.array(row)) if len(row) == 4 else np.reshape(row, (-1, 2))
        polygons[index] = points[-1]  # Repeating a corner pads a polygon without changing it.
        polygons[index, : len(points)] = points
    return polygons


def _is_code(row: list[float]) -> bool:
    """Whether a row stands for no region: NaN, or one of VOT's codes."""
    return row in ([0], [1], [2]) or bool(np.isnan(row).all())
