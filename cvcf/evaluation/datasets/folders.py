"""The layouts with a `groundtruth.txt`: VOT, GOT-10k and LaSOT."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cvcf.evaluation.datasets.sources import check_count, files_in, find_source, frame_count, size_of
from cvcf.evaluation.datasets.videos import read_labelled
from cvcf.evaluation.formats.labels import read_labels
from cvcf.evaluation.formats.tables import read_lines, read_values
from cvcf.evaluation.sequence import Layout, Sequence, origin_of

_LASOT_ABSENCE = ("full_occlusion.txt", "out_of_view.txt", "absent.txt")


def read_groundtruth_folder(name: str, path: Path) -> Sequence:
    """One target of a folder, whose other files tell the benchmark."""
    files = files_in(path.parent)
    if "absence.label" in files or path.parent.name.startswith("GOT-10k_"):
        return _read_got10k(name, path, files)
    if any(marker in files for marker in _LASOT_ABSENCE):
        absence = [files[marker] for marker in _LASOT_ABSENCE if marker in files]
        return _read_with_absence(name, "lasot", path, {file: read_values(file) != 0 for file in absence})
    return _read_vot(name, path, files)


def _read_got10k(name: str, path: Path, files: dict[str, Path]) -> Sequence:
    source = find_source(path.parent)
    boxes = read_labels(path, origin_of("got10k")).boxes
    if len(boxes) == 1 and source is not None:  # The test split gives only the first box.
        boxes = np.concatenate([boxes, np.full((frame_count(source, 1) - 1, 4), np.nan)])
        return Sequence(name, "got10k", boxes, source=source, unknown=np.arange(len(boxes)) > 0)
    absence = {}
    if cover := files.get("cover.label"):  # The benchmark's own scoring reads only this one.
        absence[cover] = read_values(cover) == 0
    elif absent := files.get("absence.label"):
        absence[absent] = read_values(absent) != 0
    return _read_with_absence(name, "got10k", path, absence)


def _read_with_absence(name: str, layout: Layout, path: Path, absence: dict[Path, np.ndarray]) -> Sequence:
    source = find_source(path.parent)
    boxes = read_labels(path, origin_of(layout), size_of(source)).boxes
    check_count(source, len(boxes))
    absent = np.zeros(len(boxes), bool)
    for file, flags in absence.items():
        if len(flags) != len(boxes):
            raise ValueError(f"{file} has {len(flags)} flags for {len(boxes)} labels")
        absent[1:] |= flags[1:]  # Every run starts on the first frame, whatever its flag.
    boxes[absent] = np.nan
    return Sequence(name, layout, boxes, source=source, unknown=np.isnan(boxes[:, 0]) & ~absent)


def _read_vot(name: str, path: Path, files: dict[str, Path]) -> Sequence:
    source = _declared_source(files.get("sequence")) or find_source(path.parent)
    sequence = read_labelled(name, path, source, layout="vot", may_end_early="sequence" in files)
    count = len(sequence)
    tags = {
        file.stem: _per_frame(file, count) != 0
        for file in files.values()
        if file.suffix in (".tag", ".label")
    }
    practical = _per_frame(files["practical.value"], count) if "practical.value" in files else None
    return replace(sequence, tags=tags, practical=practical)


def _declared_source(metadata: Path | None) -> Path | None:
    """The folder of the colour channel or, in a thermal or depth set, of the one that it has."""
    pairs = (line.partition("=") for line in (read_lines(metadata) if metadata else ()))
    patterns = {key.strip(): pattern.strip() for key, _, pattern in pairs}
    for channel in ("color", "ir", "depth"):
        if metadata and (pattern := patterns.get(f"channels.{channel}")):
            folder = (metadata.parent / pattern).parent
            return folder if folder.is_dir() and folder != metadata.parent else None
    return None


def _per_frame(path: Path, count: int) -> np.ndarray:
    """VOT's files may stop after their last value that is not 0."""
    values = read_values(path) if any(map(str.strip, read_lines(path))) else np.zeros(0)
    if values[count:].any():
        raise ValueError(f"{path} has {len(values)} values for {count} labels")
    return np.pad(values[:count], (0, max(count - len(values), 0)))
