"""Where to look for a lost target: a fixed amount of frame each time, ever farther from where it was."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.appearance import Appearance
from cvcf.tracking.recogniser import Recogniser
from cvcf.tracking.scanning import STRIDE
from cvcf.tracking.thumbnail import EXTENT, SIDE

_TILES = 3  # Scanned in a frame.
_NEAR_EVERY = 6  # A target most often comes back near where it vanished, so that tile is revisited.
_SIZES = (1.0, 1.0, 0.8, 1.0, 1.0, 1.25)  # Of successive sweeps.
_PHASES = ((0.0, 0.0), (0.4, 0.2), (-0.2, 0.4), (0.2, -0.4), (-0.4, -0.2))
_SHORTLIST = 16
_SET_ASIDE = 3  # The latest proposals are not made again, so that a few decoys cannot take every turn.


class Search:
    """Sweeps the frame tile by tile, the nearest to ``origin`` first."""

    def __init__(self, appearance: Appearance, recogniser: Recogniser, origin: Pose) -> None:
        self._appearance = appearance
        self._recogniser = recogniser
        self._origin = self._size = origin
        self._scans = self._sweeps = 0
        self._tiles = np.empty(0, np.complex128)
        self._sweep_length = _TILES
        self._tried: deque[Pose] = deque(maxlen=_SET_ASIDE)

    def propose(self, frame: Frame, count: int, guess: Pose, avoid: list[Pose], least: float) -> list[Pose]:
        """The places in the next tiles that the thumbnail shortlists and the recogniser likes best."""
        found: list[tuple[float, Pose]] = []
        for _ in range(min(_TILES, self._sweep_length)):
            middle = guess if self._scans % _NEAR_EVERY == 0 else self._next_tile(frame)
            # Each scan samples at another phase: half a thumbnail pixel can hide a finely patterned target.
            across, down = _PHASES[self._scans % len(_PHASES)]
            self._scans += 1
            middle = middle.moved(across * EXTENT / SIDE, down * EXTENT / SIDE)
            known = [*self._tried, *avoid, *(place for _, place in found)]
            found += self._appearance.likely_places(frame, middle, _SHORTLIST // 2, known)
        places = [place for _, place in sorted(found, reverse=True)[:_SHORTLIST]]
        ranked = sorted(zip(self._recogniser.evidence(frame, places), places, strict=True), reverse=True)
        places = [place for evidence, place in ranked[:count] if evidence > least]
        self._tried.extend(places)
        if not places and self._tried:
            self._tried.popleft()
        return places

    def _next_tile(self, frame: Frame) -> Pose:
        if not self._tiles.size:
            size = _SIZES[self._sweeps % len(_SIZES)]
            self._size = self._origin.scaled(size, size)
            self._tiles = _tiles(self._size, STRIDE * EXTENT / SIDE, frame.size)
            self._sweeps += 1
            self._sweep_length = self._tiles.size
        centre, self._tiles = complex(self._tiles[0]), self._tiles[1:]
        return self._size._replace(x=centre.real, y=centre.imag)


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
