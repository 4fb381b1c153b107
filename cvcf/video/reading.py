"""Open any source of frames."""

import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from cvcf.video.folders import PATTERN
from cvcf.video.sources.base import Source
from cvcf.video.sources.files import FileSource
from cvcf.video.sources.stills import ImageSource, StackSource
from cvcf.video.sources.streams import STDIN, URL, CameraSource, StreamSource
from cvcf.video.tiff import TIFF_SUFFIXES

type Address = Path | str | int

DEFAULT_TIMEOUT = 10.0


def open_source(address: Address, *, fps: float | None = None, timeout: float = DEFAULT_TIMEOUT) -> Source:
    """A video file, TIFF stack, folder, `%06d.png` pattern, camera number, URL, or "-" for stdin.

    `fps` replaces the source's timing. A stream that sends nothing for `timeout` seconds is an error.
    """
    if fps is not None and not 0.01 <= fps <= 1000:
        raise ValueError(f"--fps must lie between 0.01 and 1000, got {fps}")
    if not 0 < timeout <= 86400:
        raise ValueError(f"--timeout must be above 0 and at most 86400 seconds, got {timeout}")
    if isinstance(address, str):
        address = parse_source(address)
    if isinstance(address, int):
        return CameraSource(address, fps, timeout)
    if isinstance(address, str) or address.is_fifo():
        return StreamSource(address, fps, timeout)
    if address.is_char_device():
        return CameraSource(str(address), fps, timeout)
    if address.is_dir() or (PATTERN.search(address.name) and not address.exists()):
        return ImageSource(address, fps)
    return (StackSource if address.suffix.lower() in TIFF_SUFFIXES else FileSource)(address, fps)


def parse_source(text: str) -> Address:
    """A URL or "-" stays text. A number is a camera, unless a file or folder has that name."""
    if text == STDIN or URL.match(text.strip()):
        return text.strip()
    return int(text) if re.fullmatch(r"\d{1,4}", text) and not Path(text).exists() else Path(text)


def read_frames(source: Address) -> Generator[np.ndarray]:
    """Yield the frames of anything that `open_source` takes, upright, one at a time.

    They are 8-bit BGR, except that 16-bit and float images keep their values; see `to_bgr`. Yields at
    least one frame or raises. A truncated or damaged source raises ValueError after its last good frame;
    a missing one raises OSError.
    """
    with closing(open_source(source).pictures()) as pictures:
        for picture in pictures:
            yield picture.image


def count_frames(source: Address) -> int | None:
    """The number of frames without decoding them, or None if unknown. For a video it is the header's word."""
    return open_source(source).count


def frame_rate(source: Address) -> float | None:
    """The mean frames per second, or None if the source does not say."""
    return open_source(source).rate
