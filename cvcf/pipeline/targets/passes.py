"""Run trackers from keyframes, forward or backward."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from cvcf.boxes import Box
from cvcf.pipeline.rows import Estimate
from cvcf.pipeline.stages import read_ahead
from cvcf.video import Picture, Source
from cvcf.video.sources.base import converted
lazy from cvcf.multi.detections import Detections
lazy from cvcf.multi.tracker import MultiTracker

_QUEUED_FRAMES = 4
_LONGEST_GAP = 100  # Frames that are decoded for nothing rather than seek.


class Follower[Key: Hashable]:
    """A `MultiTracker` whose targets go by the caller's keys."""

    def __init__(
        self, trackers: MultiTracker, adopt: Callable[[int | None, Key | None], Key] | None = None
    ) -> None:
        """`adopt` gives the key of a target that a detection started, from its class and any earlier key."""
        self._trackers, self._adopt = trackers, adopt
        self._ids: dict[Key, int] = {}
        self._retired: dict[int, Key] = {}
        self._angles: dict[int, tuple[float, float]] = {}  # At the start, and latest.

    def place(self, key: Key, picture: Picture, box: Box | None, angle: float = 0.0) -> None:
        """Start a target afresh, as one that has turned by `angle` so far. Without a box, drop it."""
        if key in self._ids:
            self._trackers.remove(number := self._ids.pop(key))
            del self._angles[number]
        if box:
            self._ids[key] = number = self._trackers.add(picture.for_tracker, box)
            self._angles[number] = (angle, angle)

    def step(self, picture: Picture, detections: Detections | None = None) -> dict[Key, Estimate]:
        """Every target in the next picture, once `detections` have started and retired theirs."""
        targets = self._trackers.update(picture.for_tracker, detections)
        if self._adopt and detections is not None:
            self._retired |= {number: key for key, number in self._ids.items() if number not in targets}
            self._ids = {key: number for key, number in self._ids.items() if number in targets}
            for number in targets:
                if number not in self._angles:
                    earlier = self._retired.pop(number, None)
                    key = self._adopt(
                        self._trackers.class_of(number), None if earlier in self._ids else earlier
                    )
                    self._ids[key] = number
            self._angles = {number: self._angles.get(number, (0.0, 0.0)) for number in targets}
        estimates = {}
        for key, number in self._ids.items():
            target = targets[number]
            _, (width, height), angle = self._trackers[number].rotated_box
            cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
            spread = (
                (width * cos + height * sin) / target.guess[2],
                (width * sin + height * cos) / target.guess[3],
            )
            first, latest = self._angles[number]
            angle = latest + math.remainder(first + angle - latest, 360)  # Whole turns count.
            self._angles[number] = (first, angle)
            estimates[key] = Estimate(target.guess, target.found, target.score, angle, spread)
        return estimates


@dataclass(eq=False)
class Pass:
    """From a box at `start` to `stop`, either way. `estimates` come in that order, the box first."""

    start: int
    stop: int
    box: Box
    estimates: list[Estimate] = field(default_factory=list)


@contextmanager
def prefetched(pictures: Iterator[Picture]) -> Iterator[Iterator[Picture]]:
    """Decode on another thread while this one tracks."""
    with read_ahead(converted(pictures), _QUEUED_FRAMES) as ahead:
        yield ahead


def run_passes(
    trackers: MultiTracker, source: Source, passes: Sequence[Pass], on_frame: Callable[[int], None]
) -> None:
    """Fill in the estimates; passes that overlap share frames. `on_frame` gets the total of frames."""
    sweeps = [*_sweeps(passes, -1), *_sweeps(passes, 1)]
    total = sum(abs(stop - start) + 1 for start, stop, _ in sweeps)
    follower = Follower[Pass](trackers)
    for start, stop, waiting in sweeps:
        with closing(source.between(start, stop)) as read, prefetched(read) as pictures:
            for picture in pictures:
                for one, estimate in follower.step(picture).items():
                    one.estimates.append(estimate)
                    if one.stop == picture.index:
                        follower.place(one, picture, None)
                for one in waiting.get(picture.index, ()):
                    follower.place(one, picture, one.box)
                    one.estimates.append(Estimate(one.box))
                on_frame(total)


def _sweeps(passes: Sequence[Pass], sign: int) -> list[tuple[int, int, dict[int, list[Pass]]]]:
    """The stretches that the passes in one direction cover, each with its passes by first frame."""
    sweeps: list[tuple[int, int, dict[int, list[Pass]]]] = []
    for one in sorted((p for p in passes if sign * (p.stop - p.start) > 0), key=lambda p: sign * p.start):
        joins = sweeps and sign * (one.start - sweeps[-1][1]) <= _LONGEST_GAP
        start, stop, waiting = sweeps.pop() if joins else (one.start, one.stop, {})
        waiting.setdefault(one.start, []).append(one)
        sweeps.append((start, sign * max(sign * stop, sign * one.stop), waiting))
    return sweeps
