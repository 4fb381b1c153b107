"""The one tracking loop: look, judge, then either learn or search."""

import math

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.appearance import Appearance, Sighting
from cvcf.tracking.batching import Steps
from cvcf.tracking.confidence import Confidence
from cvcf.tracking.search import Search
from cvcf.tracking.settings import Settings

MIN_SIDE = 4.0  # Pixels.
_SAME_SIZE = [(1.0, 1.0)]
_DOUBT = 0.7  # Scores below this call every assistant in.
_PROPOSALS = 2
_NEAR = 0.0
_FAR = 0.4
_REDO = 9


class Loop:
    """``pose`` is the best guess, ``score`` the belief in it, and ``found`` the verdict."""

    def __init__(self, settings: Settings, frame: Frame, pose: Pose) -> None:
        self._settings = settings
        self.appearance = Appearance(settings, frame, pose)
        self._scale = settings.scale.start(frame, pose)
        self._confidence = Confidence()
        self._first = pose
        self._frame_size = frame.size
        self._frames = 0
        self._search: Search | None = None
        self._suspect: Pose | None = None
        self.pose = pose
        self.score = 1.0

    @property
    def found(self) -> bool:
        return self._search is None

    def step(self, frame: Frame) -> Steps[None]:
        self._frames += 1
        if frame.size != self._frame_size:
            yield from self._follow_resize(frame)
        sighting = yield from (
            self._follow(frame) if self._search is None else self._recover(frame, self._search)
        )
        if sighting is not None:
            self._accept(frame, sighting)

    def place(self, frame: Frame, pose: Pose) -> Steps[None]:
        """Take it on trust that the target is about here, and learn how it looks now."""
        self._frame_size = frame.size
        pose = self._confined(pose)
        given = yield from self._glance(frame, pose)
        own = yield from self._glance(frame, self._confined(self.pose))
        # Where the model sees its target inside the given box, its own alignment is the finer one.
        agreeing = [
            sighting
            for sighting in (own, given)
            if math.dist(sighting.pose[:2], pose[:2]) < min(pose.width, pose.height) / 2
            and self._judge(sighting) >= _DOUBT
        ]
        if not agreeing:
            self.appearance.locate(given, (0.0, 0.0))
            self._confidence.restart(given.evidence)
        self._accept(frame, max(agreeing, key=self._judge, default=given))
        self.score = 1.0

    def _follow(self, frame: Frame) -> Steps[Sighting | None]:
        sighting = yield from self.appearance.look(frame, self.pose, self._scale.candidates())
        doubtful = self._judge(sighting) < _DOUBT
        due = [
            index
            for index, assistant in enumerate(self._settings.assistants)
            if doubtful or self._frames % assistant.assistant_interval == 0
        ]
        if due:
            yield from self.appearance.consult(frame, sighting, due)
        if math.hypot(*sighting.offset) > _REDO:
            again = yield from self._glance(frame, sighting.pose)
            if math.hypot(*again.offset) < 0.06:
                sighting = again
        self.score = self._judge(sighting)
        if self.score >= self._settings.loss_threshold:
            return sighting
        self._search = Search(self.pose)
        return None

    def _recover(self, frame: Frame, search: Search) -> Steps[Sighting | None]:
        """Try the last place, then others. A far one must convince twice running, and by more."""
        threshold = self._settings.loss_threshold
        near = yield from self._glance(frame, self.pose)
        yield from self._second_opinions(frame, near)
        self.score = self._judge(near)
        suspect, self._suspect = self._suspect, None
        if self.score >= threshold + _NEAR * (1 - threshold):
            return near
        if self.score >= threshold / 2:
            self.pose = self._confined(near.pose)
        places = (
            search.propose(frame, self.appearance.thumbnail, _PROPOSALS) if suspect is None else [suspect]
        )
        sightings = []
        for place in places:
            sightings.append((yield from self._glance(frame, place)))
        if sightings:
            far = max(sightings, key=self._judge)
            if suspect is not None:
                yield from self._second_opinions(frame, far)
            score = self._judge(far)
            if score >= threshold + _FAR * (1 - threshold):
                if suspect is not None:
                    self.score = score
                    return far
                self._suspect = far.pose
        return None

    def _follow_resize(self, frame: Frame) -> Steps[None]:
        """A frame of another size may be cropped or rescaled: keep the reading that fits better."""
        across, down = (new / old for new, old in zip(frame.size, self._frame_size, strict=True))
        self._frame_size = frame.size
        rescaled = self.pose._replace(x=self.pose.x * across, y=self.pose.y * down).scaled(across, down)
        scores = {}
        for pose in (self._confined(self.pose), self._confined(rescaled)):
            scores[pose] = self._judge((yield from self._glance(frame, pose)))
        self.pose = max(scores, key=scores.__getitem__)
        if self._search is not None:
            self._search, self._suspect = Search(self.pose), None

    def _glance(self, frame: Frame, pose: Pose) -> Steps[Sighting]:
        return self.appearance.look(frame, pose, _SAME_SIZE)

    def _second_opinions(self, frame: Frame, sighting: Sighting) -> Steps[None]:
        if self._settings.assistants:
            yield from self.appearance.consult(frame, sighting, list(range(len(self._settings.assistants))))

    def _judge(self, sighting: Sighting) -> float:
        return self._confidence.score(sighting.evidence)

    def _accept(self, frame: Frame, sighting: Sighting) -> None:
        self._search = self._suspect = None
        self.appearance.learn(sighting)
        self._confidence.learn(sighting.evidence)
        self.pose = self._confined(self._scale.refine(frame, self._confined(sighting.pose)))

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
