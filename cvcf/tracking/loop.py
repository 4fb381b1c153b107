"""The one tracking loop: localise, judge, then learn or search."""

from cvcf.appearance.exemplars import exemplars_of, is_blank
from cvcf.appearance.localiser import Detection, Localiser
from cvcf.boxes import Pose, beside
from cvcf.confidence.cues import FIRST
from cvcf.confidence.judge import TRUSTED, Judge, Verdict
from cvcf.features.steps import Steps
from cvcf.patches import Frame
from cvcf.redetection.recovery import Recovery
from cvcf.redetection.search import survey
from cvcf.tracking.motion import Motion, confined
from cvcf.tracking.settings import Settings
from cvcf.tracking.states import Lost, State, Tentative, Tracking
from cvcf.tracking.stillness import Stillness

_LET_GO = 0.1  # Of the loss threshold: the score under which a box is no longer even followed.
_COLLAPSE = 0.2  # Nor is one whose score falls under the threshold and to this share of the last.
_RETURN = 0.5  # Of the way from the threshold to 1: many candidates are tried, so each must be this sure.
_CERTAIN = 0.99
# In frames.
_PROBATION = 20
_REMEMBER_EVERY = 12
_DRIFT = 3  # After so many untrusted ones, what the filters have learned is suspect.


