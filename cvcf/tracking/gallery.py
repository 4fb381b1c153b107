"""Portraits of the target and of what resembled it while it was in view, and a classifier between them."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from cvcf.arrays import Floats, Pixels
from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.products import product
from cvcf.tracking.portraits import colours, portrait, shapes

_RECENT, _EARLIER, _RIVALS = 12, 6, 40  # Portraits kept.
_EARLIER_EVERY = 8
_RIDGE = 0.1
_ANYTHING = 0.25  # How alike any two places' shapes can be.
_MOST_MARGIN = 0.3
_MOST_FIT = 1.1
# Log-odds, rounded from a logistic fit (docs/recovery.md).
_COLOUR, _SHAPE, _MARGIN = 7.5, 5.0, 8.0


class Gallery:
    """Collecting costs only the crops. The classifier is trained when the target is in doubt."""

    def __init__(self, frame: Frame, pose: Pose) -> None:
        self._first = portrait(frame, pose)
        self._recent: deque[Pixels] = deque(maxlen=_RECENT)
        self._earlier: deque[Pixels] = deque(maxlen=_EARLIER)
        self._rivals: deque[Pixels] = deque(maxlen=_RIVALS)
        self._count = 0
        self._trained: Recogniser | None = None

    def add_target(self, frame: Frame, pose: Pose) -> None:
        self._count += 1
        self._trained = None
        if len(self._recent) == _RECENT and self._count % _EARLIER_EVERY == 0:
            self._earlier.append(self._recent[0])
        self._recent.append(portrait(frame, pose))

    def add_rivals(self, frame: Frame, places: Sequence[Pose]) -> None:
        self._trained = None
        self._rivals.extend(portrait(frame, place) for place in places)

    def train(self) -> "Recogniser":
        if self._trained is None:
            targets = [self._first, *self._earlier, *self._recent]
            self._trained = Recogniser(np.array([*targets, *self._rivals]), len(targets))
        return self._trained


class Recogniser:
    """Ridge regressions to 1 for the target and 0 for its rivals, and the nearest shape of each."""

    def __init__(self, portraits: Pixels, targets: int) -> None:
        """The first ``targets`` portraits are the target's."""
        self._targets = targets
        labels = np.arange(len(portraits)) < targets
        histograms = colours(portraits)
        self._colour_weights = product(_duals(histograms, histograms.T.copy(), labels)[None], histograms)[0]
        self._shapes = (vectors := shapes(portraits)).T.copy()
        self._shape_duals = _duals(vectors, self._shapes, labels)

    def evidence(self, frame: Frame, places: Sequence[Pose]) -> list[float]:
        """For each place, log-odds that it shows the target, up to a constant."""
        if not places:
            return []
        portraits = np.array([portrait(frame, place) for place in places])
        likeness = product(shapes(portraits), self._shapes)
        own, rival = likeness[:, : self._targets], likeness[:, self._targets :]
        margin = own.max(axis=1) - rival.max(axis=1, initial=_ANYTHING)
        return (
            _COLOUR * np.clip(colours(portraits) @ self._colour_weights, 0, _MOST_FIT)
            + _SHAPE * np.clip(likeness @ self._shape_duals, 0, _MOST_FIT)
            + _MARGIN * np.clip(margin, -_MOST_MARGIN, _MOST_MARGIN)
        ).tolist()


def _duals(vectors: Floats, transposed: Floats, labels: np.ndarray) -> Floats:
    kernel = product(vectors, transposed) + _RIDGE * np.eye(len(vectors))
    return np.linalg.solve(kernel, labels).astype(np.float32)
