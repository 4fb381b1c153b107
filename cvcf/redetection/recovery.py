"""Finding a lost target again, without settling on something that merely resembles it."""

import math
from dataclasses import dataclass

from cvcf.appearance.localiser import Localiser
from cvcf.boxes import Pose, beside
from cvcf.confidence.judge import Judge, Judged
from cvcf.features.steps import Steps
from cvcf.patches import Frame
from cvcf.redetection.scanning import Scanner
from cvcf.redetection.search import Search
from cvcf.redetection.verifier import Verifier

_LOOKS = 4  # Of the filter, in a frame.
_CARRIED = 2  # Candidates that are looked at again in the next frame.
_NEAR = 1.5  # Box sides within which a target at rest is expected.
_FLIGHT = 20  # Frames for which a moving one is expected to keep its speed.
_TRAILING = 0.6  # Of the loss threshold: the continuity at which the guess follows.
_CONTINUOUS = 0.4  # Of the way from the loss threshold to a perfect score.
_PROBATION_FRAMES = 20
_CLUTTER_FALL = 0.3
_CLUTTER_RISE = 0.03  # Slow, since what raises the evidence there may be the target itself.
# The rest are in units of evidence, which are log-odds.
_IDENTITY = 3.4
_BAR = 2.0  # At the default loss threshold.
_STRICTNESS = 8.0  # The bar's rise for each unit of that threshold.
_DISTANCE, _MOST_FOR_DISTANCE = 2.5, 3.5
_OVER_CLUTTER, _MOST_FOR_CLUTTER = 2.0, 3.0
_PROOF = 2.5
_HOPE = 1.0  # Farther short than this of the lowest bar, a proposal is not worth the filter's look.
_SUSPICION = 2.0  # Short of the bar by less than this, a candidate is a suspect.
_LENIENCE = 1.0  # For a candidate that continues what was held.
_PROBATION_MARGIN = 1.0
_BEYOND_PROBATION = 9.0


@dataclass(slots=True)
class _Candidate:
    """``proof`` is the sum of what its evidence has been above the bar, over the frames it was seen in."""

    judged: Judged
    recognition: float
    bar: float
    proof: float = 0.0

    @property
    def evidence(self) -> float:
        return self.recognition + _IDENTITY * math.log(self.judged.verdict.identity)

    @property
    def surplus(self) -> float:
        return self.evidence - self.bar


