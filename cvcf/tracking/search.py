"""Where to look for a lost target: a fixed amount of frame each time, ever farther from where it was."""

import math

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking import thumbnail
from cvcf.tracking.thumbnail import Thumbnail

_VIEW = 128  # Thumbnail pixels along the side of the tile that one frame scans.
_STRIDE = _VIEW - thumbnail.SIDE
_NEAR_EVERY = 4  # A target most often comes back near where it vanished, so that tile is revisited.
_SIZES = (1.0, 0.8, 1.0, 1.25)  # Of successive sweeps.


class Search:
    def __init__(self, last_seen: Pose) -> None:
        self._last_seen = last_seen
        self._frames = 0
        self._sweeps = 0
        self._tiles: list[tuple[float, float]] = []

    def propose(self, frame: Frame, picture: Thumbnail, count: int) -> list[Pose]:
        """The most promising places in this frame's tile."""
        if not self._tiles:
            size = _SIZES[self._sweeps % len(_SIZES)]
            self._target = self._last_seen.scaled(size, size)
            self._tiles = self._plan(frame.size)
            self._near = self._tiles[-1]
            self._sweeps += 1
            self._frames = 0
        self._frames += 1
        x, y = self._tiles.pop() if self._frames % _NEAR_EVERY else self._near
        reach = _VIEW * thumbnail.CONTEXT / thumbnail.SIDE
        tile = self._target._replace(x=x, y=y).scaled(reach, reach)
        likeness = picture.scan(frame.patch(tile, _VIEW))
        places: list[Pose] = []
        for _ in range(4 * count):  # The frame's repeated border may hold a few better places.
            row, column = divmod(int(likeness.argmax()), len(likeness))
            near = thumbnail.SIDE
            likeness[max(row - near, 0) : row + near + 1, max(column - near, 0) : column + near + 1] = -1
            x, y = tile.moved((column - _STRIDE / 2) / _VIEW, (row - _STRIDE / 2) / _VIEW)[:2]
            if 0 <= x <= frame.size[0] and 0 <= y <= frame.size[1]:
                places.append(self._target._replace(x=x, y=y))
                if len(places) == count:
                    break
        return places

    def _plan(self, frame_size: tuple[int, int]) -> list[tuple[float, float]]:
        """The centres of as few tiles as cover the frame along the target's axes, the nearest last."""
        columns, rows = frame_size
        step = _STRIDE * thumbnail.CONTEXT / thumbnail.SIDE
        middle = self._target._replace(x=columns / 2, y=rows / 2).scaled(step, step)
        cos, sin = abs(math.cos(middle.angle)), abs(math.sin(middle.angle))
        across = math.ceil((columns * cos + rows * sin) / middle.width)
        down = math.ceil((columns * sin + rows * cos) / middle.height)
        tiles = [
            middle.moved(i - (across - 1) / 2, j - (down - 1) / 2)[:2]
            for i in range(across)
            for j in range(down)
        ]
        return sorted(tiles, key=lambda centre: -math.dist(centre, self._last_seen[:2]))
