"""Exemplars of the target, and of what resembled it while it was in view."""

from collections import deque

from cvcf._numeric.arrays import Pixels
from cvcf.appearance.exemplars import EXTENT, SIDE, exemplar
from cvcf.appearance.localiser import Localiser
from cvcf.boxes import Pose, beside
from cvcf.features.steps import Steps, run
from cvcf.patches import Frame
from cvcf.redetection.scanning import Scanner
from cvcf.redetection.verifier import Verifier

# Intervals, in frames with the target in view.
_RECENT_EVERY, _EARLIER_EVERY, _SURVEY_EVERY = 4, 40, 12
_RECENT, _EARLIER, _DISTRACTORS = 10, 4, 32  # Exemplars kept.
_DISTRACTORS_A_SURVEY = 8


class ExemplarMemory:
    """Collecting costs little more than the crops, since nothing is trained until the target is lost."""

    def __init__(self, localiser: Localiser, scanner: Scanner, frame: Frame, pose: Pose) -> None:
        self._localiser, self._scanner = localiser, scanner
        self._first = exemplar(frame, pose)
        self._recent: deque[Pixels] = deque(maxlen=_RECENT)
        self._earlier: deque[Pixels] = deque(maxlen=_EARLIER)
        self._distractors: deque[tuple[Pose, Pixels]] = deque(maxlen=_DISTRACTORS)
        self._frames = 0
        run(self._survey(frame, pose))

    def collect(self, frame: Frame, target: Pose) -> Steps[None]:
        self._frames += 1
        if self._frames % _EARLIER_EVERY == 0 and len(self._recent) == _RECENT:
            self._earlier.append(self._recent[0])
        if self._frames % _RECENT_EVERY == 0:
            self.add(frame, target)
        if self._frames % _SURVEY_EVERY == 0:
            yield from self._survey(frame, target)

    def add(self, frame: Frame, target: Pose) -> None:
        self._recent.append(exemplar(frame, target))

    def verifier(self) -> Verifier:
        return Verifier([self._first, *self._earlier, *self._recent], self._distractors)

    def _survey(self, frame: Frame, target: Pose) -> Steps[None]:
        found = self._scanner.candidates(frame, target, _DISTRACTORS_A_SURVEY, [target])
        places = [Pose(x, y, *target[2:]) for x, y, _ in found]
        if places:  # The likeliest is centred by the filter, as a candidate would be.
            places[0] = (yield from self._localiser.localise(frame, places[0])).pose
        places = [place for place in places if not beside(target, place)]
        self._distractors.extend(zip(places, frame.patches(places, SIDE, EXTENT), strict=True))
