"""All that is known of how the target looks, and how to find it near a given place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cvcf._numeric import transforms
from cvcf._numeric.arrays import Floats, Pixels, Spectrum
from cvcf.appearance.colour import Bins, colour_response, first_colours
from cvcf.appearance.thumbnail import EXTENT, SIDE, first_thumbnails
from cvcf.boxes import Pose
from cvcf.confidence.continuity import Confidence, Cues, Verdict
from cvcf.confidence.cues import absorb, measure, sight
from cvcf.confidence.review import Review
from cvcf.features.steps import Steps
from cvcf.filters import fourier
from cvcf.patches import Frame
from cvcf.redetection.scanning import VIEW, scan
from cvcf.tracking.branch import Branch
from cvcf.tracking.settings import Settings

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
    heights: dict[int, float]
    """Of the assistants' responses."""
    offset: tuple[float, float]
    pose: Pose
    pictures: Floats
    cues: tuple[float, ...]
    verdict: Verdict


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
        self._colours = first_colours(patch, main.coverage, main.grid, target, settings.colour_rate)
        self._thumbnails = first_thumbnails(patch, main.coverage, target)
        self._confidence = Confidence(fourier.value_at(colour_response(self._colours, patch)[0], 0, 0))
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
        region, patch, response = regions[best], patches[0][best], responses[best]
        bins, colours, fused, offset, pictures, cues, verdict = sight(
            patch,
            response,
            self._colours,
            self._settings.colour_weight,
            self._thumbnails,
            self._confidence.usual,
        )
        return Sighting(
            region, patch, bins, colours, fused, {0: samples[best]}, {0: response}, {},
            offset, self._pose(region, *offset), pictures, cues, Verdict(*verdict),
        )  # fmt: skip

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
        return self._review.score(sighting.patch, sighting.offset, sighting.verdict, self._confidence)

    def resized(self, frame: Frame, sighting: Sighting) -> Steps[Pose]:
        """The sighting's pose, nudged toward the size that its assistants answer more strongly."""
        pose = sighting.pose
        for index, assistant in enumerate(self._settings.assistants, 1):
            if assistant.size_gain and index in sighting.responses:
                branch, region = self._branches[index], pose.scaled(*self._padding)
                regions = [region.scaled(zoom, zoom) for zoom in (_PROBE, 1 / _PROBE)]
                samples = yield from branch.describe(branch.crop(frame, regions))
                larger, smaller = (fourier.value_at(r, 0, 0) for r in branch.filter.respond(samples))
                slope = (larger - smaller) / max(sighting.heights[index], 0.05)
                zoom = math.exp(assistant.size_gain * min(max(slope, -_MAX_SLOPE), _MAX_SLOPE))
                pose = pose.scaled(zoom, zoom)
        return pose

    def likely_places(
        self, frame: Frame, middle: Pose, count: int, avoid: Sequence[Sequence[float]]
    ) -> list[list[float]]:
        """The best separate places in the tile around a pose, each as x, y and a rough likeness."""
        tile = middle.scaled(VIEW * EXTENT / SIDE, VIEW * EXTENT / SIDE)
        points = np.array([part for place in avoid for part in place[:2]], np.float64)
        models = (self._thumbnails, self._colours)
        return scan(frame.patch(tile, VIEW), *models, tuple(tile), frame.size, points, count).tolist()

    def learn(self, sighting: Sighting) -> None:
        """Train on the samples that found the target, shifted onto it: features are computed once a frame."""
        models = (self._colours, self._thumbnails, self._review.arrays)
        for index, sample in sighting.samples.items():
            self._branches[index].filter.learn(
                fourier.recentred(sample, *sighting.offset)
                if index
                else absorb(
                    sample, sighting.patch, sighting.bins, sighting.pictures, *sighting.offset, *models
                )
            )
        self._confidence.learn(sighting.cues, sighting.heights, sighting.verdict)
        self._review.last_continuity = sighting.verdict.continuity
        self._last_response = sighting.fused

    def response_map(self) -> Floats:
        return transforms.inverse(self._last_response)

    def filter_maps(self) -> Floats:
        return self._branches[0].filter.maps()

    def trust(self, sighting: Sighting) -> None:
        """Take the region's centre for the target, and however it looks there for usual."""
        self._measure(sighting, 0.0, 0.0)
        self._confidence = Confidence(Cues(*sighting.cues).colour)

    def _measure(self, sighting: Sighting, x: float, y: float) -> None:
        arrays = (sighting.patch, sighting.responses[0], sighting.colours, self._thumbnails)
        sighting.offset, sighting.pose = (x, y), self._pose(sighting.region, x, y)
        sighting.pictures, sighting.cues = measure(*arrays, x, y)
        sighting.heights = {i: fourier.value_at(r, x, y) for i, r in sighting.responses.items() if i}
        sighting.verdict = self._confidence.judge(sighting.cues, sighting.heights)

    def _pose(self, region: Pose, x: float, y: float) -> Pose:
        return region.moved(x, y).scaled(1 / self._padding[0], 1 / self._padding[1])
