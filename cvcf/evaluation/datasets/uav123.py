"""UAV123: labels in `anno/SET/`, frames in `data_seq/SET/`, and several sequences cut from one video."""

import re
from itertools import count, product, takewhile
from pathlib import Path

from cvcf.evaluation.datasets.otb import read_attribute_flags
from cvcf.evaluation.datasets.sources import frame_count
from cvcf.evaluation.formats.labels import read_labels
from cvcf.evaluation.formats.tables import read_lines, read_table
from cvcf.evaluation.sequence import Sequence, count_mismatch, origin_of

_ATTRIBUTES = [
    "scale variation",
    "aspect ratio change",
    "low resolution",
    "fast motion",
    "full occlusion",
    "partial occlusion",
    "out of view",
    "background clutter",
    "illumination variation",
    "viewpoint change",
    "camera motion",
    "similar object",
]
_RANGE = r"'name'\s*,\s*'{}'.*?'startFrame'\s*,\s*(\d+)\s*,\s*'endFrame'\s*,\s*(\d+)"


def read_uav123(name: str, path: Path) -> Sequence:
    """From one label file in `anno/SET/`."""
    boxes = read_labels(path, origin_of("uav123")).boxes
    source = _frames_folder(path)
    return Sequence(
        name,
        "uav123",
        boxes,
        source=source,
        first_frame=_first_frame(path, source, len(boxes)) if source else 0,
        attributes=read_attribute_flags(path.parent / "att" / path.name, _ATTRIBUTES),
    )


def video_name(sequence_name: str) -> str:
    """The video that a sequence is cut from: `car1` for `car1_2`."""
    return re.sub(r"_\d+$", "", sequence_name)


def _frames_folder(path: Path) -> Path | None:
    # The long-term set, UAV20L, has no frames of its own.
    for subset, video in product((path.parent.name, "UAV123"), (path.stem, video_name(path.stem))):
        if (folder := path.parents[2] / "data_seq" / subset / video).is_dir():
            return folder
    return None


def _first_frame(path: Path, source: Path, labels: int) -> int:
    frames = frame_count(source, labels)
    if frames == labels:
        return 0
    config = path.parents[2] / "configSeqs.m"
    for line in read_lines(config) if config.exists() else ():
        for first, last in re.findall(_RANGE.format(re.escape(path.stem)), line):
            if int(last) - int(first) + 1 == labels and int(last) <= frames:
                return int(first) - 1
    # Parts that use up the whole video can only lie end to end.
    parts = list(takewhile(Path.exists, (path.with_stem(f"{source.name}_{part}") for part in count(1))))
    lengths = [len(read_table(part).rows) for part in parts]
    if path in parts and sum(lengths) == frames:
        return sum(lengths[: parts.index(path)])
    raise ValueError(
        f"{count_mismatch(source, frames, labels)}, and {config} gives {path.stem} no such range"
    )
