"""ALOV300++: an `.ann` file labels every few frames of an image folder that has its name."""

import glob
from pathlib import Path

import numpy as np

from cvcf.evaluation.datasets.sources import find_source, frame_count
from cvcf.evaluation.formats.tables import read_table
from cvcf.evaluation.regions import corners, is_box, upright_boxes
from cvcf.evaluation.sequence import Sequence, origin_of

_MAX_FRAME = 10_000_000


def counterpart(path: Path, name: str) -> Path | None:
    """The file or folder `name` beside `path`, or at the same place in a neighbouring tree."""
    name, category = glob.escape(name), glob.escape(path.parent.name)
    for pattern in (name, f"../*/{name}", f"../../*/{category}/{name}"):
        for found in sorted(path.parent.glob(pattern)):
            return found.resolve()
    return None


def read_alov(name: str, path: Path) -> Sequence:
    """The sequence runs from the first labelled frame to the last."""
    table, outlines = read_table(path), {}
    for index, (number, *values) in enumerate(table.rows):
        if not (number.is_integer() and 1 <= number <= _MAX_FRAME) or int(number) - 1 in outlines:
            raise table.error(index, f"{number:g} is not a new frame number from 1 to {_MAX_FRAME}")
        if len(values) % 2 or len(values) < 4:
            raise table.error(index, f"expected a frame number and corners, got {len(values) + 1} numbers")
        points = np.reshape(values, (-1, 2)) - origin_of("alov")
        if len(points) == 2:
            points = corners(np.concatenate([points.min(axis=0), np.ptp(points, axis=0)]))
        outlines[int(number) - 1] = points
    first, last = min(outlines), max(outlines)
    folder = path.parent if path.parent.name == path.stem else counterpart(path, path.stem)
    source = find_source(folder) if folder else counterpart(path, f"{path.stem}.mp4")
    if source is not None and (frames := frame_count(source, last + 1)) <= last:
        raise ValueError(f"{source} has {frames} frames but labels up to frame {last + 1}")
    polygons = np.full((last - first + 1, max(map(len, outlines.values())), 2), np.nan)
    for frame, points in outlines.items():
        polygons[frame - first] = points[-1]
        polygons[frame - first, : len(points)] = points
    boxes = upright_boxes(polygons)
    polygons[~is_box(boxes)] = np.nan
    return Sequence(name, "alov", boxes, polygons, source, first, reaches_end=False, unknown=~is_box(boxes))
