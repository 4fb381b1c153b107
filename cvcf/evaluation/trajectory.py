"""What a tracker did in one run."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class State(IntEnum):
    """What a tracker did in one frame. The first three are the codes of VOT's trajectory files."""

    SKIPPED = 0
    STARTED = 1
    FAILED = 2
    FOUND = 3
    LOST = 4


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One run of a tracker: a row for each frame, from the one where it starts to the sequence's last."""

    boxes: np.ndarray
    """(n, 4), 0-based. During a reported loss the last box stands; failed and skipped frames are NaN."""
    states: np.ndarray
    """(n,) values of `State`."""
    seconds: np.ndarray
    """The time of each `init` or `update`; NaN where unknown."""
    polygons: np.ndarray | None = None
    """(n, corners, 2); only published trajectories have them."""
    scores: np.ndarray | None = None
    """The tracker's confidence in each frame; NaN or None where it gives none."""

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def found(self) -> np.ndarray:
        """The frames in which the tracker was given the target, or said that it had it."""
        return np.isin(self.states, (State.STARTED, State.FOUND))

    def scored_boxes(self, labels: np.ndarray) -> np.ndarray:
        """The boxes, with the sequence's label in place of each start, as OTB scores them."""
        return np.where((self.states == State.STARTED)[:, None], labels[-len(self) :], self.boxes)

    @property
    def update_seconds(self) -> np.ndarray:
        """The times of the successful updates. OpenCV's trackers skip most of their work on a loss."""
        return self.seconds[(self.states == State.FOUND) & (self.seconds > 0)]


type Outcome = list[Trajectory] | str
"""A tracker's runs on one sequence, or why there are none."""


def describe(error: BaseException) -> str:
    """An error as one line. Ours are plain ValueErrors that speak for themselves."""
    message = " ".join(str(error).split())
    return message if type(error) is ValueError and message else f"{type(error).__name__}: {message}"
