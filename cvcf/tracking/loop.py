"""The one tracking loop: localise, judge, then either learn or search."""

import math

from cvcf.appearance.localiser import Localiser
from cvcf.boxes import Pose, beside
from cvcf.confidence.judge import Judge, Judged
from cvcf.features.steps import Steps
from cvcf.patches import Frame
from cvcf.redetection.memory import ExemplarMemory
from cvcf.redetection.recovery import Recovery
from cvcf.redetection.scanning import Scanner
from cvcf.tracking.settings import Settings
from cvcf.tracking.states import Lost, State, Tentative, Tracking

MIN_SIDE = 4.0  # Pixels.
_MAX_SIDE = 1.2  # Frame sides.
_DOUBT = 0.7  # An identity below this calls every assistant in.
_SPEED_RATE = 0.2


class Loop:
    """``pose`` is the best guess, ``score`` the belief in it, and ``found`` the verdict."""

    def __init__(self, settings: Settings, frame: Frame, pose: Pose) -> None:
        self._threshold = settings.loss_threshold
        self.localiser = Localiser(settings, frame, pose)
        self._judge = Judge(self.localiser)
        self._scale = settings.scale.start(frame, pose)
        self._scanner = Scanner(self._judge.thumbnails, self.localiser.colours)
        self._memory = ExemplarMemory(self.localiser, self._scanner, frame, pose)
        self._state: State = Tracking()
        self._first = pose
        self._frame_size = frame.size
        self._frames = 0
        self._speed = 0.0  # Pixels a frame.
        self.pose = pose
        self.score = 1.0

    @property
    def found(self) -> bool:
        return not isinstance(self._state, Lost)

    def step(self, frame: Frame) -> Steps[None]:
        self._frames += 1
        if frame.size != self._frame_size:
            yield from self._follow_resize(frame)
        if not isinstance(self._state, Lost):
            yield from self._follow(frame)
        elif judged := (yield from self._state.recovery.step(frame)):
            self.score, self._state = self._state.recovery.score, Tentative(self._state.recovery)
            yield from self._accept(frame, judged)
        if isinstance(self._state, Lost):
            recovery = self._state.recovery
            self.score = recovery.score
            self.pose = recovery.guess = self._confined(recovery.guess)

    def place(self, frame: Frame, pose: Pose) -> Steps[None]:
        """Take it on trust that the target is about here, and learn how it looks now."""
        self._frame_size, self._state = frame.size, Tracking()
        pose = self._confined(pose)
        given = yield from self._judged(frame, pose)
        own = yield from self._judged(frame, self._confined(self.pose))
        # Where the model sees its target inside the given box, its own alignment is the finer one.
        agreeing = [j for j in (own, given) if beside(pose, j.detection.pose, 0.5) and _identity(j) >= _DOUBT]
        if not agreeing:
            self.localiser.move(given.detection, 0.0, 0.0)
            given = self._judge.trust(given.detection)
        yield from self._accept(frame, max(agreeing, key=_identity, default=given))
        if not agreeing:
            self._memory.add(frame, self.pose)
        self.score = 1.0

    def _judged(self, frame: Frame, pose: Pose) -> Steps[Judged]:
        return self._judge((yield from self.localiser.localise(frame, pose)))

    def _follow(self, frame: Frame) -> Steps[None]:
        detection = yield from self.localiser.localise(frame, self.pose, self._scale.candidates())
        judged = self._judge(detection)
        doubtful = min(judged.verdict.identity, judged.verdict.continuity) < _DOUBT
        if (yield from self.localiser.consult(frame, detection, 0 if doubtful else self._frames)):
            judged = self._judge(detection)
        self.score = self._judge.score(judged)
        if self.score < self._threshold:
            self._lose(frame, judged)
            return
        if isinstance(self._state, Tentative):
            if self._state.recovery.on_probation:
                judged = (yield from self._state.recovery.challenge(frame, detection.pose)) or judged
            else:
                self._state = Tracking()
        self._speed += _SPEED_RATE * (math.dist(self.pose[:2], judged.detection.pose[:2]) - self._speed)
        yield from self._accept(frame, judged)

    def _lose(self, frame: Frame, judged: Judged) -> None:
        models = (self.localiser, self._judge, self._scanner, self._memory.verifier())
        self._state = Lost(Recovery(*models, self._threshold, self.pose, self._speed))
        self._state.recovery.begin(frame, judged)

    def _accept(self, frame: Frame, judged: Judged) -> Steps[None]:
        pose = judged.detection.pose
        if self._scale.unsure:
            pose = yield from self.localiser.resized(frame, judged.detection)
        self.localiser.learn(judged.detection)
        self._judge.learn(judged)
        self.pose = self._confined(self._scale.refine(frame, pose))
        if self._threshold:
            yield from self._memory.collect(frame, self.pose)

    def _follow_resize(self, frame: Frame) -> Steps[None]:
        """A frame of another size may be cropped or rescaled. It is cropped unless rescaled clearly fits."""
        across, down = (new / old for new, old in zip(frame.size, self._frame_size, strict=True))
        self._frame_size = frame.size
        zoom = (across * down) ** 0.5
        rescaled = self._confined(
            self.pose._replace(x=self.pose.x * across, y=self.pose.y * down).scaled(zoom, zoom)
        )
        self.pose = self._confined(self.pose)
        judged = yield from self._judged(frame, self.pose)
        other = yield from self._judged(frame, rescaled)
        if _identity(other) > max(_identity(judged), _DOUBT):
            self.pose, judged = rescaled, other
        if self.found:
            self._state = Tracking()
        else:
            self._lose(frame, judged)

    def _confined(self, pose: Pose) -> Pose:
        """Neither vanishing, nor outgrowing the frame, nor farther out of it than the first box was."""
        x, y, width, height, angle = pose
        columns, rows = self._frame_size
        if (
            0 <= x <= columns
            and 0 <= y <= rows
            and MIN_SIDE <= width <= columns
            and MIN_SIDE <= height <= rows
        ):
            return pose
        first = self._first
        most = min(
            max(_MAX_SIDE * columns, first.width) / width, max(_MAX_SIDE * rows, first.height) / height
        )
        factor = max(min(most, 1.0), MIN_SIDE / min(width, height))
        width, height = width * factor, height * factor
        return Pose(
            _inside(x, first.x, width, columns), _inside(y, first.y, height, rows), width, height, angle
        )


def _identity(judged: Judged) -> float:
    return judged.verdict.identity


def _inside(centre: float, first: float, side: float, limit: int) -> float:
    slack = min(max(-first, first - limit, 0.0), max(side / 2 - 1, 0.0))
    return min(max(centre, -slack), limit + slack)
