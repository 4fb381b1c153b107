"""All that is known of how the target looks, and how to find it near a given place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cvcf import transforms
from cvcf.arrays import Floats, Pixels, Spectrum
from cvcf.boxes import Pose
from cvcf.filters import fourier
from cvcf.patches import Frame
from cvcf.tracking.batching import Steps
from cvcf.tracking.branch import Branch
from cvcf.tracking.colour import Bins, ColourModel, colour_response
from cvcf.tracking.confidence import Confidence, Cues, Evidence, Verdict
from cvcf.tracking.cues import measure, sight
from cvcf.tracking.review import Review
from cvcf.tracking.scanning import VIEW, scan
from cvcf.tracking.settings import Settings
from cvcf.tracking.thumbnail import EXTENT, SIDE, Thumbnails

_MIN_REGION = 24.0  # Pixels.
_MIN_PADDING = 1.6  # Along the long side of a very thin box.
_PROBE = 1.2  # The factor on the size at which an assistant compares.
_MAX_SLOPE = 0.3


@dataclass(slots=True)
class Sighting:
    """The best place in one region. Samples and responses are listed by branch; the main one is 0."""

    region: Pose
    patch: Pixels
    bins: Bins
    colours: Spectrum
    fused: Spectrum
    samples: dict[int, Spectrum]
    responses: dict[int, Spectrum]
    offset: tuple[float, float] = field(init=False)
    pose: Pose = field(init=False)
    pictures: Floats = field(init=False)
    evidence: Evidence = field(init=False)
    verdict: Verdict = field(init=False)


class Appearance:
    def __init__(self, settings: Settings, frame: Frame, pose: Pose) -> None:
        self._settings = settings
        root = math.sqrt(pose.width * pose.height)
        self._padding = [
            max(settings.padding * (root / side) ** settings.squareness, _MIN_PADDING, _MIN_REGION / side)
            for side in (pose.width, pose.height)
        ]
        target = (1 / self._padding[0], 1 / self._padding[1])
        region = pose.scaled(*self._padding)
        self._branches = [Branch(part, frame, region, target) for part in settings.branches]
        main = self._branches[0]
        patch = main.crop(frame, [region])[0][0]
        self._colours = ColourModel(patch, main.coverage, main.grid, target, settings.colour_rate)
        self._thumbnails = Thumbnails(patch, main.coverage, target)
        self._confidence = Confidence(fourier.value_at(colour_response(self._colours.arrays, patch)[0], 0, 0))
        self._review = Review(patch, main.coverage, target)
        self._last_response: Spectrum = np.zeros((main.grid, main.grid // 2 + 1), np.complex64)

    def look(
        self, frame: Frame, pose: Pose, sizes: Sequence[tuple[float, float]] = ((1.0, 1.0),)
    ) -> Steps[Sighting]:
        """Run the main filter around a pose, at the most probable of some (factor, prior) on its size."""
        main = self._branches[0]
        regions = [pose.scaled(self._padding[0] * factor, self._padding[1] * factor) for factor, _ in sizes]
        patches = main.crop(frame, regions)
        samples = yield from main.describe(patches)
        responses = main.filter.respond(samples)
        best = 0
        if len(sizes) > 1:
            best = max(range(len(sizes)), key=lambda i: fourier.peak(responses[i])[0] * sizes[i][1])
        patch, response = patches[0][best], responses[best]
        bins, colours, fused, offset, measured = sight(
            patch, response, self._colours.arrays, self._settings.colour_weight, self._thumbnails.arrays
        )
        sighting = Sighting(regions[best], patch, bins, colours, fused, {0: samples[best]}, {0: response})
        self._judge(sighting, offset, *measured)
        return sighting

    def consult(self, frame: Frame, sighting: Sighting, frame_number: int = 0) -> Steps[None]:
        """Let the assistants that are due on this frame amend a sighting. On frame 0 all are."""
        for index, assistant in enumerate(self._settings.assistants, 1):
            if frame_number % assistant.assistant_interval == 0:
                branch = self._branches[index]
                samples = yield from branch.describe(branch.crop(frame, [sighting.region]))
                response = branch.filter.respond(samples)[0]
                sighting.samples[index], sighting.responses[index] = samples[0], response
                sighting.fused = fourier.added(sighting.fused, response, assistant.assistant_weight)
        if len(sighting.responses) > 1:
            self._measure(sighting, *fourier.peak(sighting.fused)[1:])

    def score(self, sighting: Sighting) -> float:
        """The belief that a sighting is still what was held."""
        return self._review.score(sighting.patch, sighting.offset, sighting.verdict)

    def resized(self, frame: Frame, sighting: Sighting) -> Steps[Pose]:
        """The sighting's pose, nudged toward the size that its assistants answer more strongly."""
        pose = sighting.pose
        for index, assistant in enumerate(self._settings.assistants, 1):
            if assistant.size_gain and index in sighting.responses:
                branch, region = self._branches[index], pose.scaled(*self._padding)
                regions = [region.scaled(zoom, zoom) for zoom in (_PROBE, 1 / _PROBE)]
                samples = yield from branch.describe(branch.crop(frame, regions))
                larger, smaller = (fourier.value_at(r, 0, 0) for r in branch.filter.respond(samples))
                slope = (larger - smaller) / max(sighting.evidence.responses[index], 0.05)
                zoom = math.exp(assistant.size_gain * min(max(slope, -_MAX_SLOPE), _MAX_SLOPE))
                pose = pose.scaled(zoom, zoom)
        return pose

    def likely_places(
        self, frame: Frame, middle: Pose, count: int, avoid: Sequence[Pose]
    ) -> list[tuple[float, Pose]]:
        """The best separate places in the tile around a pose, each with a rough likeness."""
        tile = middle.scaled(VIEW * EXTENT / SIDE, VIEW * EXTENT / SIDE)
        models = (self._thumbnails.arrays, self._colours.arrays)
        points = np.array([place[:2] for place in avoid], np.float64).reshape(-1, 2)
        found = scan(frame.patch(tile, VIEW), *models, tuple(tile), frame.size, points, count)
        return [(likeness, Pose(x, y, *middle[2:])) for likeness, x, y in found.tolist()]

    def learn(self, sighting: Sighting) -> None:
        """Train on the samples that found the target, shifted onto it: features are computed once a frame."""
        for index, sample in sighting.samples.items():
            self._branches[index].filter.learn(fourier.recentred(sample, *sighting.offset))
        self._colours.learn(sighting.bins, *sighting.offset)
        self._thumbnails.learn(sighting.pictures)
        self._confidence.learn(sighting.evidence, sighting.verdict)
        self._review.learn(sighting.patch, sighting.offset, sighting.verdict)
        self._last_response = sighting.fused

    def response_map(self) -> Floats:
        return transforms.inverse(self._last_response)

    def filter_maps(self) -> Floats:
        return self._branches[0].filter.maps()

    def trust(self, sighting: Sighting) -> None:
        """Take the region's centre for the target, and however it looks there for usual."""
        self._measure(sighting, 0.0, 0.0)
        self._confidence = Confidence(sighting.evidence.cues.colour)

    def _measure(self, sighting: Sighting, x: float, y: float) -> None:
        arrays = (sighting.patch, sighting.responses[0], sighting.colours, self._thumbnails.arrays)
        self._judge(sighting, (x, y), *measure(*arrays, x, y))

    def _judge(
        self,
        sighting: Sighting,
        offset: tuple[float, float],
        pictures: Floats,
        height: float,
        cues: tuple[float, ...],
    ) -> None:
        sighting.offset, sighting.pictures = offset, pictures
        sighting.pose = sighting.region.moved(*offset).scaled(1 / self._padding[0], 1 / self._padding[1])
        heights = {
            index: fourier.value_at(response, *offset) if index else height
            for index, response in sighting.responses.items()
        }
        sighting.evidence = Evidence(Cues(*cues), heights)
        sighting.verdict = self._confidence.judge(sighting.evidence)
