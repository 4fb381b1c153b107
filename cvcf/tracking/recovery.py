"""Finding a lost target again, without settling on something that merely resembles it."""

import math
from dataclasses import dataclass

from cvcf.boxes import Pose, beside
from cvcf.patches import Frame
from cvcf.tracking.appearance import Appearance, Sighting
from cvcf.tracking.batching import Steps
from cvcf.tracking.gallery import Recogniser
from cvcf.tracking.search import Search

_LOOKS = 3  # In a frame, besides the one at the guess.
_SUSPECTS = 2
_RING = 1
_ZOOM = 1.15
# The rest are log-odds, unless they say otherwise.
_IDENTITY = 3.4
_BAR = 2.0
_STRICTNESS = 8.0  # The bar's rise for each unit of the loss threshold.
_DISTANCE = 2.0
_NEAR = 1.5  # Box sides.
_FARTHEST = 4.0
_CLUTTER = 2.0
_CLUTTER_MOST = 3.0
_FALL = 0.3
_RISE = 0.03
_RESIZE = 10.0
_PROOF = 3.0
_SUSPICION = 2.0  # Short of the bar by less than this, a place is looked at again.
_TRAIL = 0.0
_CONTINUOUS = 0.4  # Of the way from the loss threshold to a perfect score.
_LENIENCE = 1.0
_APPEAL_FRAMES = 0
_APPEAL_MARGIN = 1.0
_APPEAL_PROOF = 2.0
_BEYOND_APPEAL = 11.0


@dataclass(slots=True)
class _Candidate:
    """``pose`` is the sighting's at the size that fits best, and ``proof`` the sum of its surpluses so far."""

    sighting: Sighting
    pose: Pose
    evidence: float
    surplus: float = 0.0
    proof: float = 0.0


class Recovery:
    """One spell of being lost. ``guess`` stays by the last known place; ``score`` is the belief in it.

    Each candidate adds up what it scores above a bar, so that a clear match is taken at once and a fair
    one after a few frames.
    """

    def __init__(
        self, appearance: Appearance, recogniser: Recogniser, threshold: float, last: Pose, first: Sighting, frame: Frame
    ) -> None:
        """``last`` is where the target was held, and ``first`` what was seen there once it no longer was."""
        self._appearance = appearance
        self.recogniser = recogniser
        self._threshold = threshold
        self._clutter = recogniser.evidence(frame, [first.pose])[0] + _IDENTITY * math.log(first.verdict.identity)
        self._bar = _BAR + _STRICTNESS * (threshold - 0.5)
        self._search = Search(appearance, recogniser, last)
        self._suspects: list[_Candidate] = []
        self._appeals = 0
        self._settled = -math.inf
        self.guess = last
        self._doubt(first)

    def step(self, frame: Frame) -> Steps[Sighting | None]:
        """The target, if this frame settles where it is."""
        near, best = yield from self._round(frame, None)
        continuous = self._threshold + _CONTINUOUS * (1 - self._threshold)
        if near.sighting.verdict.continuity >= continuous and near.surplus > -_LENIENCE:
            return self._settle(near)
        if best and best.proof >= _PROOF:
            return self._settle(best)
        self._doubt(near.sighting)
        self._clutter += (_RISE if near.evidence > self._clutter else _FALL) * (near.evidence - self._clutter)
        if near.surplus > -_TRAIL:
            self.guess = self.guess._replace(x=near.pose.x, y=near.pose.y)
        return None

    @property
    def open_to_appeal(self) -> bool:
        """A fair match may be a look-alike that stood in while the target was still hidden."""
        return self._appeals > 0

    def appeal(self, frame: Frame, held: Pose) -> Steps[Sighting | None]:
        """Search on after settling, for something clearly better than that was."""
        self._appeals -= 1
        _, best = yield from self._round(frame, held)
        return self._settle(best) if best and best.proof >= _APPEAL_PROOF else None

    def _round(self, frame: Frame, held: Pose | None) -> Steps[tuple[_Candidate, _Candidate | None]]:
        """The candidate at the guess, and the best of all but ``held``."""
        places = [self.guess, *(s.pose for s in self._suspects if not beside(self.guess, s.pose, 0.5) or s.pose.width != self.guess.width)]
        count = 1 + _LOOKS - len(places)
        places += self._search.propose(frame, count, self.guess, [*places, *([held] if held else [])])
        sightings = []
        for place in places:
            sightings.append((yield from self._appearance.look(frame, place)))
        candidates = self._weighed(frame, sightings)
        near = candidates[0]
        others = [c for c in candidates if not (held and beside(held, c.pose))]
        others.sort(key=lambda c: -c.surplus)
        if others and others[0].surplus > -_SUSPICION:
            best = others[0]
            before = best.sighting.verdict.identity
            yield from self._appearance.consult(frame, best.sighting)
            change = _ASSIST * math.log(best.sighting.verdict.identity / before)
            best.evidence += change
            best.surplus += change
        suspects: list[_Candidate] = []
        for c in others:
            if c.surplus > -_SUSPICION and not any(beside(s.pose, c.pose, 0.5) for s in suspects):
                earlier = max((s.proof for s in self._suspects if beside(s.pose, c.pose)), default=0.0)
                c.proof = max(earlier + c.surplus, 0.0)
                suspects.append(c)
        self._suspects = suspects[:_SUSPECTS]
        return near, suspects[0] if suspects and suspects[0].surplus > 0 else None

    def _weighed(self, frame: Frame, sightings: list[Sighting]) -> list[_Candidate]:
        guess, candidates = self.guess, []
        for sighting, evidence in zip(sightings, self.recogniser.evidence(frame, [s.pose for s in sightings]), strict=True):
            pose = sighting.pose
            identity = _IDENTITY * math.log(sighting.verdict.identity)
            area = math.dist(guess[:2], pose[:2]) ** 2 / (guess.width * guess.height * _NEAR**2)
            bar = max(self._bar + min(_DISTANCE * math.log1p(area), _FARTHEST), self._settled + _APPEAL_MARGIN, min(self._clutter + _CLUTTER, self._bar + _CLUTTER_MOST))
            evidence += identity - self._resizing(pose)
            candidates.append(_Candidate(sighting, pose, evidence, evidence - bar))
        return candidates

    def _resizing(self, pose: Pose) -> float:
        return _RESIZE * math.log(pose.width / self.guess.width) ** 2

    def _settle(self, candidate: _Candidate) -> Sighting:
        sighting = candidate.sighting
        self.score = max(sighting.verdict.identity, sighting.verdict.continuity, self._threshold)
        self._settled = candidate.evidence
        self._appeals = _APPEAL_FRAMES if candidate.evidence < _BEYOND_APPEAL else 0
        self._suspects = []
        if _TAKE:
            sighting.pose = candidate.pose
        return sighting

    def _doubt(self, sighting: Sighting) -> None:
        self.score = min(sighting.verdict.continuity, sighting.verdict.identity, 0.99 * self._threshold)
_ASSIST = 3.4
_TAKE = 0
