"""OTB, and TLP, which names its files the same way."""

import re
from pathlib import Path

import numpy as np

from cvcf.evaluation.datasets import otb_facts
from cvcf.evaluation.datasets.sources import check_count, find_source, frame_count
from cvcf.evaluation.formats.labels import column_names, parse_labels, read_label_table, read_labels
from cvcf.evaluation.formats.tables import read_lines, read_values
from cvcf.evaluation.sequence import Sequence, count_mismatch, origin_of


def read_otb_or_tlp(name: str, path: Path) -> Sequence:
    """From `groundtruth_rect.txt` or, in a folder with two targets, `groundtruth_rect.1.txt`."""
    table, folder = read_label_table(path), path.parent
    source = find_source(folder)
    if "lost" in (column_names(table) or ()):
        check_count(source, len(table.rows))
        return Sequence(name, "tlp", *parse_labels(table, origin_of("tlp")), source=source)
    attributes = otb_facts.attributes_of(folder.name)
    if (listed := folder / "attrs.txt").exists():
        codes = re.findall(r"\w+", " ".join(read_lines(listed)).upper())
        attributes = tuple(otb_facts.ATTRIBUTES.get(code, code) for code in codes)
    return _sequence(name, folder.name, parse_labels(table, origin_of("otb")).boxes, source, attributes)


def read_otb_labels(name: str, path: Path, flags: Path) -> Sequence:
    """From a folder of label files without frames, as the MATLAB toolkit ships."""
    attributes = read_attribute_flags(flags, list(otb_facts.ATTRIBUTES.values()))
    return _sequence(name, path.stem, read_labels(path, origin_of("otb")).boxes, None, attributes)


def read_attribute_flags(path: Path, names: list[str]) -> tuple[str, ...]:
    """The names whose flag is set in a file of 0s and 1s; none if there is no file."""
    if not path.exists():
        return ()
    flags = read_values(path)
    if len(flags) != len(names):
        raise ValueError(f"{path} has {len(flags)} flags for {len(names)} attributes")
    return tuple(name for name, flag in zip(names, flags, strict=True) if flag)


def _sequence(
    name: str, video_name: str, boxes: np.ndarray, source: Path | None, attributes: tuple[str, ...]
) -> Sequence:
    key = video_name.casefold()
    span = otb_facts.LABELLED_FRAMES.get(key, range(0))
    has_span = len(span) == len(boxes)
    first_frame = 0
    if source is not None and (frames := frame_count(source, len(boxes))) != len(boxes):
        if not has_span or frames < span.stop:
            raise count_mismatch(source, frames, len(boxes))
        first_frame = span.start
    skipped = otb_facts.SKIPPED_LABELS.get(key, 0) if has_span else 0
    return Sequence(
        name,
        "otb",
        boxes[skipped:],
        source=source,
        first_frame=first_frame + skipped,
        skipped_labels=skipped,
        reaches_end=not has_span,
        attributes=attributes,
    )
