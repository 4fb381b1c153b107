"""Where to look for a lost target: a fixed amount of frame each time, ever farther from where it was."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats
from cvcf.appearance.exemplars import exemplars_of
from cvcf.appearance.memory import verify
from cvcf.boxes import Pose, beside, pose_rows
from cvcf.confidence.cues import RECENT
from cvcf.confidence.judge import Judge
from cvcf.patches import Frame
from cvcf.redetection.follower import Follower
from cvcf.redetection.scanning import PIXEL, STRIDE, likely_positions

_TILES = 3  # Scanned in a frame.
_NEAR_EVERY = 6  # A target most often comes back near where it vanished, so that tile is revisited.
_SIZES = (1.0, 1.0, 0.8, 1.0, 1.0, 1.25)  # Of successive sweeps.
_PHASES = ((0.0, 0.0), (0.4, 0.2), (-0.2, 0.4), (0.2, -0.4), (-0.4, -0.2))
_SHORTLIST = 20
_LEAST_FIT = 0.1  # Under this answer of the verifier, a proposal is not worth running the filter.
_SURVEYED = 5
_SET_ASIDE = 3  # The latest proposals are not made again, so that a few decoys cannot take every turn.


def survey(follower: Follower, frame: Frame, turn: float, neighbours: int = 3) -> list[tuple[Pose, Floats]]:
    """Distractors: what most resembles a target that is in view, and boxes around it from an angle on."""
    target, look = follower.pose, follower.history.references[RECENT]
    found = likely_positions(frame, look, follower.localiser.colours.likelihoods, target, _SURVEYED, [target])
    poses = [pose for x, y, _ in found if not beside(target, pose := Pose(x, y, *target[2:]))]
    angles = (turn + math.tau * k / neighbours for k in range(neighbours))
    poses += [target.moved(math.cos(angle), math.sin(angle)) for angle in angles]
    return list(zip(poses, exemplars_of(frame, poses), strict=True))


class Search:
    """Sweeps the frame tile by tile, the nearest to ``origin`` first."""

    def __init__(self, follower: Follower, judge: Judge, origin: Pose) -> None:
        self._judge, self._likelihoods = judge, follower.localiser.colours.likelihoods
        # A flat thumbnail leaves the scan to the colours, which outlast a change of shape.
        first, recent, last = follower.history.references
        self._templates = (recent, 0 * recent, last, 0 * recent, first)
        self._origin = origin
        self._sweeps: dict[float, NDArray[np.complex128]] = {}  # Tile centres, by size.
        self._scans = self._sweep = self._tile = 0
        self._tried: deque[Pose] = deque(maxlen=_SET_ASIDE)

    def propose(self, frame: Frame, count: int, guess: Pose, avoid: list[Pose]) -> list[Pose]:
        """The best of what the thumbnail shortlists in the next tiles, by the verifier."""
        known: list[Sequence[float]] = [*self._tried, *avoid]
        found = []
        for _ in range(min(_TILES, self._centres(frame).size)):
            middle = guess if self._scans % _NEAR_EVERY == 0 else self._next_tile(frame)
            # Each scan samples at another phase: half a thumbnail pixel can hide a finely patterned target.
            across, down = _PHASES[self._scans % len(_PHASES)]
            self._scans += 1
            middle = middle.moved(across * PIXEL, down * PIXEL)
            places, shape = (
                likely_positions(
                    frame,
                    self._templates[self._scans % len(self._templates)],
                    self._likelihoods,
                    middle,
                    _SHORTLIST // 2,
                    known,
                ),
                middle[2:],
            )
            known += places
            found += [(likeness, (x, y, *shape)) for x, y, likeness in places]
        shortlist = [Pose(*pose) for _, pose in sorted(found, reverse=True)[:_SHORTLIST]]
        answers = verify(self._judge.memory.verifier, exemplars_of(frame, shortlist), pose_rows(shortlist))
        ranked = sorted(zip((answers[:, 0] + answers[:, 4]) / 2, shortlist, strict=True), reverse=True)
        best = [pose for fit, pose in ranked[:count] if fit > _LEAST_FIT]
        self._tried.extend(best)
        if not best and self._tried:
            self._tried.popleft()
        return best

    def _centres(self, frame: Frame) -> NDArray[np.complex128]:
        size = _SIZES[self._sweep]
        if size not in self._sweeps:
            self._sweeps[size] = _tiles(self._origin, size * STRIDE * PIXEL, frame.size)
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
