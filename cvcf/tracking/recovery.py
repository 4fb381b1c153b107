"""Finding a lost target again, without settling on something that merely resembles it."""

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.appearance import Appearance, Sighting
from cvcf.tracking.batching import Steps
from cvcf.tracking.confidence import Confidence
from cvcf.tracking.rivals import Rivals, beside
from cvcf.tracking.search import Search

_PLACES = 2  # Looked at in a frame, besides the last known one.
# Bars, as the share of the way from the loss threshold to a perfect score.
_LOW_BAR = 0.1
_SURE_BAR = 0.6
_MARGIN = 0.28
_CR = 0.2
_CONT = 0.4
_PATIENCE = 4  # Frames that a far candidate must stay the best, unless it is sure on two.
_TRAIL = 0.8


class Recovery:
    """One spell of being lost. ``guess`` stays by the last known place; ``score`` is the belief in it."""

    def __init__(
        self,
        appearance: Appearance,
        confidence: Confidence,
        rivals: Rivals,
        threshold: float,
        guess: Pose,
        clutter: float,
    ) -> None:
        self._appearance = appearance
        self._confidence = confidence
        self._rivals = rivals
        self._threshold = threshold
        self._search = Search(guess)
        self._suspect: Pose | None = None
        self._streak = 0
        self._clutter = clutter
        self.guess = guess
        self.score = 0.0

    def step(self, frame: Frame) -> Steps[Sighting | None]:
        """The target, if this frame settles where it is."""
        near = yield from self._appearance.look(frame, self.guess)
        bar = min(max(self._clutter + _MARGIN, self._bar(_LOW_BAR)), self._bar(_SURE_BAR))
        if (yield from self._convinces(frame, near, bar)):
            return near
        self.score = self._confidence.continuity(near.evidence)
        if self.score >= self._bar(_CONT):
            return near
        self._clutter += _CR * (self._identity(near) - self._clutter)
        self.score = min(
            self._confidence.continuity(near.evidence), self._identity(near), 0.99 * self._threshold
        )
        if self.score >= _TRAIL * self._threshold:
            self.guess = near.pose
        places = [] if self._suspect is None else [self._suspect]
        places += self._search.propose(frame, self._appearance, _PLACES - len(places))
        sightings = []
        for place in places:
            sightings.append((yield from self._appearance.look(frame, place)))
        best = max(sightings, key=self._identity, default=None)
        if (
            best is None
            or self._identity(best) < bar
            or not self._rivals.outdone(best.pose, self._identity(best))
        ):
            self._suspect = None
            return None
        self._streak = self._streak + 1 if self._suspect and beside(self._suspect, best.pose) else 1
        self._suspect = best.pose
        if self._streak >= (2 if self._identity(best) >= self._bar(_SURE_BAR) else _PATIENCE):
            if (yield from self._convinces(frame, best, bar)):
                return best
            self._suspect = None
        return None

    def _convinces(self, frame: Frame, sighting: Sighting, bar: float) -> Steps[bool]:
        """Assistants are costly, so they see only what the main filter finds plausible."""
        if self._identity(sighting) >= _TRAIL * self._threshold:
            yield from self._appearance.consult(frame, sighting)
        if self._identity(sighting) < bar:
            return False
        self.score = self._identity(sighting)
        return True

    def _identity(self, sighting: Sighting) -> float:
        return self._confidence.identity(sighting.evidence)

    def _bar(self, share: float) -> float:
        return self._threshold + share * (1 - self._threshold)
