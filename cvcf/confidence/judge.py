"""Scores detections."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf.appearance.exemplars import exemplars_of
from cvcf.appearance.localiser import Detection
from cvcf.appearance.memory import ExemplarMemory
from cvcf.boxes import Pose, beside, overlap, pose_rows
from cvcf.confidence.cues import (
    DEEP,
    LAST,
    NAMES,
    RECENT,
    REFINED,
    STEADY,
    TIME_LOST,
    Drift,
    follow_references,
    measure,
    measure_parallax,
)
from cvcf.confidence.model import INPUTS, load_model, predict
from cvcf.patches import Frame

TRUSTED = 0.75  # The score from which a frame may enter the long-term memory.
_RECENT_RATE, _USUAL_RATE = 0.12, 0.03
_INSIDE, _OUTSIDE = NAMES.index("inside_last"), NAMES.index("outside_last")
_RESPONSE = NAMES.index("response")
_PATTERN = [NAMES.index(f"{part}_last") for part in ("thumbnail", "ring", "shape")]
_LOOKS = ("shape_last", "palette_last", "thumbnail_last")
_LOOK, _LATELY = (itemgetter(*(INPUTS.index(name + end) for name in _LOOKS)) for end in ("", "_smoothed"))
_RESIDENT, _MEMORY = (
    [NAMES.index(f"{p}_{kind}") for p in ("shape", "palette")] for kind in ("resident", "memory")
)
_OTHER_COLOURS, _SAME_PATTERN, _TIE, _BREAK = 0.75, 0.6, 0.1, 0.55
_FIRST_SHARE, _FIRST_SHARPNESS, _FIRST_DEEP = 0.6, 8.0, 0.5  # What filters answer, until it is known.
_FIRST_LIKENESS, _CONTINUITY = 0.7, NAMES.index("continuity")
_AT_HOME, _LONG_AGO = itemgetter(NAMES.index("ring_last"), NAMES.index("palette_last")), 30
_NONE = np.empty(0, np.float32)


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
    def has_same_pattern(self) -> bool:
        """As in the last frame, by two signs of four."""
        return bool(sorted([*self.inputs[_PATTERN], math.exp(self.inputs[_RESPONSE])])[-2] > _SAME_PATTERN)

    @property
    def is_relit(self) -> bool:
        """Box and surround took other colours at once but kept their pattern: the light or camera changed."""
        return max(self.inputs[_INSIDE], self.inputs[_OUTSIDE]) < _OTHER_COLOURS and self.has_same_pattern

    @property
    def is_break(self) -> bool:
        """The box is far less like the last frame's than it has been lately: it shows something else."""
        return bool(self.inputs[_CONTINUITY] < _BREAK)

    @property
    def is_resident(self) -> bool:
        """It is as like a distractor that stood in this very spot as it is like the target."""
        resident, own = self.inputs[_RESIDENT], self.inputs[_MEMORY]
        # A distractor is cut a little off its centre, which upsets its palette more than its shape.
        return bool((resident > own - _TIE).all() or resident[0] > max(own[0] - 2 * _TIE, _SAME_PATTERN))


@dataclass(slots=True)
class Home:
    """Where and when the target was lost. While that place looks the same, it cannot have gone far yet."""

    pose: Pose
    time: int
    verdict: Verdict | None = None
    """This frame's on that place, once there is one."""


class History:
    """What has been followed lately, be it the target or not."""

    def __init__(self, exemplar: Floats, height: float) -> None:
        """``height`` is the filter's response to the sample that it was trained on."""
        self.references = np.array([exemplar] * 3)
        self.held: Verdict | None = None
        self.frames = 0
        # Each kind of filter has its own level, so responses count against that one and their running means.
        height = max(height, 0.01)
        self.levels = np.log([_FIRST_SHARE * height, _FIRST_SHARPNESS, height, _FIRST_DEEP])
        self._counts = [0] * 4

    def learn(self, verdict: Verdict) -> None:
        self.held, self.frames = verdict, self.frames + 1
        follow_references(self.references, verdict.exemplar, _RECENT_RATE)
        for k, cue in ((0, 0), (1, 1), (3, DEEP.start))[: 3 if verdict.detection.embedding else 2]:
            self._counts[k] += 1
            self.levels[k] += max(1 / self._counts[k], _USUAL_RATE) * float(verdict.inputs[cue])

    def restart(self, exemplar: Floats) -> None:
        self.references[RECENT:], self.held, self.frames = exemplar, None, 0


