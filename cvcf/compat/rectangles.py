"""dlib's ``rectangle`` and ``drectangle``."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self


class point(NamedTuple):
    """A pixel."""

    x: int
    y: int


@dataclass(init=False, repr=False, unsafe_hash=True)
class drectangle:
    """A box by its outermost pixels, so its width is right - left + 1. It also copies another rectangle."""

    _edges: tuple[Any, ...]

    def __init__(self, left: Any = 0, top: float = 0, right: float = -1, bottom: float = -1) -> None:
        edges = edges_of(left) if hasattr(left, "left") else (left, top, right, bottom)
        self._edges = tuple(map(self._coordinate, edges))

    @staticmethod
    def _coordinate(value: float) -> float:
        return float(value)

    def left(self) -> float:
        """The first column."""
        return self._edges[0]

    def top(self) -> float:
        """The first row."""
        return self._edges[1]

    def right(self) -> float:
        """The last column."""
        return self._edges[2]

    def bottom(self) -> float:
        """The last row."""
        return self._edges[3]

    def is_empty(self) -> bool:
        """Whether the edges cross."""
        return self.left() > self.right() or self.top() > self.bottom()

    def width(self) -> float:
        """The number of columns."""
        return 0 if self.is_empty() else self.right() - self.left() + 1

    def height(self) -> float:
        """The number of rows."""
        return 0 if self.is_empty() else self.bottom() - self.top() + 1

    def area(self) -> float:
        """The number of pixels."""
        return self.width() * self.height()

    def center(self) -> point:
        """The middle, rounded."""
        return _pixel((self.left() + self.right()) / 2, (self.top() + self.bottom()) / 2)

    dcenter = center

    def tl_corner(self) -> point:
        """The top left pixel."""
        return _pixel(self.left(), self.top())

    def tr_corner(self) -> point:
        """The top right pixel."""
        return _pixel(self.right(), self.top())

    def bl_corner(self) -> point:
        """The bottom left pixel."""
        return _pixel(self.left(), self.bottom())

    def br_corner(self) -> point:
        """The bottom right pixel."""
        return _pixel(self.right(), self.bottom())

    def intersect(self, rectangle: Any) -> Self:
        """What both cover."""
        own, other = self._edges, edges_of(rectangle)
        return type(self)(
            *map(max, own[:2], other[:2], strict=True), *map(min, own[2:], other[2:], strict=True)
        )

    def contains(self, x: Any, y: float | None = None) -> bool:
        """Whether a rectangle, a point or the pixel x, y lies inside."""
        if hasattr(x, "left"):
            return drectangle(x).is_empty() or drectangle(self).intersect(x) == drectangle(x)
        column, row = (x.x, x.y) if y is None else (x, y)
        return self.left() <= column <= self.right() and self.top() <= row <= self.bottom()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({','.join(f'{edge:g}' for edge in self._edges)})"

    def __str__(self) -> str:
        return "[({:g}, {:g}) ({:g}, {:g})]".format(*self._edges)


class rectangle(drectangle):
    """A ``drectangle`` of whole pixels."""

    @staticmethod
    def _coordinate(value: float) -> int:
        return math.floor(value + 0.5)


def _pixel(x: float, y: float) -> point:
    return point(math.floor(x + 0.5), math.floor(y + 0.5))


def edges_of(given: Any) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of our rectangles or dlib's own."""
    try:
        return given.left(), given.top(), given.right(), given.bottom()
    except AttributeError, TypeError:
        raise TypeError(f"a box must be a rectangle(left, top, right, bottom); got {given!r}") from None
