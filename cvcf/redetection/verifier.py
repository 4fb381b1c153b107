"""Tells the target from its distractors, by a memory's exemplars of both."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.products import inner_products, product
from cvcf.appearance.exemplars import EXTENT, SIDE, colours, shapes
from cvcf.boxes import Pose, pose_rows
from cvcf.patches import Frame

_RIDGE = 0.1
_ANYTHING = 0.25  # How alike in shape any two places can be.
_MOST_MARGIN = 0.3
_MOST_FIT = 1.1
_COLOUR, _SHAPE, _MARGIN = 7.5, 5.0, 8.0  # Log-odds, rounded from a logistic fit (docs/recovery.md).
_RESIDENT = 5.0  # Log-odds against what is more like the distractor that stood there than like the target.
_TIE = 0.1  # The margin over that distractor within which the penalty sets in.


class Verifier:
    """Ridge regressions to 1 for the target and 0 for its distractors, and the nearest shape of each."""

    def __init__(self, targets: Sequence[Pixels], distractors: Sequence[tuple[Pose, Pixels]]) -> None:
        exemplars = np.array([*targets, *(picture for _, picture in distractors)])
        labels = np.arange(len(exemplars)) < len(targets)
        histograms, vectors = colours(exemplars), shapes(exemplars)
        colour_weights = product(_duals(histograms, labels)[None], histograms)
        places = pose_rows(place for place, _ in distractors)
        self._model = (colour_weights, vectors, _duals(vectors, labels), places)

    def evidence(self, frame: Frame, poses: Sequence[Pose]) -> list[float]:
        """For each pose, the log-odds that it shows the target, up to a constant."""
        return _evidence(self._model, frame.patches(poses, SIDE, EXTENT), pose_rows(poses)).tolist()


def _duals(vectors: Floats, labels: NDArray[np.bool_]) -> Floats:
    kernel = inner_products(vectors, vectors) + _RIDGE * np.eye(len(vectors))
    return np.linalg.solve(kernel, labels).astype(np.float32)


@inlined
def _clipped(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


@compiled("f8[::1](Tuple((f4[:,::1], f4[:,::1], f4[::1], f8[:,::1])), u1[:,:,:,::1], f8[:,::1])")
def _evidence(model: Any, exemplars: Pixels, places: NDArray[np.float64]) -> NDArray[np.float64]:
    colour_weights, known, duals, distractor_places = model
    colour_fits = inner_products(colour_weights, colours(exemplars))[0]
    likeness, evidence = inner_products(shapes(exemplars), known), np.empty(len(places))
    targets = len(known) - len(distractor_places)
    for n in range(len(places)):
        x, y, width, height, _ = places[n]
        fit, own, distractor, resident = 0.0, -1.0, _ANYTHING, -np.inf
        for k in range(len(known)):
            fit += duals[k] * likeness[n, k]
            if k < targets:
                own = max(own, likeness[n, k])
                continue
            distractor = max(distractor, likeness[n, k])
            there = distractor_places[k - targets]
            if math.hypot(there[0] - x, there[1] - y) < math.sqrt(width * height) / 2:
                resident = max(resident, likeness[n, k])
        evidence[n] = (
            _COLOUR * _clipped(colour_fits[n], 0.0, _MOST_FIT)
            + _SHAPE * _clipped(fit, 0.0, _MOST_FIT)
            + _MARGIN * _clipped(own - distractor, -_MOST_MARGIN, _MOST_MARGIN)
            - _RESIDENT * _clipped((resident - own + _TIE) / (2 * _TIE), 0.0, 1.0)
        )
    return evidence
