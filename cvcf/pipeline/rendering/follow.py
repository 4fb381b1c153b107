"""A crop that moves smoothly with the targets."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from cvcf.pipeline.rows import Row

_SIGMA = 0.15  # Seconds.
_MOST_AHEAD = 16  # Frames that wait in memory.
_LARGEST_SIDE = 8192


class _Shot(NamedTuple):
    time: float
    centre: tuple[float, float]


class Follow:
    """The crop looks ahead, so it does not lag. It stays inside the frame, and waits during a loss."""

    def __init__(self, size: tuple[int, int]) -> None:
        if not all(0 < side <= _LARGEST_SIDE and side % 2 == 0 for side in size):
            raise ValueError(f"--follow takes even sides up to {_LARGEST_SIDE}, got {size[0]}x{size[1]}")
        self.size = size
        self._shots: deque[_Shot] = deque(maxlen=2 * _MOST_AHEAD + 1)
        self._waiting: deque[tuple[np.ndarray, float]] = deque()

    def add(self, frame: np.ndarray, time: float, rows: list[Row]) -> Iterator[tuple[np.ndarray, float]]:
        """The crops that are now ready, with their times."""
        if centres := [row.centre for row in rows if row.found]:
            x, y = (np.min(centres, 0) + np.max(centres, 0)) / 2
        else:
            x, y = self._shots[-1].centre if self._shots else (frame.shape[1] / 2, frame.shape[0] / 2)
        self._shots.append(_Shot(time, (x, y)))
        self._waiting.append((frame, time))
        while len(self._waiting) > _MOST_AHEAD or time - self._waiting[0][1] > 3 * _SIGMA:
            yield self._crop(*self._waiting.popleft())

    def finish(self) -> Iterator[tuple[np.ndarray, float]]:
        """The crops that are still waiting, with their times."""
        while self._waiting:
            yield self._crop(*self._waiting.popleft())

    def _crop(self, frame: np.ndarray, time: float) -> tuple[np.ndarray, float]:
        room = np.array(frame.shape[1::-1])
        step = min(1, *(room / self.size))  # A crop larger than the frame is filled by enlarging.
        sides = np.multiply(self.size, step)
        left, top = np.clip(self._centre(time) - sides / 2, 0, np.maximum(room - sides, 0)) + (step - 1) / 2
        to_frame = np.array([[step, 0, left], [0, step, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(frame, to_frame, self.size, None, flags, cv2.BORDER_REPLICATE), time

    def _centre(self, time: float) -> np.ndarray:
        """From a line through the nearby centres: their mean would be pulled inward at the video's ends."""
        offsets = np.array([shot.time - time for shot in self._shots]) / _SIGMA
        weights = np.exp(-(offsets**2) / 4)[:, None]
        line = np.column_stack([np.ones_like(offsets), offsets])
        return np.linalg.lstsq(line * weights, [shot.centre for shot in self._shots] * weights)[0][0]