class Loop:
    """``pose`` is the best guess, and ``score`` the probability that it is on the target."""

    def __init__(self, settings: Settings, frame: Frame, pose: Pose) -> None:
        self._threshold = settings.loss_threshold
        self._bar = self._threshold + _RETURN * (1 - self._threshold)
        self.localiser = Localiser(settings, frame, pose)
        self._scale = settings.scale.start(frame, pose)
        exemplar = exemplars_of(frame, [pose])[0]
        self.is_blank = is_blank(frame, pose)  # Then there is nothing to follow or to search for.
        self.judge = Judge(exemplar, pose, self.localiser.first_embedding)
        self.judge.memory.add([], survey(self.localiser, self.judge, frame, pose, 0.0, neighbours=6))
        self._motion = Motion()
        self._state: State = Tracking()
        self._first, self._frame_size = pose, frame.size
        self._frames = self._remembered = 0
        self._checkpoints: list[Verdict] = []  # A trusted frame to go back to, and the next one.
        self._stillness = Stillness()
        self._stillness.watch(frame, pose, pose)
        self.pose = pose
        self.score = 0.0 if self.is_blank else 1.0

    @property
    def found(self) -> bool:
        return self.score >= self._threshold

    def step(self, frame: Frame) -> Steps[None]:
        if self.is_blank or (self._state == Tracking() and self._stillness.is_repeat(frame, self.pose)):
            return
        self._frames += 1
        if frame.size != self._frame_size:
            yield from self._follow_resize(frame)
        before, was_lost = self.pose, isinstance(self._state, Lost)
        if not was_lost:
            yield from self._follow(frame)
        if isinstance(self._state, Lost):
            yield from self._search(frame, self._state.recovery)
        if was_lost or not self.found:
            self._motion.stop()
        else:
            self._motion.observe(before, self.pose)
            self._stillness.watch(frame, before, self.pose)

    def place(self, frame: Frame, pose: Pose) -> Steps[None]:
        """Take it on trust that the target is about here, and learn how it looks now."""
        self._frame_size, self._state = frame.size, Tracking()
        if self.score >= TRUSTED and beside(pose, self.pose, 0.5) and self.judge.has_learned(frame):
            self.score = 1.0  # It agrees with this frame's update.
            return
        pose = self._confined(pose)
        given = yield from self._judged(frame, pose)
        own = yield from self._judged(frame, self._confined(self.pose))
        # Where the model sees its target inside the given box, its own alignment is the finer one.
        if agreeing := [v for v in (own, given) if beside(pose, v.pose, 0.5) and v.score >= TRUSTED]:
            verdict = max(agreeing, key=lambda verdict: verdict.score)
        else:
            self.localiser.move(given.detection, 0.0, 0.0)
            verdict = self._trust(frame, given.detection)
        verdict.score = 1.0
        self._accept(frame, verdict)
        self._motion.stop()

    def _follow(self, frame: Frame) -> Steps[None]:
        expected = self._confined(self._motion.predict(self.pose))
        detection = yield from self.localiser.localise(frame, expected, self._scale)
        yield from self.localiser.consult(frame, detection, self._frames if self._checkpoints else 0)
        verdict = self.judge.held(frame, detection, expected)
        if verdict.score < TRUSTED and (yield from self.localiser.consult(frame, detection)):
            verdict = self.judge.held(frame, detection, expected)
        if verdict.is_relit and self.found:
            self.localiser.relearn_colours(detection)
            self.judge.references[FIRST] = verdict.exemplar
            verdict = self._trust(frame, detection)
            verdict.score = self.score
        match self._state:
            case _ if verdict.score < max(
                _LET_GO * self._threshold, min(_COLLAPSE * self.score, self._threshold)
            ):
                on_probation = isinstance(self._state, Tentative) and self._frames <= self._state.until
                self._state = Lost(self._recovery(), on_probation)
                self._undo_drift()
                return
            case Tracking() if verdict.score < self._threshold:
                self._state = Tentative(self._recovery(), 0.0, self._frames)
            case Tentative(until=until) if self._frames > until and verdict.score >= self._threshold:
                self._state = Tracking()
            case Tentative(recovery, bar):
                other = yield from recovery.best_candidate(frame, verdict.pose)
                if other and other.score >= max(bar, self._bar):
                    self._undo_drift()
                    verdict = self._take(recovery, other)
        self._accept(frame, verdict)

    def _search(self, frame: Frame, recovery: Recovery) -> Steps[None]:
        best = yield from recovery.best_candidate(frame)
        if best and best.score >= self._bar:
            self._accept(frame, self._take(recovery, best))
        else:
            self.score = min(recovery.score, 0.99 * self._threshold)
            self.pose = recovery.guess = self._confined(recovery.guess)

    @property
    def _has_drifted(self) -> bool:
        return bool(self._checkpoints) and self.judge.untrusted >= _DRIFT

    def _recovery(self) -> Recovery:
        trusted = self._checkpoints[0].pose if self._has_drifted else self.pose
        return Recovery(self.localiser, self.judge, self.pose, trusted)

    def _undo_drift(self) -> None:
        if self._has_drifted:
            self.localiser.unlearn(self._checkpoints[0].detection, self.judge.untrusted + _REMEMBER_EVERY)
            self.judge.recall(self._checkpoints[0])
        del self._checkpoints[1:]

    def _take(self, recovery: Recovery, candidate: Verdict) -> Verdict:
        certain = candidate.score >= _CERTAIN and beside(recovery.guess, candidate.pose)
        # A switch from one likely box to a likelier one is final, or two twins would take turns.
        switched = isinstance(self._state, Tentative) and self._state.bar > self._bar
        if switched or (certain and not (isinstance(self._state, Lost) and self._state.on_probation)):
            self._state = Tracking()
        else:
            self._state = Tentative(recovery, (1 + candidate.score) / 2, self._frames + _PROBATION)
        return candidate

    def _accept(self, frame: Frame, verdict: Verdict) -> None:
        pose, self.score = verdict.pose, verdict.score
        if self._scale.unsure and self.found:
            pose = self.localiser.resized(frame, verdict.detection, self._scale.doubt)
        self.localiser.learn(verdict.detection)
        self.judge.learn(verdict)
        pose = self._scale.refine(frame, pose) if self.found else Pose(pose.x, pose.y, *self.pose[2:])
        self.pose = self._confined(pose)
        due = self._frames >= self._remembered + _REMEMBER_EVERY
        if not self._checkpoints:
            self._checkpoints = [verdict]
        elif due and verdict.score >= TRUSTED and isinstance(self._state, Tracking):
            # A frame enters the memory only once a later one is trusted too.
            self._checkpoints, self._remembered = [self._checkpoints[-1], verdict], self._frames
            distractors = survey(self.localiser, self.judge, frame, self.pose, self._frames)
            self.judge.remember(self._checkpoints[0], distractors)

    def _judged(self, frame: Frame, pose: Pose) -> Steps[Verdict]:
        detection = yield from self.localiser.localise(frame, pose)
        return self.judge.held(frame, detection, detection.pose)

    def _trust(self, frame: Frame, detection: Detection) -> Verdict:
        self.judge.trust(self.judge.held(frame, detection, detection.pose))
        self._checkpoints = []
        return self.judge.held(frame, detection, detection.pose)

    def _follow_resize(self, frame: Frame) -> Steps[None]:
        """A frame of another size may be cropped or rescaled. It is cropped unless rescaled clearly fits."""
        across, down = (new / old for new, old in zip(frame.size, self._frame_size, strict=True))
        self._frame_size, zoom = frame.size, (across * down) ** 0.5
        rescaled = self.pose._replace(x=self.pose.x * across, y=self.pose.y * down).scaled(zoom, zoom)
        self.pose, rescaled = self._confined(self.pose), self._confined(rescaled)
        cropped = yield from self._judged(frame, self.pose)
        if (yield from self._judged(frame, rescaled)).score > max(cropped.score, 0.5):
            self.pose, self._first, self._checkpoints = rescaled, self._first.scaled(zoom, zoom), []
        self._motion.stop()
        self._state = Lost(self._recovery()) if isinstance(self._state, Lost) else Tracking()

    def _confined(self, pose: Pose) -> Pose:
        return confined(pose, self._first, self._frame_size)
