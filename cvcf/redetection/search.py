"""Where to look for a lost target: a fixed amount of frame each time, ever farther from where it was."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cvcf.appearance.thumbnail import EXTENT, SIDE
from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.redetection.scanning import STRIDE, Scanner
from cvcf.redetection.verifier import Verifier

_TILES = 3  # Scanned in a frame.
_NEAR_EVERY = 6  # A target most often comes back near where it vanished, so that tile is revisited.
_SIZES = (1.0, 1.0, 0.8, 1.0, 1.0, 1.25)  # Of successive sweeps.
_PHASES = ((0.0, 0.0), (0.4, 0.2), (-0.2, 0.4), (0.2, -0.4), (-0.4, -0.2))
_SHORTLIST = 16
_SET_ASIDE = 3  # The latest proposals are not made again, so that a few decoys cannot take every turn.


class Search:
    """Sweeps the frame tile by tile, the nearest to ``origin`` first."""

    def __init__(self, scanner: Scanner, verifier: Verifier, origin: Pose) -> None:
        self._scanner = scanner
        self._verifier = verifier
        self._origin = origin
        self._sweeps: dict[float, NDArray[np.complex128]] = {}  # Tile centres, by size.
        self._scans = self._sweep = self._tile = 0
        self._tried: deque[Pose] = deque(maxlen=_SET_ASIDE)

    def propose(self, frame: Frame, count: int, guess: Pose, avoid: list[Pose], least: float) -> list[Pose]:
        """The best of what the thumbnail shortlists in the next tiles, if of evidence above ``least``."""
        known: list[Sequence[float]] = [*self._tried, *avoid]
        found = []
        for _ in range(min(_TILES, self._centres(frame).size)):
            middle = guess if self._scans % _NEAR_EVERY == 0 else self._next_tile(frame)
            # Each scan samples at another phase: half a thumbnail pixel can hide a finely patterned target.
            across, down = _PHASES[self._scans % len(_PHASES)]
            self._scans += 1
            middle = middle.moved(across * EXTENT / SIDE, down * EXTENT / SIDE)
            places, shape = self._scanner.candidates(frame, middle, _SHORTLIST // 2, known), middle[2:]
            known += places
            found += [(likeness, (x, y, *shape)) for x, y, likeness in places]
        shortlist = [Pose(*pose) for _, pose in sorted(found, reverse=True)[:_SHORTLIST]]
        ranked = sorted(zip(self._verifier.evidence(frame, shortlist), shortlist, strict=True), reverse=True)
        best = [pose for evidence, pose in ranked[:count] if evidence > least]
        self._tried.extend(best)
        if not best and self._tried:
            self._tried.popleft()
        return best

    def _centres(self, frame: Frame) -> NDArray[np.complex128]:
        size = _SIZES[self._sweep]
        if size not in self._sweeps:
            self._sweeps[size] = _tiles(self._origin, size * STRIDE * EXTENT / SIDE, frame.size)
        return self._sweeps[size]

    def _next_tile(self, frame: Frame) -> Pose:
        centres, size = self._centres(frame), _SIZES[self._sweep]
        centre = complex(centres[self._tile])
        self._tile += 1
        if self._tile == centres.size:
            self._sweep, self._tile = (self._sweep + 1) % len(_SIZES), 0
        return Pose(centre.real, centre.imag, *self._origin.scaled(size, size)[2:])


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
