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
    CONTINUITY,
    DEEP,
    LAST,
    NAMES,
    RECENT,
    REFINED,
    STEADY,
    TIME_LOST,
    follow_references,
    measure,
    measure_parallax,
)
from cvcf.confidence.model import INPUTS, load_model, predict
from cvcf.confidence.verdict import Verdict
from cvcf.patches import Frame

TRUSTED = 0.75  # The score from which a frame may enter the long-term memory.
SAFE = 0.9  # Under this score a box may show an occluder, since the score lags by some frames.
_RECENT_RATE, _USUAL_RATE, _TRUSTED_RATE = 0.12, 0.03, 0.05
_LOOKS = ("shape_last", "palette_last", "thumbnail_last")
_LOOK, _LATELY = (itemgetter(*(INPUTS.index(name + end) for name in _LOOKS)) for end in ("", "_smoothed"))
_FIRST_SHARE, _FIRST_SHARPNESS, _FIRST_DEEP = 0.6, 8.0, 0.5  # What filters answer, until it is known.
_FIRST_LIKENESS = 0.7
_AT_HOME, _LONG_AGO = itemgetter(NAMES.index("ring_last"), NAMES.index("palette_last")), 30
_NONE = np.empty(0, np.float32)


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
        self._usual, self._trusted_count = _NONE, 0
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
        """Learn what is usual for this target: how rigid it is, and how much it moves."""
        self._trusted_count += 1
        cues, rate = verdict.inputs[:TIME_LOST], max(1 / self._trusted_count, _TRUSTED_RATE)
        self._usual = self._usual + rate * (cues - self._usual) if self._usual.size else cues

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
        drift = before.drift if before else (0.0, 0.0, 0.0)
        if before or not searching:
            earlier = before.exemplar if before else history.references[LAST]
            frames = max(self.time - before.time, 1) if before else 1
            drift = measure_parallax(cues, exemplar[0], earlier, frames, drift)
        elif self._usual.size:  # A first sighting shows no motion, which must not count against it.
            cues[STEADY - 1 : STEADY + 1] = self._usual[STEADY - 1 :]
        lately = sum(_LATELY(history.held.inputs.data)) / len(_LOOKS) if history.held else _FIRST_LIKENESS
        cues[CONTINUITY] = min(sum(_LOOK(cues.data)) / len(_LOOKS) / max(lately, 0.1), 1.0)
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
            self.model, cues, before.inputs if before else _NONE, self._usual, searching, history.frames
        )
        if self.observer:
            self.observer(detection.pose, inputs)
        return Verdict(detection, exemplar[0], inputs, score, self.time, drift)
