"""The one tracking loop: localise, judge, then learn or search."""

from cvcf.appearance.exemplars import exemplars_of, is_blank
from cvcf.appearance.localiser import Detection
from cvcf.appearance.memory import ExemplarMemory
from cvcf.boxes import Pose, beside
from cvcf.confidence.judge import SAFE, TRUSTED, Judge
from cvcf.confidence.verdict import Verdict
from cvcf.features.steps import Steps
from cvcf.patches import Frame
from cvcf.redetection.follower import Follower, height_of
from cvcf.redetection.recovery import PROMISING, Recovery
from cvcf.redetection.search import survey
from cvcf.tracking.exposure import Exposure
from cvcf.tracking.glimpse import Glimpse
from cvcf.tracking.motion import Motion, confined
from cvcf.tracking.settings import Settings
from cvcf.tracking.states import Lost, State, Tentative, Tracking

_LET_GO = 0.15  # Of the loss threshold: the score under which a box is no longer even followed.
_WORTH_FOLLOWING = 0.3  # Likewise, the score from which a candidate is followed.
_LEAD = 0.1  # By so much a candidate must beat the followed box.
_RISE = 0.15  # A frame, for a weak candidate: once followed, it resembles itself.
_CERTAIN, _STEADY = 0.95, 0.15  # Such a score stands while the response stays within this of its own.
# In frames.
_STANDS = 3
_BLINK = 4  # A look-alike wins whenever the target blinks, so a doubt must outlast this.
_PROBATION = 20
_SEARCH_EVERY = 3  # While the box on probation scores well.
_REMEMBER_EVERY, _YOUNG = 12, 72  # An older memory is full, and is renewed half as often.


