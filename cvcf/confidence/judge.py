"""Measures the cues of a detection, and weighs them."""

from dataclasses import dataclass

from cvcf._numeric.arrays import Floats
from cvcf.appearance.colour import colour_response
from cvcf.appearance.localiser import Detection, Localiser
from cvcf.appearance.thumbnail import compare, first_thumbnails, learn_thumbnails
from cvcf.confidence.continuity import Confidence, Cues, Verdict
from cvcf.confidence.review import Review, remember
from cvcf.filters.fourier import deviation, value_at


@dataclass(slots=True)
class Judged:
    detection: Detection
    pictures: Floats
    cues: tuple[float, ...]
    heights: dict[int, float]
    """Of the assistants' responses."""
    verdict: Verdict


class Judge:
    def __init__(self, localiser: Localiser) -> None:
        view = (localiser.first_patch, localiser.coverage, localiser.region.target)
        self.thumbnails = first_thumbnails(*view)
        self._confidence = Confidence(value_at(colour_response(localiser.colours, view[0])[0], 0, 0))
        self._review = Review(*view)

    def __call__(self, detection: Detection) -> Judged:
        at, response = detection.offset, detection.responses[0]
        pictures, *likenesses = compare(self.thumbnails, detection.patch, *at)
        height = value_at(response, *at)
        cues = (height, height / (deviation(response) + 1e-6), value_at(detection.colours, *at), *likenesses)
        heights = {index: value_at(own, *at) for index, own in detection.responses.items() if index}
        return Judged(detection, pictures, cues, heights, self._confidence.judge(cues, heights))

    def score(self, judged: Judged) -> float:
        """The belief that a detection is still what was held."""
        detection = judged.detection
        return self._review.score(detection.patch, detection.offset, judged.verdict, self._confidence)

    def learn(self, judged: Judged) -> None:
        learn_thumbnails(self.thumbnails, judged.pictures)
        remember(self._review.arrays, judged.detection.patch, *judged.detection.offset)
        self._confidence.learn(judged.cues, judged.heights, judged.verdict)
        self._review.last_continuity = judged.verdict.continuity

    def trust(self, detection: Detection) -> Judged:
        """Take however the target looks in this detection for usual."""
        judged = self(detection)
        self._confidence = Confidence(Cues(*judged.cues).colour)
        return judged
