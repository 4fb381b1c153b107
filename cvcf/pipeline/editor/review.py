"""The window on a source that can be entered anywhere."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator

from cvcf.boxes import Box
from cvcf.pipeline.editor.controls import Controls
from cvcf.pipeline.editor.panel import HERE, LOST, RANGE, timeline_share
from cvcf.pipeline.rendering.overlay import TRAIL_FRAMES, Trails
from cvcf.pipeline.rows import Estimate, Row, centre_of
from cvcf.pipeline.targets.keyframes import Track
from cvcf.pipeline.targets.passes import Follower
from cvcf.video import Picture, Source
from cvcf.video.drawing import Colour, colour_of
from cvcf.video.window import Gesture
lazy from cvcf.multi.tracker import MultiTracker

_KEYS = "Left, Right: step   Up, Down: a second   Click the bar: seek   I, O: start, end here"
_RECENT_FRAMES = 16
_CATCH_UP_REFRESH = 0.1  # Seconds.


class _Preview:
    """A target from one keyframe on, tracked as far as the user has looked."""

    def __init__(self, trackers: MultiTracker, start: int, box: Box) -> None:
        self._follower, self._box, self.start = Follower[None](trackers), box, start
        self.estimates: list[Estimate] = []
        self.lost: list[list[int]] = []

    @property
    def next(self) -> int:
        return self.start + len(self.estimates)

    def at(self, picture: Picture) -> Estimate | None:
        index = picture.index
        if index == self.next == self.start:
            self._follower.place(None, picture, self._box)
            self.estimates.append(Estimate(self._box))
        elif index == self.next:
            self.estimates.append(self._follower.step(picture)[None])
            if not self.estimates[-1].found:
                self.lost.append([index if self.estimates[-2].found else self.lost.pop()[0], index])
        return self.estimates[index - self.start] if index < self.next else None


class Review:
    """Lets the user settle the keyframes and the range. It tracks forward only, to show how they do."""

    def __init__(
        self,
        controls: Controls,
        source: Source,
        trackers: Callable[[], MultiTracker],
        frames: tuple[int, int | None],
    ) -> None:
        self._controls, self._source, self._trackers = controls, source, trackers
        self._length = source.length()
        self.first, self.last = frames[0], self._length - 1
        if frames[1] is not None:
            self.last = min(self.last, frames[1])
        self.furthest = -1
        """The last frame that was tracked to, or -1."""
        self._previews: dict[tuple[int, int, Box], _Preview] = {}
        self._recent: deque[Picture] = deque(maxlen=_RECENT_FRAMES)
        self._reader: Generator[Picture] | None = None

    def run(self, show: bool) -> bool:
        """True if the user went to the end, or, without `show`, pressed Enter."""
        try:
            return self._run(show)
        finally:
            self._controls.window.close()
            if self._reader:
                self._reader.close()

    def known(self) -> dict[int, list[Estimate]]:
        """What was tracked from each target's last keyframe on."""
        return {track.id: preview.estimates for track, preview in self._governing(self._length)}

    def _run(self, show: bool) -> bool:
        controls, goal, refreshed = self._controls, self.first, 0.0
        while True:
            # The trackers must see every frame on the way to the one that was sought.
            index = min([goal, *(preview.next for _, preview in self._governing(goal))])
            picture = self._picture(index)
            rows = self._rows(picture)
            if index < goal and time.monotonic() - refreshed < _CATCH_UP_REFRESH:
                continue
            controls.show(picture, rows, self._trails(index), self._marks(index), _KEYS)
            refreshed, plays = time.monotonic(), controls.state != "paused" and index == goal
            seconds = self._picture(index + 1).time - picture.time if plays and index < self.last else 0
            for event in controls.handle(picture, rows, seconds):
                goal = self._sought(event, picture, goal)
            if controls.state == "stopped":
                return False
            if controls.state == "finishing" and (not show or index >= self.last):
                return True
            if controls.state != "paused" and index == goal:
                goal += index < self.last
                controls.state = controls.state if index < self.last else "paused"

    def _sought(self, event: str | Gesture, picture: Picture, goal: int) -> int:
        second = max(1, round(1 / self._source.interval))
        steps = {
            "left": -1,
            ",": -1,
            "right": 1,
            ".": 1,
            "down": -second,
            "[": -second,
            "up": second,
            "]": second,
        }
        match event:
            case Gesture(end=(x, _)):
                goal = round(timeline_share(x, picture.size[0]) * (self._length - 1))
            case "home" | "end":
                goal = self.first if event == "home" else self.last
            case "i":
                self.first, self.last = picture.index, max(self.last, picture.index)
            case "o":
                self.first, self.last = min(self.first, picture.index), picture.index
            case str() if event in steps:
                goal += steps[event]
            case _:
                return goal
        self._controls.state = "paused"
        return min(max(goal, 0), self._length - 1)

    def _governing(self, index: int) -> Iterator[tuple[Track, _Preview]]:
        """Each target that is followed at a frame, with the preview from its latest keyframe."""
        for track in self._controls.tracks.values():
            start = max((frame for frame in track.keys if frame <= index), default=-1)
            if box := track.keys.get(start):
                if (key := (track.id, start, box)) not in self._previews:
                    self._previews[key] = _Preview(self._trackers(), start, box)
                yield track, self._previews[key]

    def _rows(self, picture: Picture) -> list[Row]:
        rows = []
        for track, preview in self._governing(picture.index):
            if estimate := preview.at(picture):
                rows.append(track.row(picture, estimate))
                self.furthest = max(self.furthest, picture.index if picture.index > preview.start else -1)
        return rows

    def _trails(self, index: int) -> Trails:
        trails = Trails()
        for track, preview in self._governing(index):
            end = index - preview.start + 1
            if points := [
                centre_of(e.box) for e in preview.estimates[max(end - TRAIL_FRAMES, 0) : end] if e.found
            ]:
                trails[track.id] = deque(points)
        return trails

    def _marks(self, index: int) -> Iterator[tuple[float, float, Colour]]:
        spans = [(self.first, self.last, RANGE)]
        for track in self._controls.tracks.values():
            frames = sorted(track.keys)
            for start, stop in zip(frames, [*frames[1:], self._length], strict=True):
                preview = (box := track.keys[start]) and self._previews.get((track.id, start, box))
                spans += [(a, min(b, stop), LOST) for a, b in (preview.lost if preview else ()) if a < stop]
                spans.append((start, start, colour_of(track.id)))
        last = max(self._length - 1, 1)
        return ((a / last, b / last, colour) for a, b, colour in [*spans, (index, index, HERE)])

    def _picture(self, index: int) -> Picture:
        recent = self._recent
        if not (self._reader and recent and recent[0].index <= index <= recent[-1].index + _RECENT_FRAMES):
            if self._reader:
                self._reader.close()
            # After one step back more are likely, and each would decode from a keyframe.
            steps_back = bool(recent) and index == recent[0].index - 1
            self._reader = self._source.between(
                max(index - steps_back * (_RECENT_FRAMES - 1), 0), self._length - 1
            )
            recent.clear()
        while not recent or recent[-1].index < index:
            recent.append(next(self._reader))
        return recent[index - recent[0].index]
