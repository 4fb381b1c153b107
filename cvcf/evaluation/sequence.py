"""One annotated target: its labels, and the way to its frames."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from cvcf.evaluation.regions import is_box
from cvcf.video import image_files, read_frames, read_image

type Layout = Literal["otb", "vot", "alov", "uav123", "tlp", "got10k", "lasot", "nfs", "video"]

_ONE_BASED = ("otb", "alov", "uav123", "lasot")
_UNBOUNDED = (1 << 16, 1 << 16)


def origin_of(layout: Layout) -> int:
    """The coordinate of the top left pixel in a benchmark's files."""
    return int(layout in _ONE_BASED)


@dataclass(frozen=True, eq=False)
class Sequence:
    """One annotated target. Coordinates are 0-based whatever the files use. Arrays have one row a frame."""

    name: str
    """Unique in its dataset: the path below the dataset's folder, such as `otb/Jogging.1`."""
    layout: Layout
    """The benchmark whose file formats and scoring rules apply."""
    boxes: np.ndarray
    """(n, 4) as x, y, w, h; NaN where the target is absent or the frame has no label."""
    polygons: np.ndarray | None = None
    """(n, corners, 2) if the labels are polygons; `boxes` then holds upright boxes of equal area."""
    source: Path | None = None
    """A video file, a TIFF stack or a folder of images; None if the dataset holds only labels."""
    first_frame: int = 0
    """How many frames of the source come before this sequence."""
    skipped_labels: int = 0
    """How many rows of the label file come before it."""
    reaches_end: bool = True
    """Whether the source must end with this sequence's last frame."""
    attributes: tuple[str, ...] = ()
    """The benchmark's words for what makes the sequence hard, such as `fast motion`."""
    tags: dict[str, np.ndarray] = field(default_factory=dict)
    """Per-frame flags by name, such as `occlusion`."""
    practical: np.ndarray | None = None
    """VOT's per-frame threshold for a practical difference in overlap."""
    unknown: np.ndarray | None = None
    """The frames whose label is missing or void. In any other frame without a box the target is absent."""

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def short_name(self) -> str:
        """The name without its folders."""
        return self.name.rpartition("/")[2]

    @property
    def labelled(self) -> np.ndarray:
        """Which frames have a box."""
        return is_box(self.boxes)

    @property
    def absent(self) -> np.ndarray:
        """Which frames are known not to show the target."""
        return ~self.labelled if self.unknown is None else ~self.labelled & ~self.unknown[: len(self)]

    @property
    def regions(self) -> np.ndarray:
        """The labels as they were drawn: polygons if there are any, or else boxes."""
        return self.boxes if self.polygons is None else self.polygons

    @cached_property
    def image_paths(self) -> list[Path] | None:
        """One file a frame, or None if the frames are not image files."""
        if self.source is None or not self.source.is_dir():
            return None
        return image_files(self.source)[self.first_frame : self.first_frame + len(self)]

    @cached_property
    def frame_size(self) -> tuple[int, int]:
        """Width and height; without frames, a size that clips nothing on the right or below."""
        return _UNBOUNDED if self.source is None else frame_size(self.source)

    def frame(self, index: int) -> np.ndarray:
        """One frame. A video is decoded from its start: use `frames` to read many."""
        return next(self.frames(range(len(self))[index]))

    def frames(self, start: int = 0) -> Iterator[np.ndarray]:
        """The frames from `start` to the end, one at a time: 8-bit BGR, or deeper ones as stored."""
        if self.source is None:
            raise ValueError(f"{self.name} has labels but no frames, so it can be scored but not run")
        paths = self.image_paths
        if paths is None:
            yield from islice(self._video_frames(self.source), self.first_frame + start, None)
        elif len(paths) < len(self):
            raise count_mismatch(self.source, len(paths), len(self))
        else:
            yield from map(read_image, paths[start:])

    def _video_frames(self, video: Path) -> Iterator[np.ndarray]:
        # A header's frame count is an estimate, so the frames are counted again as they come.
        stream, end, count = read_frames(video), self.first_frame + len(self), 0
        for frame in islice(stream, end):
            count += 1
            yield frame
        if self.reaches_end:
            count += sum(1 for _ in stream)
        if count != end:
            raise count_mismatch(video, count - self.first_frame, len(self))


def frame_size(source: Path) -> tuple[int, int]:
    """The width and height of a source's first frame."""
    height, width = next(read_frames(source)).shape[:2]
    return width, height


def count_mismatch(source: Path, frames: int, labels: int) -> ValueError:
    """The error for a source and labels of different lengths."""
    return ValueError(f"{source} has {frames} frames but {labels} labels")
