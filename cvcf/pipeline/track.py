"""Decode, track and encode side by side."""

import itertools
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cvcf import MultiTracker, Target
from cvcf.boxes import Box, pixel_box
from cvcf.pipeline.outputs import CSV_HEADER, check_outputs, csv_rows, draw_targets
from cvcf.pipeline.stages import read_ahead, write_behind
from cvcf.video import frame_rate, read_frames, to_bgr
from cvcf.video.window import Window, missing_display
from cvcf.video.writing import VideoWriter

DEFAULT_RATE = 30.0
_QUEUED_FRAMES = 8  # On each side of the tracker; 400 MB in all at 4K.


class Summary(NamedTuple):
    frames: int
    lost_rows: int
    seconds: float


def track_source(
    tracker: MultiTracker,
    source: Path | int,
    boxes: Sequence[Box],
    *,
    table: Path | None = None,
    video: Path | None = None,
    show: bool = False,
    rate: float | None = None,
    on_frame: Callable[[], None] = lambda: None,
) -> Summary:
    """Follow `boxes` from the first frame of `source` to its end, or until the user quits the window.

    With no boxes the user drags them. Rows go to `table`, or to stdout, as each frame is tracked, and
    annotated frames to `video`. Files already there are untouched until tracking has started; after
    that, whatever ends the run, the results so far are kept.
    """
    check_outputs(source, table, video)
    live = isinstance(source, int)
    rate = rate or ((show or video) and frame_rate(source)) or DEFAULT_RATE
    with ExitStack() as stack:
        writer = stack.enter_context(VideoWriter(video, rate)) if video else None
        frames: Iterator[np.ndarray] = stack.enter_context(closing(read_frames(source)))
        first = next(frames)
        if (show or not boxes) and (cause := missing_display()):
            raise OSError(f"cannot open a window: {cause}; give --box x,y,w,h and leave out --show")
        window = stack.enter_context(Window())
        if not boxes:
            first, boxes = _choose_targets(window, first, frames if live else None)
        if not show:
            window.close()
        began, lost_rows = time.perf_counter(), 0
        targets = {tracker.add(first, box): _as_given(box, first) for box in boxes}

        # Queued frames would put a camera's results behind the present.
        if not live:
            frames = stack.enter_context(read_ahead(frames, _QUEUED_FRAMES))
        encode = None
        if writer:
            writer.open(first)
            encode = stack.enter_context(write_behind(writer.write, _QUEUED_FRAMES))
        rows = stack.enter_context(table.open("w", encoding="ascii")) if table else sys.stdout
        rows.write(CSV_HEADER)
        for index, frame in enumerate(itertools.chain([first], frames)):
            if index:
                targets = tracker.update(frame)
            print(csv_rows(index, targets), end="", file=rows, flush=True)
            lost_rows += sum(not target.found for target in targets.values())
            on_frame()
            if encode or show:
                frame = to_bgr(frame)
                draw_targets(frame, targets)
            if encode:
                encode(frame)
            if show and not window.play(frame, 0 if live else 1 / rate):
                break
    return Summary(index + 1, lost_rows, time.perf_counter() - began)


def _choose_targets(
    window: Window, first: np.ndarray, live_frames: Iterator[np.ndarray] | None
) -> tuple[np.ndarray, Sequence[Box]]:
    frame = first if live_frames is None else window.choose_frame(live_frames)
    if frame is None or not (boxes := window.choose_boxes(to_bgr(frame))):
        raise ValueError("no box was selected")
    return frame, boxes


def _as_given(box: Box, frame: np.ndarray) -> Target:
    return Target(found=True, box=pixel_box(box, (frame.shape[1], frame.shape[0])), score=1.0, guess=box)
