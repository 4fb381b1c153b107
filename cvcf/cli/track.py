"""`cvcf track`."""

import re
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

import cvcf
from cvcf.assignments import parse_settings
from cvcf.boxes import Box
from cvcf.cli.options import SettingsOption, TrackerOption
from cvcf.cli.progress import frame_progress
from cvcf.video import count_frames
lazy from cvcf.pipeline.track import track_source


def track(
    source: Annotated[
        str,
        typer.Argument(metavar="SOURCE", help="A video file, a folder of images, or a camera's number."),
    ],
    box: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y,W,H",
            help="A target in the first frame, in pixels from 0. Repeat for more; leave out to drag them.",
        ),
    ] = None,
    tracker: TrackerOption = "fast",
    settings: SettingsOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The CSV file to write. Default: stdout.")
    ] = None,
    render: Annotated[Path | None, typer.Option(help="A video to write, with the boxes drawn in.")] = None,
    show: Annotated[bool, typer.Option("--show", help="Watch in a window; Esc or Q stops.")] = False,
    fps: Annotated[
        float | None,
        typer.Option(help="Frame rate of --render and --show. Default: the source's, or 30."),
    ] = None,
) -> None:
    """Follow targets through a video, an image folder or a camera.

    Writes CSV with the columns frame,target,x,y,w,h,found,score.
    """
    boxes = [parse_box(text) for text in box or ()]
    if fps is not None and not 0.01 <= fps <= 1000:
        raise ValueError(f"--fps must lie between 0.01 and 1000, got {fps}")
    if output == Path("-"):
        output = None
    frames_from = parse_source(source)
    total = count_frames(frames_from)
    targets = cvcf.MultiTracker(tracker, **parse_settings(settings))
    # Unwind as for Ctrl-C, so that the video is finished.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # A bar would be torn up by rows on the same terminal.
    with frame_progress(total, hidden=output is None and sys.stdout.isatty()) as advance:
        frames, lost, seconds = track_source(
            targets, frames_from, boxes, table=output, video=render, show=show, rate=fps, on_frame=advance
        )
    print(f"Tracked {frames} frames in {seconds:.2f} s; rows with a lost target: {lost}.", file=sys.stderr)


def parse_source(text: str) -> Path | int:
    """A number is a camera, unless a file or folder has that name."""
    if "://" in text:
        raise ValueError(f"{text} is a URL; SOURCE is a video file, a folder of images or a camera's number")
    return int(text) if re.fullmatch(r"\d{1,4}", text) and not Path(text).exists() else Path(text)


def parse_box(text: str) -> Box:
    """Four numbers, as typed or as pasted from Python or a ground-truth file."""
    numbers = text.strip().strip("()[]")
    separator = next((mark for mark in ";," if mark in numbers), None)
    try:
        x, y, w, h = map(float, numbers.split(separator))
    except ValueError:
        raise ValueError(f"--box takes four numbers x,y,w,h, got {text!r}") from None
    return x, y, w, h
