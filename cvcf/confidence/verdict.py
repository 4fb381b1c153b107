"""A detection's score, and what the loop reads from its cues."""

import math
from dataclasses import dataclass

from cvcf._numeric.arrays import Floats
from cvcf.appearance.localiser import Detection
from cvcf.boxes import Pose
from cvcf.confidence.cues import NAMES, Drift
from cvcf.confidence.model import INPUTS

_INSIDE, _OUTSIDE, _RESPONSE = map(NAMES.index, ("inside_last", "outside_last", "response"))
_PATTERN = [NAMES.index(f"{part}_last") for part in ("thumbnail", "ring", "shape")]
_RESIDENT, _MEMORY = (
    [NAMES.index(f"{p}_{kind}") for p in ("shape", "palette")] for kind in ("resident", "memory")
)
_CONTINUITY = INPUTS.index("continuity_lowest")
_LIKENESSES = [NAMES.index(name) for name in ("palette_distractor", "palette_memory", "shape_verifier")]
_MARGIN = 0.3
_OTHER_COLOURS, _SAME_PATTERN, _TIE, _BREAK = 0.75, 0.6, 0.1, 0.5


@dataclass(slots=True)
class Verdict:
    """A detection's score, and what it came from."""

    detection: Detection
    exemplar: Floats
    inputs: Floats
    """The model's, which start with the cues."""
    score: float
    time: int
    """Its frame's number."""
    drift: Drift

    @property
    def pose(self) -> Pose:
        return self.detection.pose

    @property
    def is_relit(self) -> bool:
        """Box and surround took other colours at once but kept their pattern: the light or camera changed."""
        cues = self.inputs
        if max(cues[_INSIDE], cues[_OUTSIDE]) >= _OTHER_COLOURS:
            return False
        return bool(sorted([*cues[_PATTERN], math.exp(cues[_RESPONSE])])[-2] > _SAME_PATTERN)

    @property
    def is_break(self) -> bool:
        """Just now the box was far less like the frame before's than usual: it may show something else."""
        return bool(self.inputs[_CONTINUITY] < _BREAK)

    @property
    def is_background(self) -> bool:
        """Its colours are a distractor's, and its shape is not the target's."""
        distractor, target, shape = self.inputs[_LIKENESSES]
        return bool(distractor - target > _MARGIN > shape)

    @property
    def is_resident(self) -> bool:
        """It is as like a distractor that stood in this very spot as it is like the target."""
        resident, own = self.inputs[_RESIDENT], self.inputs[_MEMORY]
        # A distractor is cut a little off its centre, which upsets its palette more than its shape.
        return bool((resident > own - _TIE).all() or resident[0] > max(own[0] - 2 * _TIE, _SAME_PATTERN))
