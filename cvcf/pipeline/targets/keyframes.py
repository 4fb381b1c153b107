"""The boxes that a user gives, and the targets that they make."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from cvcf.boxes import Box
from cvcf.pipeline.rows import BOX_GIVEN, GONE, Estimate, Row
from cvcf.video import Picture
from cvcf.video.sources.base import TIME_SLACK

type Moment = int | timedelta

DEFAULT_NAME = "object"
_LONGEST_NAME = 100
_ABSENT = Estimate((0, 0, 0, 0), found=False, score=0.0)


class Keyframe(NamedTuple):
    """A box (x, y, w, h) that a target passes through, or None if it is gone until its next keyframe.

    `at` is a frame's number or a time, such as "2.5s" or "1:05"; the default is the start. Keyframes
    with the same `target` number, or else the same `name`, are of one target. "car:1" and "car:2" are
    two targets named "car".
    """

    box: Box | None
    at: Moment | str | None = None
    name: str | None = None
    target: int | None = None


@dataclass(eq=False)
class Track:
    """A target's keyframes by frame, and those whose frames are not known yet by time."""

    id: int
    name: str = DEFAULT_NAME
    keys: dict[int, Box | None] = field(default_factory=dict)
    timed: dict[timedelta, Box | None] = field(default_factory=dict)

    @property
    def moments(self) -> list[Moment]:
        """The frames and times of all keyframes."""
        return [*self.keys, *self.timed]

    def row(self, picture: Picture, estimate: Estimate) -> Row:
        """This target's row for an estimate."""
        return Row(picture.index, picture.time, self.id, self.name, 0, *estimate)

    def keyframe_row(self, picture: Picture, angle: float = 0.0) -> Row:
        """This target's row on one of its keyframes."""
        box = self.keys[picture.index]
        estimate = Estimate(box, angle=angle) if box else _ABSENT
        return self.row(picture, estimate)._replace(keyframe=BOX_GIVEN if box else GONE)

    def settle(self, frame_at: Callable[[timedelta], int | None]) -> None:
        """Move the timed keyframes whose frames are known to those frames."""
        for moment in sorted(self.timed):
            if (frame := frame_at(moment)) is not None:
                self.keys[frame] = self.timed.pop(moment)


def parse_moment(moment: Moment | str) -> Moment:
    """A frame's number, or a time: 2.5s, 1:05 or 1:02:03.5."""
    if isinstance(moment, timedelta) and moment >= timedelta():
        return moment
    text = str(moment).strip().lower()
    if re.fullmatch(r"\d{1,12}", text):
        return int(text)
    if not re.fullmatch(r"(\d{1,9}(\.\d*)?|\.\d+) ?s|(\d{1,6}:[0-5]?\d|\d{1,6}):[0-5]?\d(\.\d*)?", text):
        raise ValueError(f"{moment!r} is neither a frame, such as 120, nor a time, such as 4.5s or 1:05")
    parts = reversed(text.removesuffix("s").split(":"))
    return timedelta(seconds=sum(float(part) * 60**place for place, part in enumerate(parts)))


def describe(moment: Moment) -> str:
    """A moment in words, for messages."""
    return f"frame {moment}" if isinstance(moment, int) else f"{moment.total_seconds():g} s"


def reached(moment: Moment, picture: Picture) -> bool:
    """Whether a picture is at or after a moment."""
    if isinstance(moment, int):
        return picture.index >= moment
    return picture.time + TIME_SLACK >= moment.total_seconds()


def passed(moment: Moment | None, picture: Picture) -> bool:
    """Whether a picture is after a moment. None is never passed."""
    if isinstance(moment, timedelta):
        return picture.time - TIME_SLACK > moment.total_seconds()
    return moment is not None and picture.index > moment


def gather(layers: Iterable[Iterable[Keyframe]], start: Moment) -> dict[int, Track]:
    """The targets by number. A later layer of keyframes may replace those of an earlier one."""
    tracks: dict[int, Track] = {}
    by_name: dict[str, set[int]] = {}
    for layer in layers:
        taken = set()
        for keyframe in layer:
            track = _track_of(keyframe, tracks, by_name)
            at = start if keyframe.at is None else parse_moment(keyframe.at)
            if (track.id, at) in taken:
                raise ValueError(
                    f"target {track.id} ({track.name}) has two boxes at {describe(at)}; "
                    f"call two targets of one kind {track.name}:1 and {track.name}:2"
                )
            taken.add((track.id, at))
            if isinstance(at, int):
                track.keys[at] = keyframe.box
            else:
                track.timed[at] = keyframe.box
    for track in tracks.values():
        if not any([*track.keys.values(), *track.timed.values()]):
            raise ValueError(f"target {track.id} ({track.name}) is marked as gone, but has no box")
    return dict(sorted(tracks.items()))


def _track_of(keyframe: Keyframe, tracks: dict[int, Track], by_name: dict[str, set[int]]) -> Track:
    number, name = keyframe.target, keyframe.name
    if number is None:
        bearers = by_name.get(name or "", set())
        if len(bearers) > 1:
            raise ValueError(f"the targets {sorted(bearers)} are all named {name}; give a number instead")
        number = min(bearers, default=max(tracks, default=-1) + 1)
    track = tracks.setdefault(number, Track(number))
    if name:
        # Nothing that a spreadsheet would take for a formula, or that XML cannot hold.
        has_controls = any(unicodedata.category(letter) in ("Cc", "Cs", "Cn") for letter in name)
        if has_controls or not (name[0].isalnum() and len(name) <= _LONGEST_NAME):
            raise ValueError(
                f"a name starts with a letter or digit and has at most {_LONGEST_NAME} printable "
                f"characters; got {name!r}"
            )
        by_name.setdefault(name, set()).add(number)
        if track.name == DEFAULT_NAME:
            track.name = re.sub(r":\d+$", "", name)
    return track
