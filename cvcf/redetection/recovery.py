"""Finding a lost target again, without settling on something that merely resembles it."""

from cvcf._numeric.arrays import Floats
from cvcf.appearance.exemplars import OUTSIDE
from cvcf.appearance.localiser import Detection
from cvcf.boxes import Pose, beside
from cvcf.confidence.cues import LAST
from cvcf.confidence.judge import SAFE, Home, Judge
from cvcf.confidence.verdict import Verdict
from cvcf.features.steps import Steps
from cvcf.patches import Frame
from cvcf.redetection.follower import Follower
from cvcf.redetection.search import Search
from cvcf.scale.refiners.base import Opinion, Regression

PROMISING = 0.05  # The score from which a candidate is carried on.
_HOPEFUL = 1 / 3  # Of the bar: the score from which it is worth asking the networks.
_LOCALISATIONS = 4  # In a frame.
_PASSED_OVER = 8  # Frames.
_CARRIED = 2  # Candidates that are looked at again in the next frame.


class Recovery:
    """One spell of searching, with the follower as it was when last trusted.

    ``guess`` stays by the last known position, and ``score`` is the belief in it.
    """

    def __init__(self, trusted: Follower, judge: Judge, last: Pose) -> None:
        self.trusted, self._judge = trusted, judge
        self.guess = Pose(last.x, last.y, *trusted.pose[2:])
        self._home = Home(self.guess, judge.time)
        self._search = Search(trusted, judge, self.guess)
        self._carried: list[Verdict] = []
        self._frames = 0
        self.score = 0.0
        self._beaten, self._beaten_until = last, 0
        self.intruder: Floats | None = None  # The exemplar of what the follower was on when it was let go.

    def best_candidate(
        self, frame: Frame, bar: float, found: Verdict | None = None, rival: Regression | None = None
    ) -> Steps[Verdict | None]:
        """The likeliest in this frame's part of the search, away from what is ``found``, if it passes a bar.

        A ``rival`` is what a box refiner saw beside that.
        """
        held, self._home.verdict = found.pose if found else None, found
        avoid, localiser = [held] if held else [], self.trusted.localiser
        if self._judge.time <= self._beaten_until:
            avoid.append(self._beaten)
        poses = [] if held and beside(held, self.guess) else [self.guess]
        poses += [c.pose for c in self._carried if not beside(self.guess, c.pose, 0.5)]
        poses += self._search.propose(frame, _LOCALISATIONS - len(poses), self.guess, poses + avoid)
        detections = []
        for pose in poses:
            detections.append((yield from localiser.localise(frame, pose)))
        if self.trusted.blend and poses:
            self._frames += 1
            rival = rival or self.trusted.blend.opinion(frame, poses[self._frames % len(poses)]).anywhere
            detection = yield from localiser.localise(frame, self.guess.framed_as(rival.pose))
            localiser.move(detection, 0.0, 0.0)
            detection.opinion, detection.is_pinned = Opinion(rival, rival), True
            detections.append(detection)
        earlier, self._carried = self._carried, []
        candidates = [
            self._judged(frame, d, earlier) for d in detections if not any(beside(a, d.pose) for a in avoid)
        ]
        if candidates and not held:
            self.score = (near := candidates[0]).score
            if near.score >= PROMISING:
                self.guess = self.guess._replace(x=near.pose.x, y=near.pose.y)
        for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
            apart = not any(beside(c.pose, candidate.pose, 0.5) for c in self._carried)
            is_other = candidate.is_resident or self._is_intruder(candidate)
            if candidate.score >= PROMISING and apart and not is_other:
                self._carried.append(candidate)
        del self._carried[_CARRIED:]
        if not self._carried:
            return None
        best = self._carried[0]
        if best.score > _HOPEFUL * bar and (yield from self.trusted.consult(frame, best.detection)):
            best = self._carried[0] = self._judged(frame, best.detection, earlier)
        return best if best.score > bar else None

    def pass_over(self, beaten: Pose) -> None:
        """A found box has given way to a candidate, and must not win back at once."""
        self._beaten, self._beaten_until = beaten, self._judge.time + _PASSED_OVER

    def _is_intruder(self, candidate: Verdict) -> bool:
        """It is doubtful, and more like the intruder than like the target as last trusted."""
        if self.intruder is None or candidate.score >= SAFE:
            return False
        difference = self.intruder - self.trusted.history.references[LAST]
        return bool(candidate.exemplar[:OUTSIDE] @ difference[:OUTSIDE] > 0)

    def _judged(self, frame: Frame, detection: Detection, earlier: list[Verdict]) -> Verdict:
        before = next((c for c in earlier if beside(c.pose, detection.pose, 0.7)), None)
        verdict = self._judge.candidate(frame, detection, self._home, self.trusted.history, before)
        self._home.verdict = self._home.verdict or verdict  # The first is at the guess.
        return verdict
