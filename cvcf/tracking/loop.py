"""The one tracking loop: look, judge, then either learn or search."""

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.appearance import Appearance, Sighting
from cvcf.tracking.batching import Steps
from cvcf.tracking.confidence import Confidence
from cvcf.tracking.recovery import Recovery
from cvcf.tracking.rivals import Rivals, beside
from cvcf.tracking.search import likely_places
from cvcf.tracking.settings import Settings

MIN_SIDE = 4.0  # Pixels.
_DOUBT = 0.7  # Scores below this call every assistant in.
_SURVEY_INTERVAL = 20  # Frames.
_RIVAL_LIKENESS = 0.45


class Loop:
    """``pose`` is the best guess, ``score`` the belief in it, and ``found`` the verdict."""

    def __init__(self, settings: Settings, frame: Frame, pose: Pose) -> None:
        self._threshold = settings.loss_threshold
        self.appearance = Appearance(settings, frame, pose)
        self._scale = settings.scale.start(frame, pose)
        self._confidence = Confidence(self.appearance.first_evidence)
        self._rivals = Rivals()
        self._recovery: Recovery | None = None
        self._first = pose
        self._frame_size = frame.size
        self._frames = 0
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
            return
        sighting = yield from self._recovery.step(frame)
        self.score = self._recovery.score
        self.pose = self._recovery.guess = self._confined(self._recovery.guess)
        if sighting is not None:
            self._accept(frame, sighting)

    def place(self, frame: Frame, pose: Pose) -> Steps[None]:
        """Take it on trust that the target is about here, and learn how it looks now."""
        self._frame_size = frame.size
        pose = self._confined(pose)
        given = yield from self.appearance.look(frame, pose)
        own = yield from self.appearance.look(frame, self._confined(self.pose))
        # Where the model sees its target inside the given box, its own alignment is the finer one.
        agreeing = [s for s in (own, given) if beside(pose, s.pose, 0.5) and self._identity(s) >= _DOUBT]
        if not agreeing:
            self.appearance.locate(given, (0.0, 0.0))
            self._confidence = Confidence(given.evidence)
        self._accept(frame, max(agreeing, key=self._identity, default=given))
        self.score = 1.0

    def _follow(self, frame: Frame) -> Steps[None]:
        sighting = yield from self.appearance.look(frame, self.pose, self._scale.candidates())
        doubtful = self._identity(sighting) < _DOUBT
        yield from self.appearance.consult(frame, sighting, 0 if doubtful else self._frames)
        self.score = self._confidence.continuity(sighting.evidence)
        if self.score < self._threshold:
            if self.score >= 0.8 * self._threshold:
                self.pose = self._confined(sighting.pose)
            self._lose(self._identity(sighting))
            return
        self._accept(frame, sighting)
        if self._frames % _SURVEY_INTERVAL == 1 and self._threshold > 0:
            yield from self._survey(frame)

    def _lose(self, clutter: float = 0.0) -> None:
        self._recovery = Recovery(
            self.appearance, self._confidence, self._rivals, self._threshold, self.pose, clutter
        )

    def _accept(self, frame: Frame, sighting: Sighting) -> None:
        self._recovery = None
        self.appearance.learn(sighting)
        self._confidence.learn(sighting.evidence)
        self.pose = self._confined(self._scale.refine(frame, self._confined(sighting.pose)))

    def _survey(self, frame: Frame) -> Steps[None]:
        """Note the likeliest look-alike around the target."""
        for place in likely_places(
            frame, self.appearance, self.pose, 1, avoid=[self.pose], least=_RIVAL_LIKENESS
        ):
            rival = yield from self.appearance.look(frame, place)
            if not beside(self.pose, rival.pose) and self._identity(rival) >= self._threshold:
                self._rivals.note(rival.pose, self._identity(rival))

    def _follow_resize(self, frame: Frame) -> Steps[None]:
        """A frame of another size may be cropped or rescaled: keep the reading that fits better."""
        across, down = (new / old for new, old in zip(frame.size, self._frame_size, strict=True))
        self._frame_size = frame.size
        rescaled = self.pose._replace(x=self.pose.x * across, y=self.pose.y * down).scaled(across, down)
        scores = {}
        for pose in (self._confined(self.pose), self._confined(rescaled)):
            scores[pose] = self._identity((yield from self.appearance.look(frame, pose)))
        self.pose = max(scores, key=scores.__getitem__)
        if not self.found:
            self._lose()

    def _identity(self, sighting: Sighting) -> float:
        return self._confidence.identity(sighting.evidence)

    def _confined(self, pose: Pose) -> Pose:
        """Neither vanishing, nor outgrowing the frame, nor farther out of it than the first box was."""
        columns, rows = self._frame_size
        first = self._first
        most = min(max(1.2 * columns, first.width) / pose.width, max(1.2 * rows, first.height) / pose.height)
        factor = max(min(most, 1.0), MIN_SIDE / min(pose.width, pose.height))
        width, height = pose.width * factor, pose.height * factor
        return Pose(
            _inside(pose.x, first.x, width, columns),
            _inside(pose.y, first.y, height, rows),
            width,
            height,
            pose.angle,
        )


def _inside(centre: float, first: float, side: float, limit: int) -> float:
    slack = min(max(-first, first - limit, 0.0), max(side / 2 - 1, 0.0))
    return min(max(centre, -slack), limit + slack)
