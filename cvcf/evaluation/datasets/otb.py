"""OTB, and the benchmarks that follow it: TLP and Temple Color 128."""

import re
from pathlib import Path

import numpy as np

from cvcf.evaluation.datasets import otb_facts
from cvcf.evaluation.datasets.sources import check_count, find_source, frame_count, size_of
from cvcf.evaluation.formats.columns import find_columns
from cvcf.evaluation.formats.labels import Labels, parse_labels, read_label_table, read_labels
from cvcf.evaluation.formats.tables import read_lines, read_values
from cvcf.evaluation.sequence import Sequence, count_mismatch, origin_of
from cvcf.video import image_files


def read_otb_or_tlp(name: str, path: Path) -> Sequence:
    """From `groundtruth_rect.txt` or, in a folder with two targets, `groundtruth_rect.1.txt`."""
    table, folder = read_label_table(path), path.parent
    source = find_source(folder)
    if "lost" in (find_columns(table) or ()):
        labels = parse_labels(table, origin_of("tlp")).by_frame()
        check_count(source, len(labels.boxes))
        return Sequence(name, "tlp", labels.boxes, source=source)
    listed = folder / "attrs.txt"
    attributes = _read_attributes(listed) if listed.exists() else otb_facts.attributes_of(folder.name)
    labels = parse_labels(table, origin_of("otb"), size_of(source)).of_target(None).by_frame()
    return _sequence(name, folder.name, labels, source, attributes)


def read_temple_color(name: str, path: Path, span: Path) -> Sequence:
    """From `NAME_gt.txt`. The file `span` has the numbers of the first and last labelled image."""
    source, numbers = find_source(path.parent), read_values(span)
    labels = read_labels(path, origin_of("otb"), size_of(source))
    boxes = labels.boxes
    if len(numbers) != 2 or numbers[1] - numbers[0] + 1 != len(boxes):
        raise ValueError(f"{span} does not give a first and last frame that span the {len(boxes)} labels")
    first = int(numbers[0]) - 1
    if source is not None:
        stems = [image.stem for image in image_files(source)] if source.is_dir() else []
        if stems and all(map(str.isdecimal, stems)):
            present = list(map(int, stems))
            first = int(np.searchsorted(present, numbers[0]))
            if present[first : first + len(boxes)] != list(range(int(numbers[0]), int(numbers[1]) + 1)):
                raise ValueError(f"{source} lacks some of the images {numbers[0]:g} to {numbers[1]:g}")
        elif first < 0 or frame_count(source, int(numbers[1])) < numbers[1]:
            raise ValueError(f"{source} lacks some of the frames {numbers[0]:g} to {numbers[1]:g}")
    listed = span.with_name(re.sub(r"(?i)frames(?=\.txt$)", "att", span.name))
    attributes = _read_attributes(listed) if listed.exists() else ()
    return Sequence(
        name,
        "otb",
        boxes,
        None,
        source,
        first,
        reaches_end=False,
        attributes=attributes,
        unknown=labels.lack_area,
    )


def _read_attributes(path: Path) -> tuple[str, ...]:
    codes = re.findall(r"\w+", " ".join(read_lines(path)).upper())
    return tuple(otb_facts.ATTRIBUTES.get(code, code) for code in codes)


def read_otb_labels(name: str, path: Path, flags: Path) -> Sequence:
    """From a folder of label files without frames, as the MATLAB toolkit ships."""
    attributes = read_attribute_flags(flags, list(otb_facts.ATTRIBUTES.values()))
    return _sequence(name, path.stem, read_labels(path, origin_of("otb")), None, attributes)


def read_attribute_flags(path: Path, names: list[str]) -> tuple[str, ...]:
    """The names whose flag is set in a file of 0s and 1s; none if there is no file."""
    if not path.exists():
        return ()
    flags = read_values(path)
    if len(flags) != len(names):
        raise ValueError(f"{path} has {len(flags)} flags for {len(names)} attributes")
    return tuple(name for name, flag in zip(names, flags, strict=True) if flag)


def _sequence(
    name: str, video_name: str, labels: Labels, source: Path | None, attributes: tuple[str, ...]
) -> Sequence:
    key, boxes = video_name.casefold(), labels.boxes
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
        unknown=labels.lack_area[skipped:],
    )