class Recovery:
    """One spell of being lost. ``guess`` stays by the last known place; ``score`` is the belief in it.

    Candidates add up proof, so that a clear match is taken at once and a fair one after a few frames.
    """

    def __init__(
        self,
        localiser: Localiser,
        judge: Judge,
        scanner: Scanner,
        verifier: Verifier,
        threshold: float,
        last: Pose,
        speed: float,
    ) -> None:
        """``last`` is where the target was held, and ``speed`` its pixels a frame."""
        self._localiser, self._judge = localiser, judge
        self._verifier = verifier
        self._threshold = threshold
        self._lowest_bar = _BAR + _STRICTNESS * (threshold - 0.5)
        self._speed = speed
        self._search = Search(scanner, verifier, last)
        self._carried: list[_Candidate] = []
        self._frames = self._probation = 0
        self._clutter = self._settled = -math.inf
        self._last = self.guess = last
        self.score = 0.0

    def begin(self, frame: Frame, judged: Judged) -> None:
        """Note what was seen in the target's place once it was gone: a return must stand out from that."""
        self._clutter = self._weighed(frame, [judged])[0].evidence
        self._doubt(judged)

    def step(self, frame: Frame) -> Steps[Judged | None]:
        """The target, if this frame settles where it is."""
        (near, *_), proven = yield from self._round(frame, [])
        continuity = near.judged.verdict.continuity
        if continuity >= self._threshold + _CONTINUOUS * (1 - self._threshold) and near.surplus > -_LENIENCE:
            return self._settle(near, final=True)
        # With an assistant's word for it, the test that lost the target is good enough to take it back.
        if near.judged.heights and self._judge.score(near.judged) >= self._threshold:
            return self._settle(near)
        if proven:
            return self._settle(proven)
        rate = _CLUTTER_RISE if near.evidence > self._clutter else _CLUTTER_FALL
        self._clutter += rate * (near.evidence - self._clutter)
        if near.surplus > 0 or continuity >= _TRAILING * self._threshold:
            self.guess = self.guess._replace(x=near.judged.detection.pose.x, y=near.judged.detection.pose.y)
        self._doubt(near.judged)
        return None

    @property
    def on_probation(self) -> bool:
        """A fair match may be a distractor that stood in while the target was still hidden."""
        return self._probation > 0

    def challenge(self, frame: Frame, held: Pose) -> Steps[Judged | None]:
        """Search on after settling, for something clearly better than that was."""
        self._probation -= 1
        _, proven = yield from self._round(frame, [held])
        return self._settle(proven) if proven else None

    def _round(self, frame: Frame, held: list[Pose]) -> Steps[tuple[list[_Candidate], _Candidate | None]]:
        """The candidates, from the one at the guess on, and the best not ``held`` if it is proven."""
        self._frames += 1
        places = [] if held and beside(held[0], self.guess) else [self.guess]
        places += [
            s.judged.detection.pose
            for s in self._carried
            if not beside(self.guess, s.judged.detection.pose, 0.5)
        ]
        places += self._search.propose(
            frame,
            _LOOKS - len(places),
            self.guess,
            places + held,
            max(self._settled, self._lowest_bar) - _HOPE,
        )
        all_judged = []
        for place in places:
            all_judged.append(self._judge((yield from self._localiser.localise(frame, place))))
        candidates = self._weighed(frame, all_judged)
        ranked = sorted(
            (c for c in candidates if not any(beside(pose, c.judged.detection.pose) for pose in held)),
            key=lambda candidate: -candidate.surplus,
        )
        if ranked and ranked[0].surplus > -_SUSPICION:
            detection = ranked[0].judged.detection
            if (yield from self._localiser.consult(frame, detection)):
                ranked[0].judged = self._judge(detection)
        self._carried = self._carried_on(ranked)
        proven = (s for s in self._carried[:1] if s.surplus > 0 and s.proof >= _PROOF)
        return candidates, next(proven, None)

    def _weighed(self, frame: Frame, all_judged: list[Judged]) -> list[_Candidate]:
        recognitions = self._verifier.evidence(frame, [judged.detection.pose for judged in all_judged])
        return [
            _Candidate(s, r, self._bar(s.detection.pose))
            for s, r in zip(all_judged, recognitions, strict=True)
        ]

    def _bar(self, pose: Pose) -> float:
        """The area that could fool us grows with the square of the distance, and the bar with it."""
        last = self._last
        distance = min(math.dist(pose[:2], place[:2]) for place in (last, self.guess))
        expected = _NEAR**2 * last.width * last.height + (self._speed * min(self._frames, _FLIGHT)) ** 2
        far = min(_DISTANCE * math.log1p(distance**2 / expected), _MOST_FOR_DISTANCE)
        cluttered = min(self._clutter + _OVER_CLUTTER, self._lowest_bar + _MOST_FOR_CLUTTER)
        return max(self._lowest_bar + far, cluttered, self._settled + _PROBATION_MARGIN)

    def _carried_on(self, ranked: list[_Candidate]) -> list[_Candidate]:
        """The best separate candidates, each with the proof of the suspect that was about there."""
        carried: list[_Candidate] = []
        for candidate in ranked:
            pose = candidate.judged.detection.pose
            if candidate.surplus > -_SUSPICION and not any(
                beside(s.judged.detection.pose, pose, 0.5) for s in carried
            ):
                earlier = max(
                    (s.proof for s in self._carried if beside(s.judged.detection.pose, pose)), default=0.0
                )
                candidate.proof = max(earlier + candidate.surplus, 0.0)
                carried.append(candidate)
        return carried[:_CARRIED]

    def _settle(self, candidate: _Candidate, *, final: bool = False) -> Judged:
        verdict = candidate.judged.verdict
        self.score = max(verdict.identity, verdict.continuity, self._threshold)
        self._settled, self._carried = candidate.evidence, []
        self._probation = 0 if final or candidate.evidence >= _BEYOND_PROBATION else _PROBATION_FRAMES
        return candidate.judged

    def _doubt(self, judged: Judged) -> None:
        self.score = min(judged.verdict.continuity, judged.verdict.identity, 0.99 * self._threshold)