class Loop:
    """``pose`` is the best guess, and ``score`` the probability that it is on the target."""

    def __init__(self, settings: Settings, frame: Frame, pose: Pose) -> None:
        self._threshold = settings.loss_threshold
        self._bar = _WORTH_FOLLOWING * self._threshold
        self.is_blank = is_blank(frame, pose)  # Then there is nothing to follow or to search for.
        self._exposure = Exposure(frame, pose)
        exemplar = exemplars_of(frame, [pose])[0]
        self.follower = Follower(settings, frame, pose, exemplar)
        self._trusted: Follower | None = None  # As it was before it learned anything doubtful.
        memory = ExemplarMemory(exemplar, survey(self.follower, frame, 0.0, neighbours=6))
        self.judge = Judge(memory, pose, self.follower.localiser.first_embedding)
        self._motion, self._glimpse = Motion(), Glimpse(frame, pose)
        self._state: State = Tracking()
        self._first, self._frame_size = pose, frame.size
        self._frames = self._judged_at = self._remembered_at = self._forked_at = 0
        self._height = 0.0  # Of the response, when last judged.
        # A frame enters the memory only once a later one is trusted too.
        self._pending: Verdict | None = None
        self.pose = pose
        self.score = 0.0 if self.is_blank else 1.0

    @property
    def found(self) -> bool:
        return self.score >= self._threshold

    def step(self, frame: Frame) -> Steps[None]:
        frame.gain = self._exposure.gain
        if frame.size != self._frame_size and not self.is_blank:
            yield from self._follow_resize(frame)
        elif self.is_blank or (self._motion.is_at_rest(self.pose) and self._has_learned(frame)):
            return
        self._frames = self.judge.time = self._frames + 1
        before, was_followed = self.follower.pose, not isinstance(self._state, Lost)
        if was_followed:
            yield from self._follow(frame)
        else:
            self._exposure.adapt(frame)
        if isinstance(state := self._state, Lost):
            if best := (yield from state.recovery.best_candidate(frame, self._bar)):
                self._take(frame, state.recovery, best, best.score)
            else:
                self._guess(state.recovery)
        if was_followed and not isinstance(self._state, Lost):
            self._motion.observe(before, self.follower.pose)
        else:
            self._motion.stop()

    def place(self, frame: Frame, pose: Pose) -> Steps[None]:
        """Take it on trust that the target is about here, and learn how it looks now."""
        self._exposure.adapt(frame)
        if self.score >= TRUSTED and beside(pose, self.pose, 0.5) and self._has_learned(frame):
            self.score = 1.0  # It agrees with this frame's update.
            return
        if self._trusted and not (self.found and beside(pose, self.pose, 0.5)):
            self.follower = self._trusted
        self._frame_size, self._state = frame.size, Tracking()
        pose = self._confined(pose)
        given = yield from self._judged(frame, pose)
        own = yield from self._judged(frame, self._confined(self.pose))
        # Where the model sees its target inside the given box, its own alignment is the finer one.
        if agreeing := [v for v in (own, given) if beside(pose, v.pose, 0.5) and v.score >= TRUSTED]:
            verdict = max(agreeing, key=lambda verdict: height_of(verdict.detection))
        else:
            self.follower.localiser.move(given.detection, 0.0, 0.0)
            verdict = self._trust(frame, given.detection)
        verdict.score = 1.0
        self._motion.stop()
        self._accept(frame, verdict.detection, verdict)

    def _has_learned(self, frame: Frame) -> bool:
        return isinstance(self._state, Tracking) and self._glimpse.is_repeat(frame)

    def _follow(self, frame: Frame) -> Steps[None]:
        follower, is_easy = self.follower, self._is_easy()
        last = follower.history.held
        if last and self.found and isinstance(self._state, Tentative) and self._glimpse.is_repeat(frame):
            yield from self._gives_way(frame, last)  # Its verdict stands, but the search goes on.
            return
        may_rest = is_easy and follower.may_rest(self._frames)
        if may_rest and (pose := self._glimpse.aligned(frame, self._motion.continued(follower.pose))):
            self.pose = follower.pose = self._confined(follower.rest(frame, pose))
            return
        self._exposure.adapt(frame)
        expected = self._confined(self._motion.predict(follower.pose))
        detection = yield from follower.localiser.localise(frame, expected, follower.scale)
        is_sure = self.score >= _CERTAIN and not follower.scale.unsure
        beat = self._frames * (1 if is_sure else 2)  # Assistants are then due up to twice as often.
        asked = yield from follower.consult(frame, detection, beat if self._pending else 0)
        height = height_of(detection)
        verdict = None
        if asked or not (is_easy and abs(height - self._height) < _STEADY * height):
            self._height, self._judged_at = height, self._frames
            verdict = yield from self._verdict(frame, detection, expected)
            if (yield from self._gives_way(frame, verdict)):
                return
        self._accept(frame, detection, verdict)
        state = self._state
        if (
            not self.found
            and isinstance(state, Tentative)
            and self.score < max(state.recovery.score, PROMISING)
        ):
            self._guess(state.recovery)

    def _is_easy(self) -> bool:
        """Whether the last score may stand for this frame too, if the target looks the same."""
        is_fresh = self._frames <= self._judged_at + _STANDS and self.follower.history.frames > _STANDS
        return is_fresh and self.score >= _CERTAIN and not self._trusted

    def _verdict(self, frame: Frame, detection: Detection, expected: Pose) -> Steps[Verdict]:
        follower = self.follower
        verdict = self.judge.held(frame, detection, expected, follower.history)
        if verdict.score < TRUSTED and (yield from follower.consult(frame, detection)):
            verdict = self.judge.held(frame, detection, expected, follower.history)
        if verdict.is_background:
            verdict.score /= 2  # The model leans on the follower, which has learned the occluder by now.
        if isinstance(self._state, Tentative) and self._state.taken_at < self._threshold:
            verdict.score = min(verdict.score, self.score + _RISE)
        if verdict.is_relit and self.found:
            self._trusted = self._pending = None  # They know only the old light.
            follower.localiser.relearn_colours(detection)
            follower.history.references[:] = verdict.exemplar
            self.judge.remember(verdict, [])
            # The cues go on from the last frame's, as if the light had always been so.
            verdict.inputs, verdict.score = (follower.history.held or verdict).inputs, self.score
        return verdict

    def _gives_way(self, frame: Frame, verdict: Verdict) -> Steps[bool]:
        """Move on to the state that a verdict calls for, and say if its box is given up."""
        state, is_found = self._state, verdict.score >= self._threshold
        if verdict.score < _LET_GO * self._threshold or (not is_found and verdict.is_break):
            self.follower = self._trusted = self._trusted or self.follower
            self._state = Lost(state.recovery if isinstance(state, Tentative) else self._recovery())
            if not isinstance(state, Tentative) or state.taken_at == 1:
                self._state.recovery.intruder = verdict.exemplar
            return True
        if self._threshold and verdict.score < max(SAFE, self._threshold) and not self._trusted:
            self._trusted, self._forked_at = self.follower.fork(), self._frames
        if is_found and not (isinstance(state, Tentative) and self._frames <= state.until):
            self._state = Tracking()
            return False
        if not isinstance(state, Tentative):
            state = self._state = Tentative(self._recovery(), self._frames, self._frames + _BLINK)
        if not is_found:  # The longer the doubt, the longer the probation.
            state.until = min(state.until + 2, self._frames + _PROBATION)
        own = min(verdict.score, state.taken_at)
        # Continuity speaks for the box that was followed all along, but not for a former candidate.
        bar = max(self._bar, own + (min(_LEAD, (1 - own) / 2) if state.taken_at < 1 else _LEAD))
        is_resting = verdict.score >= max(TRUSTED, self._threshold) and self._frames % _SEARCH_EVERY
        if self._frames < state.searched_from or bar >= 1 or is_resting:
            return False
        opinion = verdict.detection.opinion
        rival = opinion.anywhere if opinion and not beside(verdict.pose, opinion.anywhere.pose, 0.5) else None
        held = verdict if is_found else None
        if other := (yield from state.recovery.best_candidate(frame, bar, held, rival)):
            is_same = beside(verdict.pose, other.pose, 0.5)
            if is_same and other.score < SAFE:  # The follower has seen how it came there.
                return False
            if held:
                state.recovery.pass_over(held.pose)
            self._take(frame, state.recovery, other, state.taken_at if is_same else other.score)
            return True
        return False

    def _recovery(self) -> Recovery:
        return Recovery(self._trusted or self.follower, self.judge, self.pose)

    def _guess(self, recovery: Recovery) -> None:
        self.score = min(recovery.score, 0.99 * self._threshold)
        self.pose = recovery.guess = self._confined(recovery.guess)

    def _take(self, frame: Frame, recovery: Recovery, candidate: Verdict, taken_at: float) -> None:
        self._trusted, self.follower = recovery.trusted, recovery.trusted.fork()
        if self.follower.blend:
            self.follower.blend.restart()
        self._state = Tentative(recovery, self._frames + _PROBATION, taken_at=taken_at)
        self._accept(frame, candidate.detection, candidate)

    def _accept(self, frame: Frame, detection: Detection, verdict: Verdict | None) -> None:
        pose = self._confined(self.follower.learn(frame, detection, verdict))
        self._glimpse = Glimpse(frame, pose)
        self.pose = self.follower.pose = pose
        if not verdict:
            return
        self.score, self._pending = verdict.score, self._pending or verdict
        if verdict.score >= TRUSTED and isinstance(self._state, Tracking):
            self.judge.trust(verdict)
            if verdict.score >= SAFE or self._frames > self._forked_at + _PROBATION:
                self._trusted = None
            if self._frames >= self._remembered_at + _REMEMBER_EVERY * (1 if self._frames < _YOUNG else 2):
                self.judge.remember(self._pending, survey(self.follower, frame, self._frames))
                self._pending, self._remembered_at = verdict, self._frames

    def _judged(self, frame: Frame, pose: Pose) -> Steps[Verdict]:
        detection = yield from self.follower.localiser.localise(frame, pose)
        return self.judge.held(frame, detection, detection.pose, self.follower.history)

    def _trust(self, frame: Frame, detection: Detection) -> Verdict:
        """Take however the target looks in a detection for a true look."""
        history = self.follower.history
        verdict = self.judge.held(frame, detection, detection.pose, history)
        history.restart(verdict.exemplar)
        self.judge.remember(verdict, [])
        self._pending = None
        return self.judge.held(frame, detection, detection.pose, history)

    def _follow_resize(self, frame: Frame) -> Steps[None]:
        """A frame of another size may be cropped or rescaled. It is cropped unless rescaled clearly fits."""
        across, down = (new / old for new, old in zip(frame.size, self._frame_size, strict=True))
        self._frame_size, zoom = frame.size, (across * down) ** 0.5
        self.follower, self._trusted, self._state = self._trusted or self.follower, None, Tracking()
        rescaled = self.pose._replace(x=self.pose.x * across, y=self.pose.y * down).scaled(zoom, zoom)
        self.pose, rescaled = self._confined(self.pose), self._confined(rescaled)
        cropped = yield from self._judged(frame, self.pose)
        if (yield from self._judged(frame, rescaled)).score > max(cropped.score, 0.5):
            self.pose, self._first = rescaled, self._first.scaled(zoom, zoom)
        self.follower.pose = self.pose
        self._motion.stop()

    def _confined(self, pose: Pose) -> Pose:
        return confined(pose, self._first, self._frame_size)
