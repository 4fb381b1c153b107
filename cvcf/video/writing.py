"""Write a video file."""

import math
import os
from pathlib import Path
from types import TracebackType
from typing import Self

import cv2
import numpy as np

from cvcf.video.containers import is_truncated
from cvcf.video.reading import count_frames

# Encoders that every OpenCV wheel has; H.264 is not among them.
VIDEO_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
_LARGEST_TIME_BASE = 65535  # Of MPEG-4.


def check_writable(path: Path) -> None:
    """Raise OSError if a file cannot be written at `path`. Changes nothing."""
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: permission denied")


class VideoWriter:
    """A context manager that encodes BGR frames, resized to the size of the first.

    The frames go to a file beside `path`, which takes its place on leaving, also after an exception. So
    a file already at `path` stays if no frame was written or if writing failed.
    """

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in VIDEO_CODECS:
            raise ValueError(f"cannot write {path}: a video's name must end in {', '.join(VIDEO_CODECS)}")
        check_writable(path)
        self._path = path
        self._partial = path.resolve().with_name(f"cvcf-partial-{os.getpid()}-{id(self):x}{path.suffix}")
        # OpenCV makes the time base from the rate's decimal digits.
        self._rate = round(rate, min(3, int(math.log10(_LARGEST_TIME_BASE / rate))))
        self._encoder = cv2.VideoWriter()
        self._size = (0, 0)
        self._count = 0

    def open(self, frame: np.ndarray) -> None:
        """Start the encoder for frames like this one. Comes before `write`."""
        self._size = (frame.shape[1], frame.shape[0])
        codec = VIDEO_CODECS[self._path.suffix.lower()]
        if not self._encoder.open(str(self._partial), cv2.VideoWriter.fourcc(*codec), self._rate, self._size):
            raise OSError(
                f"cannot write {self._path}: its folder is not writable, "
                f"or OpenCV cannot encode {frame.shape[1]}x{frame.shape[0]} frames as {codec}"
            )

    def write(self, frame: np.ndarray) -> None:
        self._encoder.write(frame if frame.shape[1::-1] == self._size else cv2.resize(frame, self._size))
        self._count += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        try:
            self._encoder.release()
            if self._count:
                self._check_complete()
                self._partial.replace(self._path.resolve())
        finally:
            self._partial.unlink(missing_ok=True)

    def _check_complete(self) -> None:
        """OpenCV raises nothing when a write fails."""
        try:
            # Some containers leave the last frame out of their duration.
            complete = (count_frames(self._partial) or 0) >= self._count - 1 and not is_truncated(
                self._partial
            )
        except ValueError:
            complete = False
        if not complete:
            raise OSError(f"cannot write {self._path}: frames were lost; is the disk full?")
