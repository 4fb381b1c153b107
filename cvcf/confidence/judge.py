"""Scores detections, and keeps the history that the score needs."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf.appearance.exemplars import exemplars_of
from cvcf.appearance.localiser import Detection
from cvcf.appearance.memory import ExemplarMemory
from cvcf.boxes import Pose, pose_rows
from cvcf.confidence.cues import DEEP, DIPPING, LOWEST, NAMES, RECENT, Cues, follow_references, measure
from cvcf.confidence.model import load_model, predict
from cvcf.patches import Frame

TRUSTED = 0.75  # The score from which a frame may enter the long-term memory.
_SMOOTHING, _RECENT_RATE, _USUAL_RATE, _RECOVERY = 0.25, 0.12, 0.03, 0.08
_INSIDE, _OUTSIDE = NAMES.index("inside_last"), NAMES.index("outside_last")
_PATTERN = [NAMES.index(f"{part}_last") for part in ("thumbnail", "ring", "shape")]
_RESIDENT, _MEMORY = (
    [NAMES.index(f"{p}_{kind}") for p in ("shape", "palette")] for kind in ("resident", "memory")
)
_OTHER_COLOURS, _SAME_PATTERN, _TIE = 0.75, 0.6, 0.1
_FIRST_LEVELS = (math.log(0.5), math.log(8.0), math.log(0.5))  # What filters answer, until it is known.


@dataclass(slots=True)
class Verdict:
    detection: Detection
    exemplar: Floats
    cues: Cues
    smoothed: Cues
    score: float
    times_seen: int

    @property
    def pose(self) -> Pose:
        return self.detection.pose

    @property
    def is_relit(self) -> bool:
        """Box and surround took other colours at once but kept their pattern: the light or camera changed."""
        cues = self.cues
        return (
            max(cues[_INSIDE], cues[_OUTSIDE]) < _OTHER_COLOURS and sorted(cues[_PATTERN])[1] > _SAME_PATTERN
        )

    @property
    def is_resident(self) -> bool:
        """It is as like a distractor that stood in this very spot as it is like the target."""
        resident, own = self.cues[_RESIDENT], self.cues[_MEMORY]
        # A distractor is cut a little off its centre, which upsets its palette more than its shape.
        return bool((resident > own - _TIE).all() or resident[0] > max(own[0] - 2 * _TIE, _SAME_PATTERN))


class Judge:
    def __init__(self, exemplar: Floats, pose: Pose, embedding: Floats | None) -> None:
        self.model = load_model()
        self.observer: Callable[[Pose, Floats], None] | None = None  # The fit is shown each verdict's inputs.
        self.memory = ExemplarMemory(exemplar)
        self.references = np.array([exemplar] * 3)
        self.untrusted = 0  # Frames learned since the last trusted one.
        self._first, self._first_embedding = pose, embedding
        self._embeddings = deque([] if embedding is None else [embedding[1]], maxlen=12)
        self._held: Verdict | None = None
        self._frames = 0
        # Each kind of filter has its own level, so responses count against their running means.
        self._levels, self._counts = list(_FIRST_LEVELS), [0, 0, 0]

    def held(self, frame: Frame, detection: Detection, expected: Pose) -> Verdict:
        """The verdict on a detection that continues what was held."""
        return self._verdict(frame, detection, expected, self._held, searching=False)

    def candidate(self, frame: Frame, detection: Detection, last: Pose, before: Verdict | None) -> Verdict:
        """The verdict on a find of the search, which may continue one from the frame ``before``."""
        return self._verdict(frame, detection, last, before, searching=True)

    def learn(self, verdict: Verdict) -> None:
        self._held, self._frames = verdict, self._frames + 1
        self.untrusted = 0 if verdict.score >= TRUSTED else self.untrusted + 1
        follow_references(self.references, verdict.exemplar, _RECENT_RATE)
        for k, cue in enumerate((0, 1, DEEP) if verdict.detection.embedding else (0, 1)):
            self._counts[k] += 1
            self._levels[k] += max(1 / self._counts[k], _USUAL_RATE) * float(verdict.cues[cue])

    def has_learned(self, frame: Frame) -> bool:
        """Whether this is the frame that was learned last."""
        held = self._held
        return held is not None and np.array_equal(exemplars_of(frame, (held.pose,))[0], held.exemplar)

    def remember(self, verdict: Verdict, distractors: list[tuple[Pose, Floats]]) -> None:
        self.memory.add([verdict.exemplar], distractors)
        if verdict.detection.embedding:
            self._embeddings.append(verdict.detection.embedding.vectors[1])

    def recall(self, verdict: Verdict) -> None:
        """Take an earlier look for the latest."""
        self.references[RECENT:], self.untrusted = verdict.exemplar, 0

    def trust(self, verdict: Verdict) -> None:
        """Take however the target looks in this detection for a true look."""
        self.references[RECENT:] = verdict.exemplar
        self.remember(verdict, [])
        self._held, self._frames = None, 0

    def _verdict(
        self, frame: Frame, detection: Detection, expected: Pose, before: Verdict | None, *, searching: bool
    ) -> Verdict:
        exemplar = exemplars_of(frame, (detection.pose,))
        cues = measure(
            exemplar, self.references, self.memory.verifier, detection.responses[0], detection.colours,
            detection.offset, pose_rows((detection.pose, expected, self._first)), frame.size,
        )  # fmt: skip
        cues[0] -= self._levels[0]
        cues[1] -= self._levels[1]
        lowest = cues[DIPPING]
        if before:  # A break in the look is remembered while the references already follow what came after.
            lowest = np.minimum(lowest, before.cues[LOWEST] + _RECOVERY * (lowest - before.cues[LOWEST]))
        cues[LOWEST] = lowest
        had_deep = before is not None and bool(before.cues[-1])
        if detection.embedding:
            height, vectors = detection.embedding
            cues[DEEP] = math.log(max(height, 0.02)) - self._levels[2]
            cues[DEEP + 1 : -1] = np.vecdot(vectors, np.asarray(self._first_embedding))
            cues[-1] = max(vectors[1] @ known for known in self._embeddings)
        elif before and not searching:  # The network does not run on every frame.
            cues[DEEP:] = before.cues[DEEP:]
        has_deep, smoothed = bool(cues[-1]), cues
        if before:
            smoothed = before.smoothed + _SMOOTHING * (cues - before.smoothed)
            if has_deep != had_deep:
                smoothed[DEEP:] = cues[DEEP:]
        seen = min(before.times_seen + 1, 10) if before and searching else 0
        context = (float(searching), math.log1p(seen), math.log1p(min(self._frames, 30)), float(has_deep))
        score, inputs = predict(self.model, cues, smoothed, context)
        if self.observer:
            self.observer(detection.pose, inputs)
        return Verdict(detection, exemplar[0], cues, smoothed, score, seen)
