"""Choose how to follow the targets through a source, with or without the window."""

import math
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

from cvcf.pipeline.editor.controls import Controls
from cvcf.pipeline.editor.live import Monitor
from cvcf.pipeline.editor.review import Review
from cvcf.pipeline.rows import Estimate, Row
from cvcf.pipeline.targets.keyframes import Moment, Track, describe
from cvcf.pipeline.targets.passes import prefetched
from cvcf.pipeline.targets.recorded import Direction, follow_recorded, frame_range, settle_keyframes
from cvcf.pipeline.targets.streamed import follow_streamed
from cvcf.video import Picture, Source
lazy from cvcf.multi.tracker import MultiTracker
lazy from cvcf.pipeline.targets.detection_files import DetectionFile

type Frames = Generator[tuple[Picture, list[Row]]]
type _Detected = DetectionFile | None  # Spelt out in the dataclass, it would be imported by every run.
type Trackers = Callable[[], MultiTracker]
type Progress = Callable[[str, int | None], None]


@dataclass
class Run:
    """One source with its targets and range."""

    source: Source
    tracks: dict[int, Track]
    start: Moment
    end: Moment | None
    direction: Direction | None
    trackers: Trackers
    hides: bool
    """Whether a target that is not yet followed would be a leak."""
    detections: _Detected = None

    def frames(self, show: bool, trail: bool, on_progress: Progress) -> Frames:
        """Each picture of the range with its rows. `on_progress` hears of each frame of each stage."""
        trackers = self.trackers()  # A bad setting is refused before a window opens.
        follow = self._recorded if self.source.seekable and not self.detections else self._streamed
        had_rows = False
        with closing(follow(trackers, show, trail, on_progress)) as frames:
            for picture, rows in frames:
                had_rows |= bool(rows)
                yield picture, rows
        if not had_rows:
            raise ValueError(
                "no target is followed in these frames"
                if self.tracks or self.detections
                else "no box was selected"
            )

    def _streamed(self, trackers: MultiTracker, show: bool, trail: bool, on_progress: Progress) -> Frames:
        if self.direction not in (None, "forward"):
            cause = "--detections are followed forward" if self.detections else "it comes only once"
            raise ValueError(f"{self.source.name} cannot be tracked backward: {cause}")
        if self.detections:
            self._check_detections(self.detections, trackers.matching.start_score)
        controls = Controls(self.tracks, trail) if show or not (self.tracks or self.detections) else None
        if controls and self.detections:
            controls.state = "finishing"  # Targets will come, so it does not wait for a box.
        watch = Monitor(controls, self.source, show).watch if controls else None
        with ExitStack() as stack:
            if controls:
                stack.callback(controls.window.close)
            pictures, total = self._onward(stack)
            moments = (self.start, self.end)
            for frame in follow_streamed(
                trackers, self.source, pictures, self.tracks, moments, watch, self.detections
            ):
                if self.hides and not self.direction:
                    self._check_begun(frame[0])
                yield frame
                on_progress("Tracking", total)

    def _onward(self, stack: ExitStack) -> tuple[Iterable[Picture], int | None]:
        """The pictures from the first that is needed, and the number in the range if that is known."""
        if not self.source.seekable:
            return stack.enter_context(closing(self.source.pictures())), None
        first, last = frame_range(self.source, self.start, self.end)
        settle_keyframes(self.source, self.tracks.values())
        begin = min([first, *(min(track.keys) for track in self.tracks.values())])
        read = stack.enter_context(closing(self.source.pictures(begin)))
        return stack.enter_context(prefetched(read)), self._total(first, last)

    def _total(self, first: int, last: int | None) -> int | None:
        stop = self.source.count if last is None else min(last + 1, self.source.count or last + 1)
        return stop and stop - first

    def _check_detections(self, detections: DetectionFile, start_score: float) -> None:
        if self.hides and not self.direction:
            raise ValueError(
                "with --detections, --blur leaves an object visible until it is detected and after it is "
                "retired; accept that with --direction forward"
            )
        if not self.tracks and detections.best_score < start_score:
            raise ValueError(
                f"the best score in {detections.path} is {detections.best_score:g}, so none starts a target; "
                f"lower --start-score from {start_score:g}"
            )
        if self.source.seekable and self.end is None and detections.last >= (length := self.source.length()):
            raise ValueError(
                f"{detections.path} goes on to frame {detections.last + 1}, but {self.source.name} has "
                f"{length} frames; if they do belong together, give --end {length - 1}"
            )

    def _check_begun(self, picture: Picture) -> None:
        for track in self.tracks.values():
            if min(track.keys, default=math.inf) > picture.index:
                raise ValueError(
                    f"{self.source.name} cannot be tracked backward, so target {track.id} would show before "
                    f"{describe(track.moments[0])}; begin there with --start, "
                    "or accept it with --direction forward"
                )

    def _recorded(self, trackers: MultiTracker, show: bool, trail: bool, on_progress: Progress) -> Frames:
        source = self.source
        frames = frame_range(source, self.start, self.end)
        settle_keyframes(source, self.tracks.values())
        if self.tracks and not show:
            yield from self._follow(trackers, frames, {}, on_progress)
            return
        review, finished = Review(Controls(self.tracks, trail), source, self.trackers, frames), False
        try:
            finished = review.run(show)
        finally:  # Whatever ends the window, what was watched is written.
            last = review.last if finished else min(review.furthest, review.last)
            if self.tracks and last >= review.first:
                yield from self._follow(trackers, (review.first, last), review.known(), on_progress)
        if last < review.first:
            raise ValueError("the window was closed before anything was tracked")
        if finished and last == source.length() - 1:
            list(source.pictures(last))  # A damaged source says so only when it is read to its end.

    def _follow(
        self,
        trackers: MultiTracker,
        frames: tuple[int, int | None],
        known: Mapping[int, list[Estimate]],
        on_progress: Progress,
    ) -> Frames:
        on_pass_frame = partial(on_progress, "Between keyframes")
        direction, tracks = self.direction or "both", self.tracks.values()
        with closing(
            follow_recorded(trackers, self.source, tracks, frames, direction, known, on_pass_frame)
        ) as rows:
            for frame in rows:
                yield frame
                on_progress("Tracking", self._total(*frames))
