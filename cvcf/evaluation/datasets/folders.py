"""The layouts with a `groundtruth.txt` (VOT, GOT-10k, LaSOT), and a video beside a label file."""

from pathlib import Path

import numpy as np

from cvcf.evaluation.datasets.sources import check_count, files_in, find_source, frame_count
from cvcf.evaluation.formats.labels import read_labels
from cvcf.evaluation.formats.tables import read_lines, read_values
from cvcf.evaluation.sequence import Layout, Sequence, origin_of

_LASOT_ABSENCE = ("full_occlusion.txt", "out_of_view.txt", "absent.txt")


def read_groundtruth_folder(name: str, path: Path) -> Sequence:
    files = files_in(path.parent)
    if "absence.label" in files or path.parent.name.startswith("GOT-10k_"):
        return _read_got10k(name, path, files)
    if any(marker in files for marker in _LASOT_ABSENCE):
        absence = [files[marker] for marker in _LASOT_ABSENCE if marker in files]
        return _read_with_absence(name, "lasot", path, {file: read_values(file) != 0 for file in absence})
    return _read_vot(name, path, files)


def read_video(name: str, path: Path, video: Path) -> Sequence:
    labels = read_labels(path, origin_of("video"))
    check_count(video, len(labels.boxes))
    return Sequence(name, "video", *labels, source=video)


def _read_got10k(name: str, path: Path, files: dict[str, Path]) -> Sequence:
    source = find_source(path.parent)
    boxes = read_labels(path, origin_of("got10k")).boxes
    if len(boxes) == 1 and source is not None:  # The test split gives only the first box.
        hidden = np.full((frame_count(source, 1) - 1, 4), np.nan)
        return Sequence(name, "got10k", np.concatenate([boxes, hidden]), source=source)
    absence = {}
    if absent := files.get("absence.label"):
        absence[absent] = read_values(absent) != 0
    if cover := files.get("cover.label"):
        absence[cover] = read_values(cover) == 0
    return _read_with_absence(name, "got10k", path, absence)


def _read_with_absence(name: str, layout: Layout, path: Path, absence: dict[Path, np.ndarray]) -> Sequence:
    boxes = read_labels(path, origin_of(layout)).boxes
    source = find_source(path.parent)
    check_count(source, len(boxes))
    for file, absent in absence.items():
        if len(absent) != len(boxes):
            raise ValueError(f"{file} has {len(absent)} flags for {len(boxes)} labels")
        boxes[1:][absent[1:]] = np.nan  # Every run starts on the first frame, whatever its flag.
    return Sequence(name, layout, boxes, source=source)


def _read_vot(name: str, path: Path, files: dict[str, Path]) -> Sequence:
    labels = read_labels(path, origin_of("vot"))
    count = len(labels.boxes)
    source = _declared_source(files.get("sequence")) or find_source(path.parent)
    check_count(source, count)
    tags = {
        file.stem: _per_frame(file, count) != 0
        for file in files.values()
        if file.suffix in (".tag", ".label")
    }
    practical = _per_frame(files["practical.value"], count) if "practical.value" in files else None
    return Sequence(name, "vot", *labels, source=source, tags=tags, practical=practical)


def _declared_source(metadata: Path | None) -> Path | None:
    for line in read_lines(metadata) if metadata else ():
        key, _, pattern = line.partition("=")
        if metadata and key.strip() == "channels.color":
            folder = (metadata.parent / pattern.strip()).parent
            return folder if folder.is_dir() and folder != metadata.parent else None
    return None


def _per_frame(path: Path, count: int) -> np.ndarray:
    """VOT's files may stop after their last value that is not 0."""
    values = read_values(path) if any(map(str.strip, read_lines(path))) else np.zeros(0)
    if values[count:].any():
        raise ValueError(f"{path} has {len(values)} values for {count} labels")
    return np.pad(values[:count], (0, max(count - len(values), 0)))
