"""Follow targets through a source that comes only once."""

from collections.abc import Callable, Generator
from contextlib import closing

import numpy as np

from cvcf.pipeline.rows import Row
from cvcf.pipeline.targets.keyframes import Moment, Track, describe, passed, reached
from cvcf.pipeline.targets.passes import Follower
from cvcf.video import Picture, Source
lazy from cvcf.multi.tracker import MultiTracker


def follow_streamed(
    trackers: MultiTracker,
    source: Source,
    tracks: dict[int, Track],
    moments: tuple[Moment, Moment | None],
    watch: Callable[[Picture, list[Row]], bool] | None,
) -> Generator[tuple[Picture, list[Row]]]:
    """Each picture of the range with its rows. A keyframe starts its target afresh when its frame comes.

    `watch` sees each picture first, may add keyframes for it to `tracks`, and says whether to go on.
    """
    start, end = moments
    follower = Follower[int](trackers)
    _warm_up(follower)
    previous, going_on = -1, True
    with closing(source.pictures()) as pictures:
        for picture in pictures:
            if passed(end, picture):
                return
            tracked = [tracks[key].row(picture, estimate) for key, estimate in follower.step(picture).items()]
            for track in tracks.values():
                _bring_due(track, previous, picture)
            previous = picture.index
            if watch and reached(start, picture):
                going_on = watch(picture, tracked)
            rows = with_keyframes(tracked, tracks, picture)
            for row in rows:
                if row.keyframe:
                    follower.place(row.target, picture, tracks[row.target].keys[row.frame], row.angle)
            if tracks and reached(start, picture):
                yield picture, rows
            if not going_on or end == picture.index:
                return
    missed = [start] if not reached(start, picture) else []
    missed += [at for track in tracks.values() for at in track.moments if not reached(at, picture)]
    if missed:
        raise ValueError(f"{source.name} ended at frame {previous}, before {describe(missed[0])}")


def with_keyframes(rows: list[Row], tracks: dict[int, Track], picture: Picture) -> list[Row]:
    """The rows in order, with the picture's keyframes in the place of what was tracked."""
    merged = {row.target: row for row in rows}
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
