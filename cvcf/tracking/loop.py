"""The one tracking loop: look, judge, then either learn or search."""

import math

from cvcf.appearance.model import Appearance, Sighting
from cvcf.boxes import Pose, beside
from cvcf.features.steps import Steps
from cvcf.patches import Frame
from cvcf.redetection.memory import Gallery
from cvcf.redetection.recovery import Recovery
from cvcf.tracking.settings import Settings

MIN_SIDE = 4.0  # Pixels.
_MAX_SIDE = 1.2  # Frame sides.
_DOUBT = 0.7  # An identity below this calls every assistant in.
_SPEED_RATE = 0.2


class Loop:
    """``pose`` is the best guess, ``score`` the belief in it, and ``found`` the verdict."""

    def __init__(self, settings: Settings, frame: Frame, pose: Pose) -> None:
        self._threshold = settings.loss_threshold
        self._assisted = bool(settings.assistants)
        self.appearance = Appearance(settings, frame, pose)
        self._scale = settings.scale.start(frame, pose)
        self._gallery = Gallery(self.appearance, frame, pose)
        self._recovery: Recovery | None = None
        self._settled: Recovery | None = None  # The last one, while it is open to appeal.
        self._first = pose
        self._frame_size = frame.size
        self._frames = 0
        self._speed = 0.0  # Pixels a frame.
        self.pose = pose
        self.score = 1.0

    @property
    def found(self) -> bool:
        return self._recovery is None

    def step(self, frame: Frame) -> Steps[None]:
        self._frames += 1
        if frame.size != self._frame_size:
            yield from self._follow_resize(frame)
        if self._recovery is None:
            yield from self._follow(frame)
        elif sighting := (yield from self._recovery.step(frame)):
            self.score, self._settled = self._recovery.score, self._recovery
            yield from self._accept(frame, sighting)
        if self._recovery is not None:
            self.score = self._recovery.score
            self.pose = self._recovery.guess = self._confined(self._recovery.guess)

    def place(self, frame: Frame, pose: Pose) -> Steps[None]:
        """Take it on trust that the target is about here, and learn how it looks now."""
        self._frame_size, self._settled = frame.size, None
        pose = self._confined(pose)
        given = yield from self.appearance.look(frame, pose)
        own = yield from self.appearance.look(frame, self._confined(self.pose))
        # Where the model sees its target inside the given box, its own alignment is the finer one.
        agreeing = [s for s in (own, given) if beside(pose, s.pose, 0.5) and s.verdict.identity >= _DOUBT]
        if not agreeing:
            self.appearance.trust(given)
        yield from self._accept(frame, max(agreeing, key=_identity, default=given))
        if not agreeing:
            self._gallery.add(frame, self.pose)
        self.score = 1.0

    def _follow(self, frame: Frame) -> Steps[None]:
        sighting = yield from self.appearance.look(frame, self.pose, self._scale.candidates())
        if self._assisted:
            doubtful = min(sighting.verdict.identity, sighting.verdict.continuity) < _DOUBT
            yield from self.appearance.consult(frame, sighting, 0 if doubtful else self._frames)
        self.score = self.appearance.score(sighting)
        if self.score < self._threshold:
            self._lose(frame, sighting)
            return
        if self._settled and not self._settled.open_to_appeal:
            self._settled = None
        if self._settled:
            sighting = (yield from self._settled.appeal(frame, sighting.pose)) or sighting
        self._speed += _SPEED_RATE * (math.dist(self.pose[:2], sighting.pose[:2]) - self._speed)
        yield from self._accept(frame, sighting)

    def _lose(self, frame: Frame, sighting: Sighting) -> None:
        recogniser = self._gallery.recogniser()
        self._recovery = Recovery(self.appearance, recogniser, self._threshold, self.pose, self._speed)
        self._recovery.begin(frame, sighting)

    def _accept(self, frame: Frame, sighting: Sighting) -> Steps[None]:
        self._recovery = None
        pose = sighting.pose
        if self._assisted and self._scale.unsure:
            pose = yield from self.appearance.resized(frame, sighting)
        self.appearance.learn(sighting)
        self.pose = self._confined(self._scale.refine(frame, pose))
        if self._threshold:
            yield from self._gallery.collect(frame, self.pose)

    def _follow_resize(self, frame: Frame) -> Steps[None]:
        """A frame of another size may be cropped or rescaled. It is cropped unless rescaled clearly fits."""
        across, down = (new / old for new, old in zip(frame.size, self._frame_size, strict=True))
        self._frame_size, self._settled = frame.size, None
        zoom = (across * down) ** 0.5
        rescaled = self._confined(
            self.pose._replace(x=self.pose.x * across, y=self.pose.y * down).scaled(zoom, zoom)
        )
        self.pose = self._confined(self.pose)
        sighting = yield from self.appearance.look(frame, self.pose)
        other = yield from self.appearance.look(frame, rescaled)
        if other.verdict.identity > max(sighting.verdict.identity, _DOUBT):
            self.pose, sighting = rescaled, other
        if self._recovery is not None:
            self._lose(frame, sighting)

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


def _identity(sighting: Sighting) -> float:
    return sighting.verdict.identity


def _inside(centre: float, first: float, side: float, limit: int) -> float:
    slack = min(max(-first, first - limit, 0.0), max(side / 2 - 1, 0.0))
    return min(max(centre, -slack), limit + slack)
