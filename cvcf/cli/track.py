"""`cvcf track`."""

import re
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cvcf.assignments import parse_settings
from cvcf.boxes import Box
from cvcf.cli.options import SettingsOption, TrackerOption
from cvcf.cli.progress import frame_progress
from cvcf.pipeline.rendering.blur import DEFAULT_DOUBT
from cvcf.video.reading import DEFAULT_TIMEOUT
lazy from cvcf.pipeline import Keyframe, Summary, track_video


def _option(help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def track(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A video, a TIFF stack, a folder of images, a pattern such as %06d.png, a camera's number, "
            "an RTSP or HTTP URL, or - for stdin.",
        ),
    ],
    box: Annotated[
        list[str] | None,
        _option(
            "A target's box in pixels from 0, at the start or at a frame or time. Boxes with one name are "
            "keyframes of one target. Leave out to drag them.",
            metavar="[NAME=]X,Y,W,H[@WHEN]",
        ),
    ] = None,
    boxes: Annotated[Path | None, _option("A CSV file of keyframes, such as an edited result.")] = None,
    detections: Annotated[
        Path | None,
        _option("A MOTChallenge file of a detector's boxes, which start, correct and retire targets."),
    ] = None,
    start_score: Annotated[
        float | None, _option("The detector's score that starts a target. Default: 0.5.")
    ] = None,
    min_overlap: Annotated[
        float | None, _option("The overlap from which a detection matches. Default: 0.3.")
    ] = None,
    patience: Annotated[
        int | None, _option("The frames that a target outlives its last detection. Default: 30.")
    ] = None,
    start: Annotated[str, _option("The first frame (120) or time (4.5s, 1:05).", metavar="WHEN")] = "0",
    end: Annotated[str | None, _option("The last frame or time.", metavar="WHEN")] = None,
    direction: Annotated[
        Literal["forward", "backward", "both"] | None,
        _option("Which way to go on from the outermost keyframes. Default: both, or forward on a stream."),
    ] = None,
    tracker: TrackerOption = "fast",
    settings: SettingsOption = None,
    output: Annotated[Path, _option("Where the rows go. Default: stdout.", "--output", "-o")] = Path("-"),
    format: Annotated[
        str | None,
        _option(
            "csv, jsonl, mot, cvat, coco or yolo. Default: by --output's suffix, or csv.", metavar="NAME"
        ),
    ] = None,
    plot: Annotated[Path | None, _option("An image of the paths and of position against time.")] = None,
    render: Annotated[Path | None, _option("A video to write, with the boxes drawn in.")] = None,
    blur: Annotated[
        bool, _option("Render the targets blurred, and the whole frame while one is in doubt.", "--blur")
    ] = False,
    doubt: Annotated[
        float, _option(f"The score under which --blur hides the whole frame. Default: {DEFAULT_DOUBT}.")
    ] = DEFAULT_DOUBT,
    follow: Annotated[str | None, _option("Render a crop that follows the target.", metavar="WxH")] = None,
    trail: Annotated[bool, _option("Draw each target's recent path.", "--trail")] = False,
    show: Annotated[bool, _option("Watch, pause, seek and correct in a window.", "--show")] = False,
    fps: Annotated[float | None, _option("A frame rate to use in place of the source's timing.")] = None,
    timeout: Annotated[
        float, _option(f"Seconds to wait for a stream's next frame. Default: {DEFAULT_TIMEOUT:g}.")
    ] = DEFAULT_TIMEOUT,
) -> None:
    """Follow targets through a video, images, a camera or a stream.

    Writes CSV with the columns frame,target,x,y,w,h,found,score,time,angle,keyframe,name.
    """
    _unwind_on_signals()
    summary = Summary()
    try:
        # A bar would be torn up by rows on the same terminal.
        with frame_progress(hidden=output == Path("-") and sys.stdout.isatty()) as advance:
            track_video(
                source,
                [parse_keyframe(text) for text in box or ()],
                boxes_file=boxes,
                detections=detections,
                start_score=start_score,
                min_overlap=min_overlap,
                patience=patience,
                start=start,
                end=end,
                direction=direction,
                tracker=tracker,
                settings=parse_settings(settings),
                output=output,
                format=format,
                plot=plot,
                render=render,
                blur=blur,
                doubt=doubt,
                follow=None if follow is None else parse_size(follow),
                trail=trail,
                show=show,
                fps=fps,
                timeout=timeout,
                on_frame=lambda picture, rows: None,  # An endless stream's rows would fill the memory.
                on_progress=advance,
                summary=summary,
            )
        lost = f"rows with a lost target: {summary.lost_rows}"
        _say(f"Tracked {summary.frames} frames in {summary.seconds:.2f} s; {lost}.")
    finally:
        _warn(summary)


def parse_keyframe(text: str) -> Keyframe:
    """[NAME=]X,Y,W,H[@WHEN]. A number for NAME is a target's number, and `gone` stands for no box."""
    name, _, rest = (part.strip() for part in text.rpartition("="))
    numbers, has_moment, moment = rest.partition("@")
    box = None if numbers.strip().lower() == "gone" else parse_box(numbers)
    at = moment if has_moment else None
    return Keyframe(box, at, target=int(name)) if name.isdecimal() else Keyframe(box, at, name or None)


def parse_box(text: str) -> Box:
    """Four numbers, as typed or as pasted from Python or a ground-truth file."""
    numbers = text.strip().strip("()[]")
    separator = next((mark for mark in ";," if mark in numbers), None)
    try:
        x, y, w, h = map(float, numbers.split(separator))
    except ValueError:
        raise ValueError(f"--box takes four numbers x,y,w,h, got {text!r}") from None
    return x, y, w, h


def parse_size(text: str) -> tuple[int, int]:
    """WxH as two numbers."""
    if not (size := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)):
        raise ValueError(f"--follow takes a width and a height, such as 640x360, got {text!r}")
    return int(size[1]), int(size[2])


def _unwind_on_signals() -> None:
    """As for Ctrl-C, so that the outputs are finished. What nohup ignores stays ignored."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))


def _warn(summary: Summary) -> None:
    if summary.frames and summary.assumed_rate:
        _say(f"The source has no frame rate, so times assume {summary.assumed_rate:g} a second; see --fps.")
    if summary.dropped_frames:
        _say(f"Dropped {summary.dropped_frames} frames to keep up with the source.")
    if summary.blurred:
        _say("The whole frame is blurred where a target was lost or doubtful. A keyframe there can mend it:")
    for span in summary.blurred:
        _say(f"  frames {span.first} to {span.last} ({span.start:.2f} s to {span.end:.2f} s)")


def _say(message: str) -> None:
    with suppress(OSError):  # After a hang-up there is no terminal.
        print(message, file=sys.stderr)
