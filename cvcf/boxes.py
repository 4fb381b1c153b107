"""Boxes as callers give and get them, and the pose that the trackers work with.

Pixel (0, 0) covers the square from 0 to 1, so a box's centre is x + w / 2.
"""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]
IntBox = tuple[int, int, int, int]
type RotatedBox = tuple[tuple[float, float], tuple[float, float], float]

NO_BOX: IntBox = (0, 0, 0, 0)


class Pose(NamedTuple):
    """A rectangle by its centre, its sides and its clockwise rotation in radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0

    @classmethod
    def from_box(cls, box: Box) -> Pose:
        x, y, width, height = box
        return cls(x + width / 2, y + height / 2, width, height)

    def to_box(self) -> Box:
        """The upright box of the same centre and area, shaped like the rectangle's extent."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        width = math.hypot(self.width * cos, self.height * sin)
        height = math.hypot(self.width * sin, self.height * cos)
        shrink = math.sqrt(self.width / width * self.height / height)
        width, height = width * shrink, height * shrink
        return (self.x - width / 2, self.y - height / 2, width, height)

    def upright(self) -> Pose:
        return Pose.from_box(self.to_box())

    def framed_as(self, box: Pose) -> Pose:
        """At this angle, but with an upright pose's centre and area, and as near its shape as that allows."""
        own, share = self.upright(), math.cos(self.angle) ** 2
        across, down = box.width / own.width, box.height / own.height
        width = self.width * across**share * down ** (1 - share)
        return Pose(box.x, box.y, width, box.width * box.height / width, self.angle)

    def offset_of(self, other: Pose) -> tuple[float, float]:
        """What ``moved`` takes to reach another's centre."""
        cos, sin, x, y = math.cos(self.angle), math.sin(self.angle), other.x - self.x, other.y - self.y
        return (x * cos + y * sin) / self.width, (y * cos - x * sin) / self.height

    def scaled(self, across: float, down: float) -> Pose:
        return Pose(self.x, self.y, self.width * across, self.height * down, self.angle)

    def moved(self, across: float, down: float) -> Pose:
        """Shifted along its own axes, by fractions of its sides."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        u, v = across * self.width, down * self.height
        return Pose(
            self.x + u * cos - v * sin, self.y + u * sin + v * cos, self.width, self.height, self.angle
        )


def pose_rows(poses: Iterable[Pose]) -> NDArray[np.float64]:
    """For compiled loops. NumPy is slow to read named tuples itself."""
    return np.fromiter(chain.from_iterable(poses), np.float64).reshape(-1, 5)


def beside(a: Pose, b: Pose, reach: float = 1.0) -> bool:
    """Whether b's centre is within ``reach`` of a's sides from a's."""
    return math.hypot((a.x - b.x) / a.width, (a.y - b.y) / a.height) < reach


def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    across, down = (max(min(a[k] + a[k + 2], b[k] + b[k + 2]) - max(a[k], b[k]), 0.0) for k in (0, 1))
    return across * down / (a[2] * a[3] + b[2] * b[3] - across * down)


def checked_box(box: Any, frame_size: tuple[int, int]) -> Box:
    """A caller's box as four floats. What lies more than a frame beyond the frame is cut off."""
    try:
        x, y, width, height = np.asarray(box, dtype=np.float64).ravel().tolist()
    except TypeError, ValueError:
        raise ValueError(f"boundingBox must be four numbers (x, y, width, height); got {box!r}") from None
    if not all(map(math.isfinite, (x, y, width, height))):
        raise ValueError(f"boundingBox must be finite; got {box!r}")
    if x + width <= x or y + height <= y:
        raise ValueError(f"boundingBox is empty: its width and height must be positive; got {box!r}")
    columns, rows = frame_size
    if x >= columns or y >= rows or x + width <= 0 or y + height <= 0:
        raise ValueError(f"boundingBox {box!r} lies wholly outside the {columns}x{rows} frame")
    left, top = max(x, -columns), max(y, -rows)
    width = min(width - (left - x), 2 * columns - left)
    height = min(height - (top - y), 2 * rows - top)
    return (left, top, max(width, 1e-6), max(height, 1e-6))


def pixel_box(box: Box, frame_size: tuple[int, int]) -> IntBox:
    """Round a box and clip it to the frame, keeping at least one pixel."""
    x, y, width, height = box
    columns, rows = frame_size
    left, top = min(max(round(x), 0), columns - 1), min(max(round(y), 0), rows - 1)
    right, bottom = min(round(x + width), columns), min(round(y + height), rows)
    return (left, top, max(right - left, 1), max(bottom - top, 1))


class Framing(NamedTuple):
    """A detector draws its boxes in its own way, and a box may be too small to sample. Either way the
    model keeps its own pose, and the box keeps these offsets and sides, in fractions of that pose's box.
    """

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def between(cls, pose: Pose, box: Box) -> Framing:
        x, y, width, height = pose.to_box()
        return cls((box[0] - x) / width, (box[1] - y) / height, box[2] / width, box[3] / height)

    def box(self, pose: Pose) -> Box:
        x, y, width, height = pose.to_box()
        return (x + self.x * width, y + self.y * height, self.width * width, self.height * height)

    def rotated_box(self, pose: Pose) -> RotatedBox:
        x, y, width, height = self.box(pose)
        sides = (self.width * pose.width, self.height * pose.height)
        return (x + width / 2, y + height / 2), sides, math.degrees(math.remainder(pose.angle, math.tau))

    def pose(self, like: Pose, box: Box) -> Pose:
        """A pose of the given one's shape whose box has this box's centre and area."""
        _, _, width, height = self.box(like)
        factor = math.sqrt(box[2] / width * box[3] / height)
        resized = like.scaled(factor, factor)
        now, wanted = Pose.from_box(self.box(resized)), Pose.from_box(box)
        return resized._replace(x=like.x + wanted.x - now.x, y=like.y + wanted.y - now.y)

    def within(self, outer: Framing) -> Framing:
        """This framing of another's box."""
        x, y = outer.x + self.x * outer.width, outer.y + self.y * outer.height
        return Framing(x, y, self.width * outer.width, self.height * outer.height)
