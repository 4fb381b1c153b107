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
