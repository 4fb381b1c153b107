"""What a run says of each target in each frame."""

from collections.abc import Iterable
from typing import NamedTuple

from cvcf.boxes import Box

BOX_GIVEN, GONE = 1, -1
"""The values of `Row.keyframe`, beside 0."""


class Estimate(NamedTuple):
    """One target in one frame; see `Row`."""

    box: Box
    found: bool = True
    score: float = 1.0
    angle: float = 0.0
    spread: tuple[float, float] = (1.0, 1.0)


class Row(NamedTuple):
    """One target in one frame. A target has rows only while it is followed."""

    frame: int
    time: float
    """Seconds since the source's first frame."""
    target: int
    name: str
    keyframe: int
    """1 where the box was given, -1 where the target was marked as gone, and otherwise 0."""
    box: Box
    """x, y, w, h: sub-pixel, unclipped, and only a guess unless `found`."""
    found: bool
    score: float
    angle: float
    """Degrees that the target has turned clockwise since its first keyframe."""
    spread: tuple[float, float]
    """How many times as wide and high as `box` the corners of a turned target reach."""

    @property
    def lost(self) -> bool:
        """Whether it is not found, though no keyframe says that it is gone."""
        return not self.found and self.keyframe != GONE

    @property
    def centre(self) -> tuple[float, float]:
        """The middle of `box`."""
        return centre_of(self.box)


class Span(NamedTuple):
    """Frames in a row, both ends included, with their times."""

    first: int
    last: int
    start: float
    end: float


def centre_of(box: Box) -> tuple[float, float]:
    """The middle of a box."""
    x, y, w, h = box
    return x + w / 2, y + h / 2


def by_target(rows: Iterable[Row]) -> dict[int, list[Row]]:
    """Each target's rows, by its number."""
    paths: dict[int, list[Row]] = {}
    for row in rows:
        paths.setdefault(row.target, []).append(row)
    return dict(sorted(paths.items()))
