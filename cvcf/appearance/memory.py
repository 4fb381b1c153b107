"""The long-term memory: exemplars of the target and of its distractors, from frames that were trusted."""

from collections import deque
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled
from cvcf._numeric.products import inner_products
from cvcf.appearance.exemplars import INSIDE, PALETTE, SHAPE
from cvcf.boxes import Pose, pose_rows

_RECENT, _EARLIER, _DISTRACTORS = 6, 4, 32  # Exemplars kept.
_EARLIER_EVERY = 5  # Of the target's.
_RIDGE = 0.1


class Verifier(NamedTuple):
    """Kernel ridge regressions to 1 for the target and 0 for the distractors, whose rows come last."""

    shapes: Annotated[Floats, "f4[:,::1]"]
    palettes: Annotated[Floats, "f4[:,::1]"]
    duals: Annotated[Floats, "f4[:,::1]"]
    """A row for the shapes and one for the palettes."""
    places: Annotated[NDArray[np.float64], "f8[:,::1]"]
    """The distractors' poses."""


class ExemplarMemory:
    def __init__(self, first: Floats, distractors: Sequence[tuple[Pose, Floats]] = ()) -> None:
        self._first = first
        self._recent: deque[Floats] = deque(maxlen=_RECENT)
        self._earlier: deque[Floats] = deque(maxlen=_EARLIER)
        self._distractors: deque[tuple[Pose, Floats]] = deque(maxlen=_DISTRACTORS)
        self._count = 0
        self.add([], distractors)

    def add(self, targets: Sequence[Floats], distractors: Sequence[tuple[Pose, Floats]]) -> None:
        for exemplar in targets:
            self._count += 1
            if self._count % _EARLIER_EVERY == 0 and len(self._recent) == _RECENT:
                row = self._earlier.popleft() if len(self._earlier) == _EARLIER else np.empty_like(exemplar)
                row[:] = self._recent[0]
                self._earlier.append(row)
            self._recent.append(exemplar)
        self._distractors += distractors
        own = [self._first, *self._earlier, *self._recent]
        rows = own + [exemplar for _, exemplar in self._distractors]
        shapes, palettes = (
            np.array([row[a:b] for row in rows]) for a, b in ((SHAPE, PALETTE), (PALETTE, INSIDE))
        )
        kernels = [inner_products(part, part) + _RIDGE * np.eye(len(rows)) for part in (shapes, palettes)]
        duals = np.linalg.solve(kernels, np.arange(len(rows)) < len(own)).astype(np.float32)
        self.verifier = Verifier(shapes, palettes, duals, pose_rows(pose for pose, _ in self._distractors))


@compiled("f8[:,::1](Verifier, f4[:,::1], f8[:,::1])")
def verify(verifier: Verifier, exemplars: Floats, poses: NDArray[np.float64]) -> NDArray[np.float64]:
    """For shape, then palette: the regression, and the likeness to the nearest exemplar of the target, of any
    distractor, and of a distractor that stood at the pose, which is 0 if none did.
    """
    answers = np.zeros((len(exemplars), 8))
    targets = len(verifier.shapes) - len(verifier.places)
    for n in range(len(exemplars)):
        reach = poses[n, 2] * poses[n, 3] / 4
        for part in range(2):
            known, start = (verifier.palettes, PALETTE) if part else (verifier.shapes, SHAPE)
            likeness = inner_products(exemplars[n, start : start + known.shape[1]].reshape(1, -1), known)[0]
            out = answers[n, 4 * part :]
            for k in range(len(known)):
                out[0] += verifier.duals[part, k] * likeness[k]
                kind = 1 if k < targets else 2
                out[kind] = max(out[kind], likeness[k])
                if kind == 2:
                    there = verifier.places[k - targets]
                    if (there[0] - poses[n, 0]) ** 2 + (there[1] - poses[n, 1]) ** 2 < reach:
                        out[3] = max(out[3], likeness[k])
    return answers