class Judge:
    """Holds the model and the long-term memory, which takes in only what was trusted."""

    def __init__(self, memory: ExemplarMemory, pose: Pose, embedding: Floats | None) -> None:
        self.model = load_model()
        self.observer: Callable[[Pose, Floats], None] | None = None  # The fit is shown each verdict's inputs.
        self.memory, self.time = memory, 0
        self._usual_parallax, self._trusted_count = -1.0, 0
        self._first, self._first_embedding = pose, embedding
        self._embeddings = deque([] if embedding is None else [embedding[1]], maxlen=12)

    def held(self, frame: Frame, detection: Detection, expected: Pose, history: History) -> Verdict:
        """The verdict on a detection that continues a history."""
        return self._verdict(frame, detection, expected, history, history.held, None)

    def candidate(
        self, frame: Frame, detection: Detection, home: Home, history: History, before: Verdict | None
    ) -> Verdict:
        """The verdict on a find of the search, which may continue one from the frame ``before``."""
        return self._verdict(frame, detection, home.pose, history, before, home)

    def trust(self, verdict: Verdict) -> None:
        """Learn how much the target moves against its surround."""
        self._trusted_count += 1
        change = float(verdict.inputs[STEADY]) - self._usual_parallax
        self._usual_parallax += max(1 / self._trusted_count, _USUAL_RATE) * change

    def remember(self, verdict: Verdict, distractors: list[tuple[Pose, Floats]]) -> None:
        self.memory.add([verdict.exemplar], distractors)
        if verdict.detection.embedding:
            self._embeddings.append(verdict.detection.embedding.vectors[1])

    def _verdict(
        self, frame: Frame, detection: Detection, expected: Pose, history: History, before: Verdict | None,
        home: Home | None,
    ) -> Verdict:  # fmt: skip
        exemplar, searching = exemplars_of(frame, (detection.pose,)), home is not None
        cues = measure(
            exemplar, history.references, history.levels, self.memory.verifier, detection.responses[0],
            detection.colours, detection.fused, detection.offset,
            pose_rows((detection.pose, expected, self._first, detection.region)), frame.size,
        )  # fmt: skip
        drift, usual = before.drift if before else (0.0, 0.0, 0.0), self._usual_parallax
        if before or not searching:
            earlier = before.exemplar if before else history.references[LAST]
            frames = max(self.time - before.time, 1) if before else 1
            drift = measure_parallax(cues, exemplar[0], earlier, frames, drift, usual)
        else:  # A first sighting shows no motion, which must not count against it.
            cues[STEADY - 1 : STEADY + 2] = max(usual, 0.0)
        lately = sum(_LATELY(history.held.inputs.data)) / len(_LOOKS) if history.held else _FIRST_LIKENESS
        cues[_CONTINUITY] = min(sum(_LOOK(cues.data)) / len(_LOOKS) / max(lately, 0.1), 1.0)
        if home:
            cues[TIME_LOST] = math.log1p(min(self.time - home.time, _LONG_AGO))
            cues[TIME_LOST + 1 : TIME_LOST + 3] = _AT_HOME(home.verdict.inputs if home.verdict else cues)
        if detection.embedding:
            height, vectors = detection.embedding
            cues[DEEP] = (
                math.log(max(height, 0.02)) - history.levels[3],
                *np.vecdot(vectors, np.asarray(self._first_embedding)),
                max(vectors[1] @ known for known in self._embeddings),
            )
        if detection.opinion:
            near, anywhere = detection.opinion
            rival = 0.0 if beside(detection.pose, anywhere.pose, 0.5) else anywhere.confidence
            cues[REFINED] = overlap(near.pose.to_box(), detection.pose.to_box()), rival, near.confidence
        score, inputs = predict(
            self.model, cues, before.inputs if before else _NONE, searching, history.frames
        )
        if self.observer:
            self.observer(detection.pose, inputs)
        return Verdict(detection, exemplar[0], inputs, score, self.time, drift)
