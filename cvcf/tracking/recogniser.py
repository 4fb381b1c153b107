"""Tells the target from its look-alikes, by a gallery's portraits of both."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cvcf.arrays import Floats, Pixels
from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.products import inner_products, product
from cvcf.tracking.portraits import colours, portrait, shapes

_RIDGE = 0.1
_ANYTHING = 0.25  # How alike in shape any two places can be.
_MOST_MARGIN = 0.3
_MOST_FIT = 1.1
_COLOUR, _SHAPE, _MARGIN = 7.5, 5.0, 8.0  # Log-odds, rounded from a logistic fit (docs/recovery.md).
_RESIDENT = 5.0
_SLACK = 0.1
_REACH = 0.5
_MOST = 0.2


class Recogniser:
    """Ridge regressions to 1 for the target and 0 for its rivals, and the nearest shape of each."""

    def __init__(self, targets: Sequence[Pixels], rivals: Sequence[tuple[Pose, Pixels]]) -> None:
        portraits = np.array([*targets, *(picture for _, picture in rivals)])
        self._targets = len(targets)
        self._rival_places = np.array([complex(place.x, place.y) for place, _ in rivals])
        labels = np.arange(len(portraits)) < len(targets)
        histograms, self._shapes = colours(portraits), shapes(portraits)
        self._colour_weights = product(_duals(histograms, labels)[None], histograms)[0]
        self._shape_duals = _duals(self._shapes, labels)

    def evidence(self, frame: Frame, places: Sequence[Pose]) -> list[float]:
        """For each place, the log-odds that it shows the target, up to a constant."""
        if not places:
            return []
        portraits = np.array([portrait(frame, place) for place in places])
        likeness = inner_products(shapes(portraits), self._shapes)
        own, rivals = likeness[:, : self._targets].max(axis=1), likeness[:, self._targets :]
        margin = own - rivals.max(axis=1, initial=_ANYTHING)
        x, y, width, height, _ = np.array(places).T[:, :, None]
        there = np.abs(x + 1j * y - self._rival_places) < _REACH * np.sqrt(width * height)
        resident = rivals.max(axis=1, where=there, initial=-1)
        return (
            _COLOUR * np.clip(colours(portraits) @ self._colour_weights, 0, _MOST_FIT)
            + _SHAPE * np.clip(likeness @ self._shape_duals, 0, _MOST_FIT)
            + _MARGIN * np.clip(margin, -_MOST_MARGIN, _MOST_MARGIN)
            - _RESIDENT * np.clip((resident + _SLACK - own) / _MOST, 0, 1)
        ).tolist()


def _duals(vectors: Floats, labels: NDArray[np.bool_]) -> Floats:
    kernel = inner_products(vectors, vectors) + _RIDGE * np.eye(len(vectors))
    return np.linalg.solve(kernel, labels).astype(np.float32)
