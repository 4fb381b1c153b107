"""What is known of a target beside its tracker: its detections, its colours and its course."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf.appearance.exemplars import OUTSIDE, PALETTE, exemplars_of
from cvcf.boxes import Pose
from cvcf.multi.detections import NO_CLASS
from cvcf.multi.overlaps import centres
from cvcf.patches import Frame

_CORE = (0.7, 0.85)  # Of a box's sides. The rest is mostly background.
_LEAST_PULL = 0.1  # Of the way from a found target's box to a detection's.
_COLOUR_RATE, _VELOCITY_RATE = 0.03, 0.05  # For each frame.
_MOST_COLOUR_RATE = 0.3  # For one detection.


@dataclass(slots=True, eq=False)
class Record:
    box: np.ndarray
    """Where its tracker holds it, or else where its course has taken it since."""
    class_id: int = NO_CLASS
    colours: Floats | None = None
    """The mean of its detections' colours. None until it has had one."""
    held: bool = True
    """Whether its tracker is on it."""
    hidden: bool = False
    """Whether it is behind another target. Then its tracker rests."""
    retired: bool = False
    hits: int = 1
    """Its first box, and the strong detections that have matched it."""
    misses: int = 0
    """Rounds of detections in a row that had none for it."""
    frames_unconfirmed: int = 0
    probation: int = 0
    """The frames for which only strong detections confirm it."""
    _velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    _steps: int = 0
    _boxes_averaged: int = 1

    def is_in(self, frame: Frame) -> bool:
        x, y = centres(self.box)
        return bool(0 < x < frame.size[0] and 0 < y < frame.size[1])

    def age(self) -> None:
        """Let a frame pass."""
        self.frames_unconfirmed += 1
        self.probation = max(self.probation - 1, 0)

    def retire(self) -> None:
        self.held, self.retired = False, True

    def follow(self, box: np.ndarray) -> None:
        """Go where the tracker went."""
        if self.held and self.colours is not None:
            self._steps += 1
            step = centres(box) - centres(self.box)
            self._velocity += max(1 / self._steps, _VELOCITY_RATE) * (step - self._velocity)
        self.box, self.held = box, True

    def coast(self) -> None:
        """Go on at the same velocity."""
        self.box, self.held = self.box + np.append(self._velocity, (0, 0)), False

    def correct(self, box: np.ndarray, colours: Floats) -> None:
        """Take in a detection."""
        self.hits += 1
        if not self.held:
            self._steps = self._boxes_averaged = 0
        self.held, self.hidden, self.retired = True, False, False
        # A detector's boxes jitter more than a tracker's drift, so they are averaged over many rounds.
        self._boxes_averaged += 1
        self.box = self.box + max(1 / self._boxes_averaged, _LEAST_PULL) * (box - self.box)
        rate = max(1 / self.hits, min(_COLOUR_RATE * self.frames_unconfirmed, _MOST_COLOUR_RATE))
        mixed = colours if self.colours is None else self.colours + rate * (colours - self.colours)
        self.colours = mixed / np.linalg.norm(mixed)


def boxes_of(records: Iterable[Record]) -> np.ndarray:
    return np.array([record.box for record in records]).reshape(-1, 4)


def colours_of(frame: Frame, boxes: np.ndarray) -> Floats:
    """A unit vector of colour histograms for each box. The product of two is their likeness."""
    poses = [Pose.from_box(box).scaled(*_CORE) for box in boxes.tolist()]
    colours = exemplars_of(frame, poses)[:, PALETTE:OUTSIDE]
    return colours / np.linalg.norm(colours, axis=1, keepdims=True)
