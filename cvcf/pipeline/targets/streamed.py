"""Follow targets through a source that comes only once, or forward with a detector's boxes."""

from collections.abc import Callable, Generator, Iterable

import numpy as np

from cvcf.pipeline.rows import GONE, Row
from cvcf.pipeline.targets.keyframes import DEFAULT_NAME, Moment, Track, describe, passed, reached
from cvcf.pipeline.targets.passes import Follower
from cvcf.video import Picture, Source
lazy from cvcf.multi.matching import apart_from
lazy from cvcf.multi.tracker import MultiTracker
lazy from cvcf.pipeline.targets.detection_files import DetectionFile


def follow_streamed(
    trackers: MultiTracker,
    source: Source,
    pictures: Iterable[Picture],
    tracks: dict[int, Track],
    moments: tuple[Moment, Moment | None],
    watch: Callable[[Picture, list[Row]], bool] | None,
    detections: DetectionFile | None,
) -> Generator[tuple[Picture, list[Row]]]:
    """Each picture of the range with its rows. A keyframe starts its target afresh when its frame comes.

    `watch` sees each picture first, may add keyframes for it to `tracks`, and says whether to go on.
    A target that `detections` start joins `tracks`, with a keyframe there and another where it is retired.
    """
    start, end = moments

    def adopt(class_id: int | None, number: int | None) -> int:
        if number is None or number not in tracks:
            number = max(tracks, default=-1) + 1
            tracks[number] = Track(number, DEFAULT_NAME if class_id is None else f"class {class_id}")
        started.append(number)
        return number

    follower = Follower[int](trackers, adopt)
    _warm_up(follower)
    previous, going_on = -1, True
    followed: set[int] = set()
    for picture in pictures:
        if passed(end, picture):
            return
        index, is_shown = picture.index, reached(start, picture)
        started: list[int] = []
        for track in tracks.values():
            _bring_due(track, previous, picture)
        previous = index
        seen = detections.at(index) if detections and is_shown else None
        if seen is not None:  # Given boxes first, or a detection would start a second target on each.
            given = [track.keys[index] for track in tracks.values() if index in track.keys]
            seen = apart_from(seen, [box for box in given if box])
        estimates = follower.step(picture, seen)
        for number in started:
            tracks[number].keys[index] = estimates[number].box
        for number in (followed - estimates.keys()) & tracks.keys():
            tracks[number].keys.setdefault(index, None)
        tracked = [tracks[key].row(picture, estimate) for key, estimate in estimates.items()]
        if watch and is_shown:
            going_on = watch(picture, tracked)
        for number in estimates.keys() - tracks.keys():  # Deleted in the window as soon as it was detected.
            follower.place(number, picture, None)
        rows = with_keyframes(tracked, tracks, picture)
        for row in rows:
            if row.keyframe and not (row.target in started and row.box == estimates[row.target].box):
                follower.place(row.target, picture, tracks[row.target].keys[index], row.angle)
        followed = {row.target for row in rows if row.keyframe != GONE}
        if (tracks or detections) and is_shown:
            yield picture, rows
        if not going_on or end == index:
            return
    missed = [start] if not reached(start, picture) else []
    missed += [at for track in tracks.values() for at in track.moments if not reached(at, picture)]
    if missed:
        raise ValueError(f"{source.name} ended at frame {previous}, before {describe(missed[0])}")


def with_keyframes(rows: list[Row], tracks: dict[int, Track], picture: Picture) -> list[Row]:
    """The rows in order, with the picture's keyframes in the place of what was tracked."""
    merged = {row.target: row for row in rows if row.target in tracks}
    for number, track in tracks.items():
        if picture.index in track.keys:
            merged[number] = track.keyframe_row(picture, merged[number].angle if number in merged else 0.0)
    return [row for _, row in sorted(merged.items())]


def _bring_due(track: Track, previous: int, picture: Picture) -> None:
    """Give the picture the keyframes whose time has come, and those of dropped frames."""
    for frame in range(previous + 1, picture.index):
        if frame in track.keys:
            track.keys.setdefault(picture.index, track.keys.pop(frame))
    track.settle(lambda moment: picture.index if reached(moment, picture) else None)


def _warm_up(follower: Follower[int]) -> None:
    """Load the compiled loops now, or a live target would be far from its box by the second frame."""
    noise = Picture(0, 0.0, np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8))
    follower.place(0, noise, (32, 32, 32, 32))
    follower.step(noise)
    follower.place(0, noise, None)
