"""Finding a lost target again, without settling on something that merely resembles it."""

from cvcf.appearance.localiser import Detection, Localiser
from cvcf.boxes import Pose, beside
from cvcf.confidence.judge import Judge, Verdict
from cvcf.features.steps import Steps
from cvcf.patches import Frame
from cvcf.redetection.search import Search

_LOCALISATIONS = 4  # In a frame.
_CARRIED = 2  # Candidates that are looked at again in the next frame.
_PROMISING = 0.05  # The score from which a candidate is carried on, and shown to the assistants.


class Recovery:
    """One spell of searching. ``guess`` stays by the last known position; ``score`` is the belief in it."""

    def __init__(self, localiser: Localiser, judge: Judge, last: Pose, trusted: Pose) -> None:
        """The target was held at ``last``, and had the size and angle of ``trusted``."""
        self._localiser, self._judge = localiser, judge
        self.guess = self._last = Pose(last.x, last.y, *trusted[2:])
        self._search = Search(localiser, judge, self.guess)
        self._carried: list[Verdict] = []
        self.score = 0.0

    def best_candidate(self, frame: Frame, held: Pose | None = None) -> Steps[Verdict | None]:
        """The likeliest in this frame's part of the search, away from what is ``held``."""
        avoid = [held] if held else []
        poses = [] if held and beside(held, self.guess) else [self.guess]
        poses += [c.pose for c in self._carried if not beside(self.guess, c.pose, 0.5)]
        poses += self._search.propose(frame, _LOCALISATIONS - len(poses), self.guess, poses + avoid)
        candidates: list[Verdict] = []
        for pose in poses:
            detection = yield from self._localiser.localise(frame, pose)
            if not (held and beside(held, detection.pose)):
                candidates.append(self._judged(frame, detection, self._carried))
        if candidates and not held:
            self.score = (near := candidates[0]).score
            if near.score >= _PROMISING:
                self.guess = self.guess._replace(x=near.pose.x, y=near.pose.y)
        earlier, self._carried = self._carried, []
        for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
            apart = not any(beside(c.pose, candidate.pose, 0.5) for c in self._carried)
            if (
                candidate.score >= _PROMISING
                and apart
                and not candidate.is_resident
                and len(self._carried) < _CARRIED
            ):
                self._carried.append(candidate)
        if not self._carried:
            return None
        best = self._carried[0]
        if (yield from self._localiser.consult(frame, best.detection)):
            self._carried[0] = self._judged(frame, best.detection, earlier)
        return self._carried[0]

    def _judged(self, frame: Frame, detection: Detection, earlier: list[Verdict]) -> Verdict:
        before = next((c for c in earlier if beside(c.pose, detection.pose, 0.7)), None)
        return self._judge.candidate(frame, detection, self._last, before)
