"""Find a sequence's frames and hold them against its labels."""

from functools import partial
from pathlib import Path

from cvcf.evaluation.formats.labels import FrameSize
from cvcf.evaluation.sequence import count_mismatch, frame_size
from cvcf.video import count_frames, image_files, read_frames
from cvcf.video.tiff import TIFF_SUFFIXES

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"})
FRAME_FOLDERS = ("img", "color", "img1", "imgs", "images", "frames")


def files_in(folder: Path) -> dict[str, Path]:
    """What a folder holds, by lower-case name, without hidden files."""
    return {path.name.casefold(): path for path in sorted(folder.iterdir()) if not path.name.startswith(".")}


def is_video(path: Path) -> bool:
    """Whether a file holds many frames: a video, or a TIFF stack."""
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return path.suffix.lower() in VIDEO_SUFFIXES
    try:
        return count_frames(path) != 1
    except ValueError:  # Reading it will name the fault.
        return True


def videos_in(files: dict[str, Path]) -> list[Path]:
    """The videos and TIFF stacks among a folder's files. Of a long row of single TIFFs, few are opened."""
    tiffs = [path for path in files.values() if path.suffix.lower() in TIFF_SUFFIXES]
    stacks = list(filter(is_video, tiffs)) if any(map(is_video, tiffs[:2] + tiffs[-1:])) else []
    return [path for path in files.values() if path.suffix.lower() in VIDEO_SUFFIXES] + stacks


def size_of(source: Path | None) -> FrameSize:
    """The frame size, for a label file that needs it."""
    return partial(frame_size, source) if source else None


def find_source(folder: Path) -> Path | None:
    """The image folder or video of a sequence's folder, or None if it has neither."""
    files = files_in(folder)
    for name in FRAME_FOLDERS:
        if name in files and files[name].is_dir():
            return files[name]
    videos = videos_in(files)
    if len({*image_files(folder)} - {*videos}) > len(videos):  # One image beside a video is its thumbnail.
        return folder
    if len(videos) > 1:
        videos = [video for video in videos if video.stem in ("video", folder.name)]
        if len(videos) != 1:
            raise ValueError(f"{folder} holds several videos; name the labelled one `video`")
    return videos[0] if videos else None


def frame_count(source: Path, expected: int) -> int:
    """A video is decoded only if its header does not give the expected count."""
    count = count_frames(source)
    if count is not None and (count == expected or source.is_dir()):
        return count
    return sum(1 for _ in read_frames(source))


def check_count(source: Path | None, labels: int) -> None:
    """Raise unless the source has one frame for each label."""
    if source is not None and (frames := frame_count(source, labels)) != labels:
        raise count_mismatch(source, frames, labels)
