"""Tell a video file that was cut off from a whole one.

The frame count cannot: OpenCV estimates it from the duration, so a whole file with a long audio track, an
edit list or a variable frame rate also ends early. The byte lengths that a container declares are exact.
"""

from pathlib import Path
from typing import BinaryIO

_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_MP4_VIDEO_BOXES = (b"moov", b"moof", b"mdat")
_EBML_HEADER = b"\x1a\x45\xdf\xa3"
_RIFF_UNKNOWN_LENGTH = 0xFFFFFFFF


def is_truncated(path: Path) -> bool:
    """Whether an MP4, MOV, AVI, MKV or WebM file is shorter than it declares. False for other formats."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(8)
        if start[4:] in _MP4_FIRST_BOXES:
            return _mp4_is_truncated(file, size)
        if start[:4] == b"RIFF":
            return _avi_is_truncated(file, size)
        return start[:4] == _EBML_HEADER and _matroska_is_truncated(file, size)


def _mp4_is_truncated(file: BinaryIO, size: int) -> bool:
    end, kind = 0, b""
    while end + 8 <= size:
        file.seek(end)
        length, kind = int.from_bytes(file.read(4)), file.read(4)
        if length == 1:
            length = int.from_bytes(file.read(8))
        if length < 8:  # Zero means "to the end of the file".
            return False
        end += length
    # Phones append data that is no box at all.
    return end > size and kind in _MP4_VIDEO_BOXES


def _avi_is_truncated(file: BinaryIO, size: int) -> bool:
    end = file.seek(0)
    while file.read(4) == b"RIFF":  # A long file is several chunks in a row.
        length = int.from_bytes(file.read(4), "little")
        if length == _RIFF_UNKNOWN_LENGTH:
            return False
        end = file.tell() + length
        file.seek(end + length % 2)
    return end > size


def _matroska_is_truncated(file: BinaryIO, size: int) -> bool:
    end = 0
    for _ in ("header", "segment"):
        file.seek(end + 4)
        first = file.read(1)
        width = 9 - int.from_bytes(first).bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(first + file.read(width - 1)) & unknown
        if length == unknown:  # A live recording.
            return False
        end = file.tell() + length
    return end > size
