"""Finding a lost target again, without settling on something that merely resembles it."""

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.appearance import Appearance, Sighting
from cvcf.tracking.batching import Steps
from cvcf.tracking.rivals import Rivals, beside
from cvcf.tracking.search import Search

_PLACES = 2  # Looked at in a frame, besides the last known one.
_PLAUSIBLE = 0.8  # Of the loss threshold.
# Bars, as shares of the way from the loss threshold to a perfect score.
_LOW_BAR, _UNBROKEN_BAR, _SURE_BAR = 0.1, 0.4, 0.6
_MARGIN = 0.28  # By which the target must stand out from the clutter where it vanished.
_CLUTTER_RATE = 0.2
_NEAR_MISS = 0.2  # Short of the bar by less than this, the assistants get a say.
_PATIENCE = 4  # Frames that a far candidate must stay the best, unless it is sure on two.


class Recovery:
    """One spell of being lost. ``guess`` stays by the last known place; ``score`` is the belief in it."""

    def __init__(
        self, appearance: Appearance, rivals: Rivals, threshold: float, last: Pose, first: Sighting
    ) -> None:
        """``last`` is where the target was held, and ``first`` what was seen there once it no longer was."""
        self._appearance = appearance
        self._rivals = rivals
        self._threshold = threshold
        self._search = Search(last)
        self._suspect: Pose | None = None
        self._streak = 0
        self._clutter = first.verdict.identity
        self.guess = last
        self._trail(first)

    def step(self, frame: Frame) -> Steps[Sighting | None]:
        """The target, if this frame settles where it is."""
        bar = min(max(self._clutter + _MARGIN, self._bar(_LOW_BAR)), self._bar(_SURE_BAR))
        near = yield from self._appearance.look(frame, self.guess)
        if near.verdict.identity >= bar - _NEAR_MISS or near.verdict.continuity >= self._threshold:
            yield from self._appearance.consult(frame, near)
        if near.verdict.identity >= bar or near.verdict.continuity >= self._bar(_UNBROKEN_BAR):
            self.score = max(near.verdict.identity, near.verdict.continuity)
            return near
        self._clutter += _CLUTTER_RATE * (near.verdict.identity - self._clutter)
        self._trail(near)
        return (yield from self._look_afar(frame, bar))

    def _look_afar(self, frame: Frame, bar: float) -> Steps[Sighting | None]:
        suspect, self._suspect = self._suspect, None
        places = [suspect] if suspect else []
        places += self._search.propose(frame, self._appearance, _PLACES - len(places))
        sightings = []
        for place in places:
            sightings.append((yield from self._appearance.look(frame, place)))
        best = max(sightings, key=lambda sighting: sighting.verdict.identity, default=None)
        if (
            best is None
            or best.verdict.identity < bar
            or not self._rivals.outdone(best.pose, best.verdict.identity)
        ):
            return None
        self._streak = self._streak + 1 if suspect and beside(suspect, best.pose) else 1
        if self._streak < (2 if best.verdict.identity >= self._bar(_SURE_BAR) else _PATIENCE):
            self._suspect = best.pose
            return None
        yield from self._appearance.consult(frame, best)
        if best.verdict.identity < bar:
            return None
        self.score = best.verdict.identity
        return best

    def _trail(self, sighting: Sighting) -> None:
        """Let the guess follow what may yet be the target."""
        self.score = min(sighting.verdict.continuity, sighting.verdict.identity, 0.99 * self._threshold)
        if self.score >= _PLAUSIBLE * self._threshold:
            self.guess = self.guess._replace(x=sighting.pose.x, y=sighting.pose.y)

    def _bar(self, share: float) -> float:
        return self._threshold + share * (1 - self._threshold)
