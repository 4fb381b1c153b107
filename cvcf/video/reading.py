"""Stream the frames of a video file, an image folder or a camera."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from cvcf.video.containers import is_truncated
from cvcf.video.folders import frame_files
from cvcf.video.images import read_image
from cvcf.video.tiff import TIFF_SUFFIXES, Stack

_TEXT_CODEC = int.from_bytes(b"ansi", "little")  # FFmpeg plays a .txt file as a scrolling terminal.
_READS_PAST_FAILURE = 300


def read_frames(source: Path | int) -> Generator[np.ndarray]:
    """Yield the frames of a video file, a TIFF stack, an image folder or a camera index, one at a time.

    They are 8-bit BGR, except that 16-bit and float images keep their values; see `to_bgr`.
    Yields at least one frame or raises. A truncated or damaged source raises ValueError after its last
    good frame; a missing one raises OSError.
    """
    if isinstance(source, int):
        yield from _camera_frames(source)
    elif source.is_dir():
        yield from map(read_image, frame_files(source))
    elif source.suffix.lower() in TIFF_SUFFIXES:
        yield from Stack(source).frames()
    else:
        yield from _video_frames(source)


def count_frames(source: Path | int) -> int | None:
    """The number of frames without decoding them, or None if unknown. For a video it is the header's word."""
    if isinstance(source, int):
        return None
    if source.is_dir():
        return len(frame_files(source))
    if source.suffix.lower() in TIFF_SUFFIXES:
        return len(Stack(source))
    with _open_video(source) as capture:
        count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
    return count if count > 0 else None


def frame_rate(source: Path | int) -> float | None:
    """Frames per second, or None if the source does not say."""
    if isinstance(source, Path) and source.is_dir():
        return None
    if isinstance(source, Path) and source.suffix.lower() in TIFF_SUFFIXES:
        return Stack(source).rate
    with _open_camera(source) if isinstance(source, int) else _open_video(source) as capture:
        rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if rate > 0 else None


def _camera_frames(index: int) -> Iterator[np.ndarray]:
    with _open_camera(index) as capture:
        while (frame := capture.read()[1]) is not None:
            yield frame
    raise OSError(f"camera {index} stopped sending frames")


def _video_frames(path: Path) -> Iterator[np.ndarray]:
    count = 0
    with _open_video(path) as capture:
        while (frame := capture.read()[1]) is not None:
            count += 1
            yield frame
        if is_truncated(path):
            raise ValueError(f"{path} is truncated: it breaks off after {count} frames")
        # A failed read looks the same at a bad packet as at the end, but only the end is final.
        if any(capture.grab() for _ in range(_READS_PAST_FAILURE)):
            raise ValueError(f"{path} is damaged after {count} frames")
    if count == 0:
        raise ValueError(f"{path} has no frame that this OpenCV can decode")


@contextmanager
def _open_camera(index: int) -> Iterator[cv2.VideoCapture]:
    capture = cv2.VideoCapture(index)
    try:
        if not capture.isOpened():
            raise OSError(f"cannot open camera {index}")
        yield capture
    finally:
        capture.release()


@contextmanager
def _open_video(path: Path) -> Iterator[cv2.VideoCapture]:
    path.open("rb").close()  # The system says why a file cannot be read; OpenCV does not.
    capture = cv2.VideoCapture(str(path.absolute()))  # FFmpeg takes a relative "a:b.mp4" for a URL.
    try:
        if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
            cause = "is truncated" if is_truncated(path) else "is not a video, or is damaged"
            raise ValueError(f"{path} {cause}")
        yield capture
    finally:
        capture.release()
