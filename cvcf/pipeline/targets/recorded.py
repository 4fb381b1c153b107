"""Follow targets through a source that can be read again and entered anywhere."""

from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from contextlib import closing
from itertools import islice, pairwise
from typing import Literal

from cvcf.boxes import checked_box
from cvcf.pipeline.rows import Estimate, Row
from cvcf.pipeline.targets.combining import combine
from cvcf.pipeline.targets.keyframes import Moment, Track, describe
from cvcf.pipeline.targets.passes import Follower, Pass, prefetched, run_passes
from cvcf.video import Picture, Source
from cvcf.video.sources.base import TIME_SLACK
lazy from cvcf.multi.tracker import MultiTracker

type Direction = Literal["forward", "backward", "both"]


def frame_range(source: Source, start: Moment, end: Moment | None) -> tuple[int, int | None]:
    """The first and last frame. The last may lie beyond the source's, which is not looked for."""
    first = start if isinstance(start, int) else source.index_at(start.total_seconds())
    if first:
        _check_inside(source, first, f"--start, {describe(start)},")
    if end is None:
        return first, None
    last = end if isinstance(end, int) else source.index_at(end.total_seconds() + 2 * TIME_SLACK) - 1
    if last < first:
        raise ValueError(f"no frame lies from --start, {describe(start)}, to --end, {describe(end)}")
    return first, last


def settle_keyframes(source: Source, tracks: Collection[Track]) -> None:
    """Find the frames of the timed keyframes, and refuse those that miss the video."""
    for track in tracks:
        track.settle(lambda moment: source.index_at(moment.total_seconds()))
        if frame := max(track.keys):
            _check_inside(source, frame, f"a keyframe of target {track.id}")
    # A box on frame 0 is checked by its tracker, before any row.
    if later := [box for track in tracks for frame, box in track.keys.items() if box and frame]:
        size = source.picture(0).size
        for box in later:
            checked_box(box, size)


def _check_inside(source: Source, frame: int, what: str) -> None:
    if frame >= source.length():
        raise ValueError(
            f"{what} lies beyond the last frame of {source.name}, which is {source.length() - 1}"
        )


class Route:
    """One target's way from frame `first` to `last`, as far as it is worked out before the rows begin.

    What follows the last keyframe is left to be tracked as the rows go out, unless it is `known`.
    """

    def __init__(
        self, track: Track, first: int, last: int | None, direction: Direction, known: list[Estimate]
    ) -> None:
        self.track = track
        self.estimates: dict[int, Estimate] = {}
        self.angles = dict.fromkeys(track.keys, 0.0)
        self._known = known
        self._legs: list[tuple[int, int, Pass | None, Pass | None]] = []
        frames, keys = sorted(track.keys), track.keys
        head, self._tail = frames[0], frames[-1]
        box = keys[head]
        self._lead_in = Pass(head, first, box) if box and first < head and direction != "forward" else None
        for a, b in pairwise(frames):
            onward, back = keys[a], keys[b]
            needed = b - a > 1 and first < b and (last is None or a < last)
            forward = Pass(a, b, onward) if needed and onward else None
            self._legs.append((a, b, forward, Pass(b, a, back) if forward and back else None))
        goes_on = keys[self._tail] and direction != "backward" and (last is None or self._tail < last)
        self._goes_on = bool(goes_on)
        is_known = last is not None and self._tail + len(known) > last
        self.tracked_from = self._tail if goes_on and not is_known else None

    @property
    def passes(self) -> list[Pass]:
        """What must be run before `work_out`."""
        return [one for one in (self._lead_in, *(one for leg in self._legs for one in leg[2:])) if one]

    def work_out(self) -> None:
        """Once the passes have run."""
        if lead := self._lead_in:
            self.estimates.update(zip(range(lead.start, -1, -1), lead.estimates, strict=False))
        for a, b, forward, backward in self._legs:
            leg = forward.estimates if forward else []
            self._extend(a, combine(leg, backward.estimates[::-1]) if backward else leg)
            self.angles[b] = self.estimates[b].angle if leg else self.angles[a]
        if self._goes_on and self.tracked_from is None:
            self._extend(self._tail, self._known)

    def _extend(self, start: int, leg: list[Estimate]) -> None:
        for frame, estimate in enumerate(leg, start):
            self.estimates[frame] = estimate._replace(angle=estimate.angle + self.angles[start])


def follow_recorded(
    trackers: MultiTracker,
    source: Source,
    tracks: Iterable[Track],
    frames: tuple[int, int | None],
    direction: Direction,
    known: Mapping[int, list[Estimate]],
    on_pass_frame: Callable[[int], None],
) -> Generator[tuple[Picture, list[Row]]]:
    """Each picture of the range with its rows. `known` has estimates from targets' last keyframes on."""
    first, last = frames
    routes = [Route(track, first, last, direction, known.get(track.id, [])) for track in tracks]
    run_passes(trackers, source, [one for route in routes for one in route.passes], on_pass_frame)
    for route in routes:
        route.work_out()
    begin = min([first, *(route.tracked_from for route in routes if route.tracked_from is not None)])
    follower = Follower[Route](trackers)
    count = None if last is None else last - begin + 1
    with closing(source.pictures(begin)) as read, prefetched(islice(read, count)) as pictures:
        for picture in pictures:
            index, estimates, rows = picture.index, follower.step(picture), []
            for route in routes:
                if index == route.tracked_from:
                    follower.place(route, picture, route.track.keys[index], route.angles[index])
                if index in route.track.keys:
                    rows.append(route.track.keyframe_row(picture, route.angles[index]))
                elif estimate := estimates.get(route) or route.estimates.get(index):
                    rows.append(route.track.row(picture, estimate))
            if index >= first:
                yield picture, rows
