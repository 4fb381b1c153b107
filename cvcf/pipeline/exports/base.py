"""What the formats share."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from cvcf.boxes import Box
from cvcf.pipeline.rows import Row
from cvcf.video import Picture, Source
from cvcf.video.folders import IMAGE_SUFFIXES
from cvcf.video.writing import VIDEO_CODECS, check_writable, replacing

STDOUT = Path("-")


class Export(Protocol):
    """It touches no file before `write`, and is closed only after one."""

    def write(self, picture: Picture, rows: list[Row]) -> None:
        """Take the next picture with its rows."""

    def close(self) -> None:
        """Finish the output."""


class Document(ABC):
    """A file that is written at the end, whole."""

    def __init__(self, path: Path, source: Source) -> None:
        check_text_output(path)
        self._path, self._source = path, source

    @abstractmethod
    def _text(self) -> str: ...

    def close(self) -> None:
        """Write the file."""
        if self._path == STDOUT:
            print(self._text(), file=sys.stdout, flush=True)
            return
        with replacing(self._path) as draft:
            draft.write_text(self._text() + "\n", encoding="utf-8")


def check_text_output(path: Path) -> None:
    """Raise unless rows may be written to this path."""
    # This also keeps the images of a folder safe.
    if path.resolve().suffix.lower() in IMAGE_SUFFIXES.union(VIDEO_CODECS):
        raise ValueError(f"cannot write rows to {path}: it is named like a video or an image")
    if path != STDOUT:
        check_writable(path)


def labels(picture: Picture, rows: list[Row]) -> Iterator[tuple[Row, Box]]:
    """The rows that are fit to train on, with their boxes clipped to the picture."""
    width, height = picture.size
    for row in rows:
        x, y, w, h = row.box
        left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
        if row.found and min(right - left, bottom - top) >= 0.01:
            yield row, (left, top, right - left, bottom - top)


def frame_stem(index: int) -> str:
    """A frame's file name, without a suffix."""
    return f"frame_{index:06}"
