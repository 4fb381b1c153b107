"""How much of a refiner's box is taken. benchmarks/fit_gate.py fits the numbers."""

import json
import math
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cvcf.boxes import Framing, Pose
from cvcf.patches import Frame
from cvcf.scale.refiners.base import Opinion, Refiner, Regression

GATE_FILE = Path(__file__).with_name("gate.json")
GATE_INPUTS = ("confidence", "shape_first", "bias")
_FIRST_INPUTS = (0.7, 1.0, 1.0)
_RATES = np.array([0.1, 0.3, 0.0])  # Of the inputs' running means.
_QUICK = 0.015  # A frame. After the correction has changed by more than this, the network runs again at once.
_CALIBRATION = 0.5  # The share of the first frame's disagreement that is the user's way of drawing boxes.
_SMOOTHING = 0.85
_FEEDBACK = 0.5  # The share of a correction that the filters' pose takes over.
_FORGETTING = 0.02

type Offsets = NDArray[np.float64]
"""Of one upright box from another: the centre's in the other's sides, and the sides' logarithms."""


@cache
def load_gate(path: Path = GATE_FILE) -> NDArray[np.float64]:
    stored = json.loads(path.read_bytes())
    return np.array([stored[name] for name in GATE_INPUTS])


class Blend:
    """The filters' size is steady but drifts, and the network's is noisy and may frame something else.

    So the network counts for more while it is confident, and the target no longer looks as it did.
    """

    def __init__(self, settings: Refiner, frame: Frame, pose: Pose) -> None:
        self._regressor, self.gate = settings.start(frame, pose), load_gate()
        self._bias = _CALIBRATION * offsets(self._regressor.regress(frame, pose).near.pose, pose)
        self._interval, self.inputs = settings.refiner_interval, np.array(_FIRST_INPUTS)
        self.restart()

    def restart(self) -> None:
        """Forget how the network's box lay against the filters'."""
        self.disagreement, self.absorbed, self._correction = np.zeros((3, 4))
        self._waited, self._wait = 0, 1

    def is_due(self) -> bool:
        """Count a frame, and say if the network is to run on it."""
        self._waited += 1
        return self._waited >= self._wait

    @property
    def is_busy(self) -> bool:
        """Whether the network is to run on every frame."""
        return self._wait == 1

    @property
    def outline(self) -> Framing:
        """The blended box, on the filters' pose."""
        x, y, width, height = offset(Pose(0.5, 0.5, 1, 1), self._correction).to_box()
        return Framing(x, y, width, height)

    def opinion(self, frame: Frame, pose: Pose) -> Opinion:
        view = offset(pose.upright(), self._correction)
        found = self._regressor.regress(frame, view)
        return Opinion(*(Regression(offset(box, -self._bias), belief) for box, belief in found))

    def learn(self, near: Regression, pose: Pose, shape_first: float) -> Offsets:
        """Take in the network's box for the filters' pose, and return how far to move that pose toward it."""
        change = offsets(near.pose, pose.upright()) + self.absorbed - self.disagreement
        self.disagreement = self.disagreement + _SMOOTHING * change
        self.inputs = self.inputs + _RATES * ((near.confidence, shape_first, 1) - self.inputs)
        correction = self.disagreement / (1 + math.exp(-self.gate @ self.inputs)) - self.absorbed
        is_quick = np.abs(correction - self._correction).mean() > _QUICK * self._waited
        self._waited, self._wait = 0, 1 if is_quick else self._interval
        taken = _FEEDBACK * correction
        self._correction = correction - taken
        # The filters find the centre afresh in each frame, but they keep a size that they were given.
        self.absorbed = (self.absorbed + taken) * (0, 0, 1 - _FORGETTING, 1 - _FORGETTING)
        return taken


def offsets(box: Pose, base: Pose) -> Offsets:
    shift = (box.x - base.x) / base.width, (box.y - base.y) / base.height
    return np.array([*shift, math.log(box.width / base.width), math.log(box.height / base.height)])


def offset(base: Pose, by: Offsets) -> Pose:
    x, y, across, down = by.tolist()
    return base.moved(x, y).scaled(math.exp(across), math.exp(down))
