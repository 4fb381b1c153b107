"""What a tracker did in one run."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class State(IntEnum):
    """The first three are the codes of VOT's trajectory files."""

    SKIPPED = 0
    STARTED = 1
    FAILED = 2
    FOUND = 3
    LOST = 4


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One row a frame, from the frame where the run starts to the sequence's last."""

    boxes: np.ndarray
    """(n, 4), 0-based. During a reported loss the last box stands; failed and skipped frames are NaN."""
    states: np.ndarray
    seconds: np.ndarray
    """The time of each `init` or `update`; NaN where unknown."""
    polygons: np.ndarray | None = None
    """Only published trajectories have them."""

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def update_seconds(self) -> np.ndarray:
        """The times of the successful updates. OpenCV's trackers skip most of their work on a loss."""
        return self.seconds[(self.states == State.FOUND) & (self.seconds > 0)]


Outcome = list[Trajectory] | str
"""A tracker's runs on one sequence, or why there are none."""


def describe(error: BaseException) -> str:
    """An error as one line. Ours are plain ValueErrors that speak for themselves."""
    message = " ".join(str(error).split())
    return message if type(error) is ValueError and message else f"{type(error).__name__}: {message}"
