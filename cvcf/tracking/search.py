"""Where to look for a lost target: a fixed amount of frame each time, ever farther from where it was."""

import cmath
import math
from collections import deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.appearance import Appearance
from cvcf.tracking.thumbnail import EXTENT, SIDE

_VIEW = 112  # Thumbnail pixels along the side of the tile that one frame scans.
_STRIDE = _VIEW - SIDE
_NEAR_EVERY = 3  # A target most often comes back near where it vanished, so that tile is revisited.
_SIZES = (1.0, 1.0, 0.8, 1.0, 1.0, 1.25)  # Of successive sweeps.
_PHASES = ((0.0, 0.0), (0.4, 0.2), (-0.2, 0.4), (0.2, -0.4), (-0.4, -0.2))
_RING = 2.4  # In box sides.
_GOLDEN_ANGLE = 2.4  # Radians; any run of such steps is spread evenly.
_SET_ASIDE = 16  # The latest proposals are not made again, so that a few decoys cannot take every turn.


class Search:
    """Sweeps the frame tile by tile, the nearest to ``origin`` first."""

    def __init__(self, origin: Pose) -> None:
        self._origin = self._size = origin
        self._frames = self._sweeps = 0
        self._tiles = np.empty(0, np.complex128)
        self._tried: deque[Pose] = deque(maxlen=_SET_ASIDE)

    def propose(self, frame: Frame, appearance: Appearance, count: int, guess: Pose) -> list[Pose]:
        """The most promising places in the next tile, and one on a ring around the guess.

        The ring is for a target that has changed too much for its thumbnail, but not for its filter.
        """
        self._frames += 1
        middle = self._origin if self._frames % _NEAR_EVERY == 0 else self._next_tile(frame)
        # Each frame samples at another phase: half a thumbnail pixel can hide a finely patterned target.
        across, down = _PHASES[self._frames % len(_PHASES)]
        middle = middle.moved(across * EXTENT / SIDE, down * EXTENT / SIDE)
        places = likely_places(frame, appearance, middle, count - 1, avoid=self._tried)
        self._tried.extend(places)
        if not places and self._tried:
            self._tried.popleft()
        step = cmath.rect(_RING * math.sqrt(guess.width * guess.height), self._frames * _GOLDEN_ANGLE)
        return [*places, guess._replace(x=guess.x + step.real, y=guess.y + step.imag)]

    def _next_tile(self, frame: Frame) -> Pose:
        if not self._tiles.size:
            size = _SIZES[self._sweeps % len(_SIZES)]
            self._size = self._origin.scaled(size, size)
            self._tiles = _tiles(self._size, _STRIDE * EXTENT / SIDE, frame.size)
            self._sweeps += 1
        centre, self._tiles = complex(self._tiles[0]), self._tiles[1:]
        return self._size._replace(x=centre.real, y=centre.imag)


def likely_places(
    frame: Frame,
    appearance: Appearance,
    middle: Pose,
    count: int,
    *,
    avoid: Iterable[Pose],
    least: float = 0.0,
) -> list[Pose]:
    """Separate places of a likeness above ``least``, best first, in the tile around a pose."""
    reach = _VIEW * EXTENT / SIDE
    tile = middle.scaled(reach, reach)
    likeness = appearance.scan(frame.patch(tile, _VIEW))
    cos, sin = math.cos(tile.angle), math.sin(tile.angle)
    steps = (np.arange(_STRIDE + 1, dtype=np.float32) - _STRIDE / 2) / _VIEW
    across, down = steps * tile.width, steps[:, None] * tile.height
    xs, ys = (tile.x + cos * across) - sin * down, (tile.y + sin * across) + cos * down
    likeness[(xs < 0) | (xs > frame.size[0]) | (ys < 0) | (ys > frame.size[1])] = -1

    def strike_out(place: Pose) -> None:
        dx, dy = place.x - tile.x, place.y - tile.y
        column = round((dx * cos + dy * sin) / tile.width * _VIEW + _STRIDE / 2)
        row = round((dy * cos - dx * sin) / tile.height * _VIEW + _STRIDE / 2)
        near = SIDE * 3 // 4
        likeness[
            max(row - near, 0) : max(row + near + 1, 0), max(column - near, 0) : max(column + near + 1, 0)
        ] = -1

    for place in avoid:
        strike_out(place)
    places: list[Pose] = []
    while len(places) < count and likeness.flat[best := likeness.argmax()] > least:
        places.append(middle._replace(x=float(xs.flat[best]), y=float(ys.flat[best])))
        strike_out(places[-1])
    return places


def _tiles(target: Pose, step: float, frame_size: tuple[int, int]) -> NDArray[np.complex128]:
    """The centres, as x + iy and nearest first, of tiles ``step`` target sides apart over the frame."""
    columns, rows = frame_size
    cos, sin = math.cos(target.angle), math.sin(target.angle)
    extents = (abs(columns * cos) + abs(rows * sin), abs(columns * sin) + abs(rows * cos))
    lines = []
    for extent, side in zip(extents, (step * target.width, step * target.height), strict=True):
        count = math.ceil(extent / side)
        lines.append((np.arange(count) - (count - 1) / 2) * side)
    centres = np.add.outer(lines[0], 1j * lines[1]).ravel() * complex(cos, sin) + complex(columns, rows) / 2
    return centres[np.abs(centres - complex(target.x, target.y)).argsort(kind="stable")]
