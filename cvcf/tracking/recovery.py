"""Finding a lost target again, without settling on something that merely resembles it."""

import math

from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.appearance import Appearance, Sighting
from cvcf.tracking.batching import Steps
from cvcf.tracking.rivals import Rivals, beside
from cvcf.tracking.search import Search

_PLACES = 4  # Looked at in a frame, besides the last known one.
_SIZES = ((1.0, 1.0), (0.89, 0.95), (1.12, 0.95))  # Factors and priors at which a suspect is tried.
_PLAUSIBLE = 0.8  # Of the loss threshold.
# Bars, as shares of the way from the loss threshold to a perfect score.
_LOW_BAR = 0.1
_HIGH_BAR = 0.4
_FAR_BAR = 0.35
_FAR = 5.0  # Box sides from the guess at which the far bar holds in full.
_MARGIN = 0.15  # By which the target must stand out from the clutter where it vanished.
_CLUTTER_FALL = 0.2
_CLUTTER_RISE = 0.04  # Slow, since what raises the score there may be the target itself.
_NEAR_MISS = 0.15  # Short of the bar by less than this, the assistants get a say.
_NEAR_PROOF = 0.22
_FAR_PROOF = 0.5
_HOME = 0.1  # The head start of the candidate at the guess.
_APPEAL_FRAMES = 30
_APPEAL_MARGIN = 0.1
_APPEAL_PROOF = 0.15
_BEYOND_APPEAL = 0.9


class Recovery:
    """One spell of being lost. ``guess`` stays by the last known place; ``score`` is the belief in it.

    There are two candidates, one at the guess and the best elsewhere. Each adds up what it scores above
    a bar, so that a clear match is taken at once and a fair one after a few frames.
    """

    def __init__(
        self, appearance: Appearance, rivals: Rivals, threshold: float, last: Pose, first: Sighting
    ) -> None:
        """``last`` is where the target was held, and ``first`` what was seen there once it no longer was."""
        self._appearance = appearance
        self._rivals = rivals
        self._threshold = threshold
        self._search = Search(last)
        self._suspect: Pose | None = None
        self._near_proof = self._far_proof = 0.0
        self._clutter = first.verdict.identity
        self._appeals = 0
        self.guess = last
        self._trail(first)

    def step(self, frame: Frame) -> Steps[Sighting | None]:
        """The target, if this frame settles where it is."""
        bar = min(max(self._clutter + _MARGIN, self._bar(_LOW_BAR)), self._bar(_HIGH_BAR))
        near = yield from self._appearance.look(frame, self.guess)
        if near.verdict.identity >= bar - _NEAR_MISS or near.verdict.continuity >= self._threshold:
            yield from self._appearance.consult(frame, near)
        identity = near.verdict.identity
        if near.verdict.continuity >= self._bar(_HIGH_BAR):
            return self._settle(near)
        self._near_proof = max(self._near_proof + identity - bar, 0.0)
        far = yield from self._look_afar(frame, bar, None)
        outdone = far and far.verdict.identity >= identity + _HOME and not beside(near.pose, far.pose, 0.5)
        if self._near_proof >= _NEAR_PROOF and identity >= bar and not outdone:
            return self._settle(near)
        if far and far.verdict.identity >= identity and self._far_proof >= _FAR_PROOF:
            return self._settle(far)
        rate = _CLUTTER_RISE if identity > self._clutter else _CLUTTER_FALL
        self._clutter += rate * (identity - self._clutter)
        self._trail(near)
        return None

    @property
    def open_to_appeal(self) -> bool:
        """A fair match may be a look-alike that stood in while the target was still hidden."""
        return self._appeals > 0

    def appeal(self, frame: Frame, held: Pose) -> Steps[Sighting | None]:
        """Search on after settling, for something clearly better than that was."""
        self._appeals -= 1
        better = yield from self._look_afar(frame, self.score + _APPEAL_MARGIN, held)
        return self._settle(better) if better and self._far_proof >= _APPEAL_PROOF else None

    def _look_afar(self, frame: Frame, bar: float, held: Pose | None) -> Steps[Sighting | None]:
        """The best candidate other than ``held``, if it is above the bar and every known look-alike."""
        suspect, self._suspect = self._suspect, None
        places = ([suspect] if suspect else []) + ([self.guess] if held else [])
        sightings = []
        for place in places + self._search.propose(
            frame, self._appearance, _PLACES - len(places), self.guess
        ):
            sighting = yield from self._appearance.look(
                frame, place, _SIZES if place is suspect else _SIZES[:1]
            )
            if not (held and beside(held, sighting.pose)):
                sightings.append(sighting)
        best = max(sightings, key=lambda sighting: self._surplus(sighting, bar), default=None)
        if best is None or self._surplus(best, bar) < -_NEAR_MISS:
            return None
        if not self._rivals.outdone(best.pose, best.verdict.identity):
            return None
        yield from self._appearance.consult(frame, best)
        again = suspect is not None and beside(suspect, best.pose)
        self._far_proof = max((self._far_proof if again else 0.0) + self._surplus(best, bar), 0.0)
        if self._far_proof > 0 or not again:  # A first look is off in place and size, and scores low.
            self._suspect = best.pose
        return best if self._surplus(best, bar) > 0 else None

    def _surplus(self, sighting: Sighting, bar: float) -> float:
        """The area that could fool us grows with the square of the distance, and the bar with it."""
        guess, pose = self.guess, sighting.pose
        area = math.dist(guess[:2], pose[:2]) ** 2 / (guess.width * guess.height * _FAR**2)
        far_bar = self._bar(_LOW_BAR + min(area, 1.0) * (_FAR_BAR - _LOW_BAR))
        return sighting.verdict.identity - max(bar, far_bar)

    def _settle(self, sighting: Sighting) -> Sighting:
        self.score = max(sighting.verdict.identity, sighting.verdict.continuity)
        self._appeals = _APPEAL_FRAMES if self.score < _BEYOND_APPEAL else 0
        self._suspect = None
        return sighting

    def _trail(self, sighting: Sighting) -> None:
        """Let the guess follow what may yet be the target."""
        self.score = min(sighting.verdict.continuity, sighting.verdict.identity, 0.99 * self._threshold)
        if max(self.score, sighting.verdict.identity - _NEAR_MISS) >= _PLAUSIBLE * self._threshold:
            self.guess = self.guess._replace(x=sighting.pose.x, y=sighting.pose.y)

    def _bar(self, share: float) -> float:
        return self._threshold + share * (1 - self._threshold)
