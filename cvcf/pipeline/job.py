"""One run, from a source and keyframes to every output."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, get_args

from cvcf.boxes import Box
from cvcf.pipeline.exports import export_to
from cvcf.pipeline.exports.plot import Plot
from cvcf.pipeline.outputs import check_apart, writing
from cvcf.pipeline.rendering.blur import DEFAULT_DOUBT, Blur
from cvcf.pipeline.rendering.follow import Follow
from cvcf.pipeline.rendering.renderer import Renderer
from cvcf.pipeline.rows import Row, Span
from cvcf.pipeline.run import Run
from cvcf.pipeline.targets.box_files import read_keyframes
from cvcf.pipeline.targets.keyframes import Keyframe, Moment, gather, parse_moment
from cvcf.pipeline.targets.recorded import Direction
from cvcf.settings import check_choice
from cvcf.video import Picture, open_source
from cvcf.video.reading import DEFAULT_TIMEOUT, Address
lazy from cvcf.multi.matching import Matching
lazy from cvcf.multi.tracker import MultiTracker
lazy from cvcf.pipeline.targets.detection_files import DetectionFile


@dataclass
class Summary:
    """What a run did. `blurred` has the spans in which the whole frame was blurred."""

    frames: int = 0
    lost_rows: int = 0
    dropped_frames: int = 0
    seconds: float = 0.0
    assumed_rate: float | None = None
    """The frame rate behind the times, if it is a guess."""
    blurred: list[Span] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list, repr=False)


def track_video(
    source: Address,
    boxes: Iterable[Keyframe | Box] = (),
    *,
    boxes_file: Path | str | None = None,
    detections: Path | str | None = None,
    start_score: float | None = None,
    min_overlap: float | None = None,
    patience: int | None = None,
    start: Moment | str = 0,
    end: Moment | str | None = None,
    direction: Direction | None = None,
    tracker: str = "fast",
    settings: Mapping[str, Any] = frozendict(),
    output: Path | str | None = None,
    format: str | None = None,
    plot: Path | str | None = None,
    render: Path | str | None = None,
    blur: bool = False,
    doubt: float = DEFAULT_DOUBT,
    follow: tuple[int, int] | None = None,
    trail: bool = False,
    show: bool = False,
    fps: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    on_frame: Callable[[Picture, list[Row]], None] | None = None,
    on_progress: Callable[[str, int | None], None] = lambda stage, total: None,
    summary: Summary | None = None,
) -> Summary:
    """Do what `cvcf track` does; the keywords are its options. `output="-"` is stdout.

    With no boxes or detections the user drags boxes. Each frame's rows go to `on_frame`, or else into the
    summary. Pass a `summary` of your own to have it filled in even if the run ends with an exception.
    Files already there are untouched until the first row; after that, whatever ends the run, the results
    so far are kept.
    """
    summary = summary or Summary()
    if (blur or follow) and not render:
        raise ValueError("--blur and --follow change what --render writes; name a video with --render")
    if direction is not None:
        check_choice("--direction", direction, get_args(Direction.__value__))
    given = {"start_score": start_score, "min_overlap": min_overlap, "patience": patience}
    rules: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if rules and not detections:
        raise ValueError("--start-score, --min-overlap and --patience need --detections")
    trackers = partial(MultiTracker, tracker, matching=Matching(**rules), **settings)
    detected = DetectionFile(Path(detections)) if detections else None
    first, last = parse_moment(start), None if end is None else parse_moment(end)
    box_path, output, plot, render = (
        Path(path) if path else None for path in (boxes_file, output, plot, render)
    )
    tracks = gather([read_keyframes(box_path) if box_path else [], map(_as_keyframe, boxes)], first)
    hider, crop = Blur(doubt) if blur else None, Follow(follow) if follow else None
    summary.blurred = hider.spans if hider else []

    with closing(open_source(source, fps=fps, timeout=timeout)) as video:
        check_apart(
            [*video.files, *filter(None, [box_path, detected.path if detected else None])],
            (output, plot, render),
        )
        exports = [export_to(output, format, video)] if output else []
        exports += [Plot(plot, backdrop=not blur)] if plot else []
        renderer = Renderer(render, video, hider, crop, trail) if render else None
        run = Run(video, tracks, first, last, direction, trackers, blur, detected)
        began = time.perf_counter()
        try:
            with writing(renderer, exports) as write, closing(run.frames(show, trail, on_progress)) as frames:
                for picture, rows in frames:
                    write((picture, rows))
                    summary.frames += 1
                    summary.lost_rows += sum(row.lost for row in rows)
                    if on_frame:
                        on_frame(picture, rows)
                    else:
                        summary.rows += rows
        finally:
            summary.seconds, summary.dropped_frames = time.perf_counter() - began, video.dropped
            summary.assumed_rate = 1 / video.interval if video.seekable and not (fps or video.rate) else None
    return summary


def _as_keyframe(given: Keyframe | Box) -> Keyframe:
    keyframe = given if isinstance(given, Keyframe) else Keyframe(given)
    if keyframe.box is None:
        return keyframe
    try:
        x, y, w, h = map(float, keyframe.box)
    except TypeError, ValueError:
        raise ValueError(f"boxes is a list of (x, y, w, h) or of Keyframe, but holds {given!r}") from None
    return keyframe._replace(box=(x, y, w, h))
