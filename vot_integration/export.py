"""Write clips in the toolkit's sequence layout."""

import shutil
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import cv2
import numpy as np
lazy from vot.utilities import read_properties

from cvcf.evaluation import Sequence
from cvcf.evaluation.formats.tables import read_values
from cvcf.evaluation.running.executors import usable_cores
from cvcf.evaluation.sequence import count_mismatch
from cvcf.video import frame_rate
from vot_integration.clips import Clip
from vot_integration.stacks import Stack

_LINKED_SUFFIXES = {".jpg": ".jpg", ".jpeg": ".jpg", ".png": ".png"}
_DEFAULT_RATE = 30
_ANCHOR_SPACING = 50
_MAX_ENCODERS = 8


def export_clips(clips: list[Clip], folder: Path, stack: Stack, on_frame: Callable[[], None]) -> None:
    """Write the clips of one sequence. JPEG and PNG files are linked; other frames become PNG."""
    sequence = clips[0].sequence
    suffixes = {_LINKED_SUFFIXES.get(path.suffix.lower()) for path in sequence.image_paths or ()}
    linked_suffix = suffixes.pop() if len(suffixes) == 1 else None
    pattern = f"color/%08d{linked_suffix or '.png'}"
    files = {}
    for clip in clips:
        (folder / clip.name / "color").mkdir(parents=True)
        _write_annotations(clip, folder / clip.name, pattern, stack)
        for number, index in enumerate(range(len(sequence))[clip.span], 1):
            files[index] = folder / clip.name / (pattern % number)
    if linked_suffix:
        _link_frames(sequence, files, on_frame)
    else:
        _encode_frames(sequence, files, on_frame)


def _link_frames(sequence: Sequence, files: dict[int, Path], on_frame: Callable[[], None]) -> None:
    images = sequence.image_paths or []
    if len(images) < len(sequence):
        raise count_mismatch(images[0].parent, len(images), len(sequence))
    for index, file in files.items():
        try:
            file.symlink_to(images[index].absolute())
        except OSError:  # Windows, or a file system without links.
            shutil.copyfile(images[index], file)
        on_frame()


def _encode_frames(sequence: Sequence, files: dict[int, Path], on_frame: Callable[[], None]) -> None:
    def write(file: Path, frame: np.ndarray) -> None:
        if frame.dtype not in (np.uint8, np.uint16):
            frame = _sixteen_bits(frame, *levels())
        file.write_bytes(cv2.imencode(".png", frame)[1].data)

    @cache
    def levels() -> tuple[float, float]:
        ranges = [
            (own.min(), own.max()) for frame in sequence.frames() if (own := frame[np.isfinite(frame)]).size
        ]
        return float(np.min(ranges or 0)), float(np.max(ranges or 0))

    encoders = min(usable_cores(), _MAX_ENCODERS)
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(encoders) as pool:
        for index, frame in enumerate(sequence.frames()):
            if index in files:
                pending.append(pool.submit(write, files[index], frame))
                on_frame()
            if len(pending) > 2 * encoders:
                pending.popleft().result()
    for future in pending:
        future.result()


def _sixteen_bits(frame: np.ndarray, black: float, white: float) -> np.ndarray:
    """PNG holds no float or signed values. One scale serves the whole sequence."""
    scaled = (frame.astype(float) - black) * (65535 / (white - black or 1))
    return np.nan_to_num(scaled).clip(0, 65535).round().astype(np.uint16)


def _write_annotations(clip: Clip, folder: Path, pattern: str, stack: Stack) -> None:
    def write(name: str, lines: Iterable[object]) -> None:
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    sequence, span = clip.sequence, clip.span
    labelled = sequence.labelled[span]
    rows = (",".join(f"{value:.4f}" for value in region.flat) for region in sequence.regions[span])
    gaps = np.where(sequence.absent[span] & stack.wants_empty_regions, "0,0,0,0", "0")
    write(
        "groundtruth_1.txt" if stack.filter_tags else "groundtruth.txt", np.where(labelled, list(rows), gaps)
    )
    for tag in stack.filter_tags:
        write(f"{tag}.tag", (labelled | sequence.absent[span]).astype(int))
        write("groundtruth__ignore.txt", ["0"] * len(labelled))  # An analysis with a filter fails without it.
    write("sequence", [f"name={clip.name}", f"fps={_rate(sequence)}", f"channels.color={pattern}"])
    write("anchor.value", _anchors(clip))
    for tag, flags in sequence.tags.items():
        write(f"{tag}.tag", flags[span].astype(int))
    if sequence.practical is not None:
        write("practical.value", sequence.practical[span])


def _anchors(clip: Clip) -> np.ndarray:
    """Where multistart runs begin: 1 runs forward and -1 backward, whichever way is longer."""
    labelled = clip.sequence.labelled[clip.span]
    if own := _vot_file(clip.sequence, "anchor.value"):
        values = np.pad(read_values(own), (0, len(clip.sequence)))[clip.span] * labelled
        if values.any():
            return np.sign(values).astype(int)
    known = np.flatnonzero(labelled)
    frames = np.append(known[::_ANCHOR_SPACING], known[-1])
    anchors = np.zeros(len(labelled), int)
    anchors[frames] = np.where(2 * frames < len(labelled), 1, -1)
    return anchors


def _rate(sequence: Sequence) -> int:
    """Realtime experiments send frames at this rate, which the toolkit reads only as an integer."""
    rate = frame_rate(sequence.source) if sequence.source else None
    if metadata := _vot_file(sequence, "sequence"):
        rate = float(read_properties(str(metadata)).get("fps") or 0) or rate
    return max(round(rate or _DEFAULT_RATE), 1)


def _vot_file(sequence: Sequence, name: str) -> Path | None:
    """A file of the sequence's own folder, if it came in VOT's layout."""
    if sequence.layout != "vot" or sequence.source is None:
        return None
    places = (sequence.source / name, sequence.source.parent / name)
    return next(filter(Path.is_file, places), None)
