"""A video or image folder beside a label file: the user's own, MOT's, VisDrone's and NfS's."""

import re
from pathlib import Path

import numpy as np

from cvcf.evaluation.datasets.sources import frame_count, size_of
from cvcf.evaluation.formats.labels import Labels, parse_labels, read_label_table
from cvcf.evaluation.formats.tables import read_lines, read_table
from cvcf.evaluation.regions import is_box
from cvcf.evaluation.sequence import Layout, Sequence, count_mismatch, origin_of

_NFS_ROW = re.compile(r'([-\d.]+\s+){9}"?[^\W\d]')
_NFS_RATIO = 8  # 240 frames a second to 30.


def targets_in(path: Path) -> list[int]:
    """The ids in a label file. Empty if it has none, or a fault, which reading the sequence will name."""
    try:
        return parse_labels(read_label_table(path), 0, lambda: (1, 1)).targets
    except ValueError, OSError:
        return []


def read_labelled(
    name: str,
    path: Path,
    source: Path | None,
    target: int | None = None,
    layout: Layout = "video",
    may_end_early: bool = False,
) -> Sequence:
    """A file without frame numbers labels every frame; a numbered one may label a part.

    With `may_end_early`, a file may stop at its only region, as in VOTS's test sets.
    """
    everything = parse_labels(read_label_table(path), origin_of(layout), size_of(source))
    labels = everything.of_target(target).by_frame()
    count = len(labels.boxes)
    first, frames = 0, frame_count(source, count) if source else count
    if source and frames > count and may_end_early and is_box(labels.boxes).sum() == 1:
        boxes = np.concatenate([labels.boxes, np.full((frames - count, 4), np.nan)])
        return Sequence(name, layout, boxes, source=source, unknown=~is_box(boxes))
    if source and frames != count:
        if "frame" not in labels.columns or frames < count:
            raise count_mismatch(source, frames, count)
        first = int(labels.columns["frame"][0]) - _first_number(everything, frames)
        if first + count > frames:
            raise ValueError(f"{source} has {frames} frames but labels for {first + count}")
    is_whole = frames == count
    return Sequence(
        name, layout, labels.boxes, labels.polygons, source, first, 0, is_whole, unknown=labels.unknown
    )


def _first_number(labels: Labels, frames: int) -> int:
    """What a file calls the source's first frame."""
    numbers = labels.columns["frame"]
    if np.nanmin(numbers) == 0 or {"id", "found", "score"} <= labels.columns.keys():  # `cvcf track`
        return 0
    if np.nanmax(numbers) >= frames or "counted" in labels.columns:  # MOT
        return 1
    raise ValueError(
        f"{labels.path} labels frames {np.nanmin(numbers):g} to {np.nanmax(numbers):g} of {frames}, which "
        "could count from 0 or from 1; add a row of NaN for the first or the last frame"
    )


def is_nfs(path: Path) -> bool:
    """Whether a file has NfS's rows: an id, two corners, a frame, three flags and a class."""
    try:
        return any(map(_NFS_ROW.match, read_lines(path)[:10]))
    except ValueError:
        return False


def read_nfs(name: str, path: Path, source: Path) -> Sequence:
    """The labels beside the 30 fps frames may be the 240 fps ones, and either may be one row off."""
    table = read_table(path, translate=lambda line: " ".join(line.split()[1:5]))
    for index, row in enumerate(table.rows):
        if len(row) != 4:
            raise table.error(index, "expected an id and x1 y1 x2 y2")
    boxes = np.array(table.rows)
    boxes[:, 2:] -= boxes[:, :2]
    boxes[~is_box(boxes)] = np.nan
    frames = frame_count(source, len(boxes))
    if abs(len(boxes) / frames - _NFS_RATIO) < 1:
        boxes = boxes[::_NFS_RATIO]
    if abs(len(boxes) - frames) > 1:
        raise count_mismatch(source, frames, len(table.rows))
    return Sequence(name, "nfs", boxes[:frames], source=source, reaches_end=False)
