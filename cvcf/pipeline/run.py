"""Choose how to follow the targets through a source, with or without the window."""

import math
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from cvcf.pipeline.editor.controls import Controls
from cvcf.pipeline.editor.live import Monitor
from cvcf.pipeline.editor.review import Review
from cvcf.pipeline.rows import Estimate, Row
from cvcf.pipeline.targets.keyframes import Moment, Track, describe
from cvcf.pipeline.targets.recorded import Direction, follow_recorded, frame_range, settle_keyframes
from cvcf.pipeline.targets.streamed import follow_streamed
from cvcf.video import Picture, Source
lazy from cvcf.multi.tracker import MultiTracker

type Frames = Generator[tuple[Picture, list[Row]]]
type Trackers = Callable[[], MultiTracker]
type Progress = Callable[[str, int | None], None]


@dataclass
class Run:
    source: Source
    tracks: dict[int, Track]
    start: Moment
    end: Moment | None
    direction: Direction | None
    trackers: Trackers
    hides: bool
    """Whether a target that is not yet followed would be a leak."""

    def frames(self, show: bool, trail: bool, on_progress: Progress) -> Frames:
        """Each picture of the range with its rows. `on_progress` hears of each frame of each stage."""
        trackers = self.trackers()  # A bad setting is refused before a window opens.
        follow = self._recorded if self.source.seekable else self._streamed
        had_rows = False
        with closing(follow(trackers, show, trail, on_progress)) as frames:
            for picture, rows in frames:
                had_rows |= bool(rows)
                yield picture, rows
        if not had_rows:
            raise ValueError(
                "no target is followed in these frames" if self.tracks else "no box was selected"
            )

    def _streamed(self, trackers: MultiTracker, show: bool, trail: bool, on_progress: Progress) -> Frames:
        if self.direction not in (None, "forward"):
            raise ValueError(f"{self.source.name} comes only once, so it cannot be tracked backward")
        controls = Controls(self.tracks, trail) if show or not self.tracks else None
        watch = Monitor(controls, self.source, show).watch if controls else None
        try:
            for frame in follow_streamed(trackers, self.source, self.tracks, (self.start, self.end), watch):
                if self.hides and not self.direction:
                    self._check_begun(frame[0])
                yield frame
                on_progress("Tracking", None)
        finally:
            if controls:
                controls.window.close()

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
        first, last = frames
        stop = self.source.count if last is None else min(last + 1, self.source.count or last + 1)
        on_pass_frame = partial(on_progress, "Between keyframes")
        direction, tracks = self.direction or "both", self.tracks.values()
        with closing(
            follow_recorded(trackers, self.source, tracks, frames, direction, known, on_pass_frame)
        ) as rows:
            for frame in rows:
                yield frame
                on_progress("Tracking", stop and stop - first)
