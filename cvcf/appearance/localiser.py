"""Finds the target near a pose, from the fused responses of the filters and the colour model."""

import math
from dataclasses import dataclass, field

import numpy as np

from cvcf._numeric import transforms
from cvcf._numeric.arrays import Floats, Pixels, Spectrum
from cvcf.appearance.branch import Branch
from cvcf.appearance.colour import Bins, colour_response, colour_weights, first_colours, learn_colours
from cvcf.appearance.embedding import Embedding, embed
from cvcf.appearance.outline import Outline
from cvcf.appearance.region import SearchRegion
from cvcf.boxes import Pose
from cvcf.features.steps import Steps, run
from cvcf.filters import fourier
from cvcf.patches import Frame
from cvcf.scale.base import ScaleEstimator
from cvcf.scale.refiners.base import Opinion
from cvcf.tracking.settings import Settings

_COARSE = 0.005  # Of the region. An assistant's large cells cannot tell a smaller shift.
_PROBES = np.array([1.2, 1 / 1.2])  # The factors on the size that an assistant compares.
_MAX_SLOPE = 0.3
_FIXED = ScaleEstimator()


@dataclass(slots=True)
class Detection:
    """The best position in one region. Samples and responses are listed by branch; the main one is 0."""

    region: Pose
    patch: Pixels
    bins: Bins
    colours: Spectrum
    fused: Spectrum
    samples: dict[int, Spectrum]
    responses: dict[int, Spectrum]
    offset: tuple[float, float]
    """From the region's centre, in fractions of its sides."""
    pose: Pose
    maps: dict[int, list[Floats]] = field(default_factory=dict)
    """The assistants' features."""
    embedding: Embedding | None = None
    opinion: Opinion | None = None
    is_pinned: bool = False
    """Whether its position is a box refiner's, which the filters may not move."""


class Localiser:
    def __init__(self, settings: Settings, frame: Frame, pose: Pose) -> None:
        self._settings = settings
        self.region = SearchRegion.of(pose, settings.padding, settings.squareness)
        region, target = self.region.around(pose), self.region.target
        self._branches = [Branch(part, frame, region, target) for part in settings.branches]
        main = self._branches[0]
        self._deep = next((i for i, part in enumerate(settings.branches) if i and part.is_deep), None)
        self.first_embedding = None
        if self._deep:
            self.first_embedding = embed(self._branches[self._deep].first_maps, self.region, 0, 0)
        patches = main.crop(frame, [region])
        self.colours = first_colours(patches[0][0], main.coverage, main.grid, target, settings.colour_rate)
        self._outline = Outline(frame, pose, self.colours.likelihoods) if settings.outline_gain else None
        if settings.colour_focus:
            main.filter.include(run(main.describe(patches, self._focus(patches[0][0])))[0], 1.0)
        self._last_response: Spectrum = np.zeros((main.grid, main.grid // 2 + 1), np.complex64)

    def localise(self, frame: Frame, pose: Pose, scale: ScaleEstimator = _FIXED) -> Steps[Detection]:
        """Run the main filter around a pose, at the most probable of the sizes that an estimator offers."""
        main, zoom = self._branches[0], None
        while zoom is None:
            sizes, best, peaks = scale.candidates(), 0, []
            regions = [self.region.around(pose, factor) for factor, _ in sizes]
            patches = main.crop(frame, regions)
            samples = yield from main.describe(patches, self._focus(patches[0][0]))
            responses = main.filter.respond(samples)
            if len(sizes) > 1:
                peaks = [fourier.peak(r)[0] * prior for r, (_, prior) in zip(responses, sizes, strict=True)]
                best = peaks.index(max(peaks))
            region, patch, response = regions[best], patches[0][best], responses[best]
            colours, bins = colour_response(self.colours, patch)
            fused = fourier.added(response, colours, self._settings.colour_weight)
            height, x, y = fourier.peak(fused)
            zoom = scale.correction(peaks, height)
        pose = self.region.pose_at(region, x, y, zoom)
        return Detection(region, patch, bins, colours, fused, {0: samples[best]}, {0: response}, (x, y), pose)

    def _focus(self, patch: Pixels) -> Floats | None:
        share = self._settings.colour_focus
        return colour_weights(self.colours, patch, share) if share else None

    def is_due(self, frame_number: int) -> bool:
        """Whether any assistant is."""
        return any(frame_number % part.assistant_interval == 0 for part in self._settings.assistants)

    def consult(self, frame: Frame, detection: Detection, frame_number: int = 0) -> Steps[bool]:
        """Let the assistants that are due amend a detection, and say if any did. On frame 0 all are due."""
        maps = {}
        for index, assistant in enumerate(self._settings.assistants, 1):
            if frame_number % assistant.assistant_interval == 0 and index not in detection.responses:
                branch = self._branches[index]
                patches = branch.crop(frame, [detection.region])
                maps[index] = detection.maps[index] = yield from branch.maps(patches)
                samples = branch.stack(maps[index])
                response = branch.filter.respond(samples)[0]
                detection.samples[index], detection.responses[index] = samples[0], response
                detection.fused = fourier.added(detection.fused, response, assistant.assistant_weight)
        if maps and not detection.is_pinned:
            _, x, y = fourier.peak(detection.fused)
            if math.dist((x, y), detection.offset) > _COARSE:
                self.move(detection, x, y)
        if self._deep in maps:
            height = fourier.value_at(detection.responses[self._deep], *detection.offset)
            detection.embedding = Embedding(
                height, embed(maps[self._deep][0][0], self.region, *detection.offset)
            )
        return bool(maps)

    def move(self, detection: Detection, x: float, y: float) -> None:
        detection.offset = x, y
        detection.pose = Pose(*detection.region.moved(x, y)[:2], *detection.pose[2:])

    def resized(self, frame: Frame, detection: Detection, doubt: float) -> Pose:
        """The detection's pose after second opinions on its size, of which there is ``doubt`` from 0 to 1."""
        pose = detection.pose
        for index, maps in detection.maps.items():
            if gain := self._settings.assistants[index - 1].size_gain:
                branch = self._branches[index]
                samples = branch.stack(branch.zoomed(maps, *detection.offset, _PROBES))
                larger, smaller = (fourier.value_at(r, 0, 0) for r in branch.filter.respond(samples))
                height = fourier.value_at(detection.responses[index], *detection.offset)
                slope = (larger - smaller) / max(height, 0.05)
                zoom = math.exp(gain * min(max(slope, -_MAX_SLOPE), _MAX_SLOPE))
                pose = pose.scaled(zoom, zoom)
        if self._outline:
            pose = self._outline.resized(
                frame, pose, self.colours.likelihoods, self._settings.outline_gain * doubt
            )
        return pose

    def learn(self, detection: Detection) -> None:
        """Train on the samples that found the target, shifted onto it: features are computed once a frame."""
        for index, sample in detection.samples.items():
            self._branches[index].filter.learn(fourier.recentred(sample, *detection.offset))
        learn_colours(self.colours, detection.bins, *detection.offset, False)
        self._last_response = detection.fused

    def relearn_colours(self, detection: Detection) -> None:
        learn_colours(self.colours, detection.bins, *detection.offset, True)

    def response_map(self) -> Floats:
        return transforms.inverse(self._last_response)

    def filter_maps(self) -> Floats:
        return self._branches[0].filter.maps()
