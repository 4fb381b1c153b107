"""The short-term model, which follows and learns whatever it is on."""

from copy import deepcopy
from typing import Self

from cvcf._numeric.arrays import Floats
from cvcf.appearance.localiser import Detection, Localiser
from cvcf.boxes import Pose
from cvcf.confidence.cues import NAMES
from cvcf.confidence.judge import History
from cvcf.confidence.verdict import Verdict
from cvcf.features.steps import Steps, run
from cvcf.filters.fourier import value_at
from cvcf.patches import Frame
from cvcf.scale.refiners.blend import Blend, offset
from cvcf.tracking.settings import Settings

_SHAPE_FIRST = NAMES.index("shape_first")


def height_of(detection: Detection) -> float:
    """The main filter's response at a detection."""
    return value_at(detection.responses[0], *detection.offset)


class Follower:
    """All that a wrong box would spoil. So a ``fork`` is set aside before a doubtful one is learned."""

    def __init__(self, settings: Settings, frame: Frame, pose: Pose, exemplar: Floats) -> None:
        self.localiser = Localiser(settings, frame, pose)
        self.scale = settings.scale.start(frame, pose)
        self.history = History(exemplar, height_of(run(self.localiser.localise(frame, pose))))
        self.blend = Blend(settings.refiner, frame, pose) if settings.refiner else None
        self.pose, self._learns_easy_frames = pose, settings.learn_easy_frames

    def fork(self) -> Self:
        return deepcopy(self, {id(self.history.held): self.history.held})

    def may_rest(self, frame_number: int) -> bool:
        """Whether no part needs an easy frame."""
        is_busy = self.localiser.is_due(frame_number) or (self.blend and self.blend.is_busy)
        return not (self._learns_easy_frames or is_busy)

    def rest(self, frame: Frame, pose: Pose) -> Pose:
        """In place of ``learn``, for a frame on which the filters did not run."""
        if self.blend:
            self.blend.is_due()
        return self.scale.rest(frame, pose)

    def consult(self, frame: Frame, detection: Detection, frame_number: int = 0) -> Steps[bool]:
        """Ask the networks that are due, and say if any was. On frame 0 all are due."""
        asked = yield from self.localiser.consult(frame, detection, frame_number)
        if self.blend and not detection.opinion and (not frame_number or self.blend.is_due()):
            detection.opinion = self.blend.opinion(frame, detection.pose)
            return True
        return asked

    def learn(self, frame: Frame, detection: Detection, verdict: Verdict | None) -> Pose:
        """Returns the detection's pose with its size mended. An easy frame has no verdict."""
        pose = detection.pose
        if self.scale.unsure:
            belief = verdict.score if verdict else 1.0  # A doubtful box's outline may be an occluder's edge.
            pose = self.localiser.resized(frame, detection, self.scale.doubt * belief)
        if self.blend and verdict and detection.opinion:
            near = detection.opinion.near
            step = self.blend.learn(near, pose, verdict.inputs[_SHAPE_FIRST])
            pose = pose.framed_as(offset(pose.upright(), step))
            self.localiser.move(detection, *detection.region.offset_of(pose))
        if verdict or self._learns_easy_frames:
            self.localiser.learn(detection)
        if verdict:
            self.history.learn(verdict)
        return self.scale.refine(frame, pose)
