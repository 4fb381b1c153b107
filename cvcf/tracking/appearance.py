"""All that is known of how the target looks, and how to find it near a given place."""

import math
from dataclasses import dataclass, field

from cvcf.arrays import Floats, Pixels, Spectrum
from cvcf.boxes import Pose
from cvcf.filters import fourier
from cvcf.patches import Frame
from cvcf.tracking.batching import Steps
from cvcf.tracking.branch import Branch
from cvcf.tracking.colour import Bins, ColourModel
from cvcf.tracking.settings import Settings
from cvcf.tracking.thumbnail import Thumbnail

_MIN_REGION = 24.0  # Pixels.
_MIN_PADDING = 1.6  # Along the long side of a very thin box.


@dataclass
class Sighting:
    """The best place in one region. Samples and responses are listed by branch, the main one first."""

    region: Pose
    patch: Pixels
    bins: Bins
    colours: Spectrum
    fused: Spectrum
    samples: dict[int, Spectrum]
    responses: dict[int, Spectrum]
    offset: tuple[float, float] = field(init=False)
    pose: Pose = field(init=False)
    picture: Floats = field(init=False)
    evidence: dict[str, float] = field(init=False)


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
        parts = (settings.main, *(assistant.branch for assistant in settings.assistants))
        self.branches = [Branch(part, frame, region, target) for part in parts]
        main = self.branches[0]
        patch = main.crop(frame, [region])[0][0]
        self._colours = ColourModel(patch, main.coverage, main.grid, target, settings.colour_rate)
        self.thumbnail = Thumbnail(patch, main.coverage, target)

    def look(self, frame: Frame, pose: Pose, sizes: list[tuple[float, float]]) -> Steps[Sighting]:
        """Run the main filter around a pose, at the most probable of some (factor, prior) on its size."""
        main = self.branches[0]
        regions = [pose.scaled(self._padding[0] * factor, self._padding[1] * factor) for factor, _ in sizes]
        patches = main.crop(frame, regions)
        samples = yield from main.describe(patches)
        responses = main.filter.respond(samples)
        best = 0
        if len(sizes) > 1:
            values = fourier.inverse(responses)
            best = max(
                range(len(sizes)), key=lambda i: fourier.peak(responses[i], values[i])[0] * sizes[i][1]
            )
        patch, response = patches[0][best], responses[best]
        colours, bins = self._colours.respond(patch)
        fused = response + self._settings.colour_weight * colours
        sighting = Sighting(regions[best], patch, bins, colours, fused, {0: samples[best]}, {0: response})
        self.locate(sighting)
        return sighting

    def consult(self, frame: Frame, sighting: Sighting, assistants: list[int]) -> Steps[None]:
        """Let some assistants, by their index in the settings, amend a sighting."""
        for index in assistants:
            branch = self.branches[index + 1]
            samples = yield from branch.describe(branch.crop(frame, [sighting.region]))
            response = branch.filter.respond(samples)[0]
            sighting.samples[index + 1], sighting.responses[index + 1] = samples[0], response
            weight = self._settings.assistants[index].assistant_weight
            sighting.fused += weight * fourier.regridded(response, len(sighting.fused))
        self.locate(sighting)

    def learn(self, sighting: Sighting) -> None:
        """Train on the samples that found the target, shifted onto it: features are computed once a frame."""
        for index, sample in sighting.samples.items():
            self.branches[index].filter.learn(fourier.recentred(sample, *sighting.offset))
        self._colours.learn(sighting.bins, *sighting.offset)
        self.thumbnail.learn(sighting.picture)

    def locate(self, sighting: Sighting, offset: tuple[float, float] | None = None) -> None:
        """Complete a sighting, at the top of its fused response unless told where."""
        x, y = offset or fourier.peak(sighting.fused, fourier.inverse(sighting.fused))[1:]
        sighting.offset = (x, y)
        sighting.pose = sighting.region.moved(x, y).scaled(1 / self._padding[0], 1 / self._padding[1])
        sighting.picture = self.thumbnail.cut(sighting.patch, x, y)
        sighting.evidence = {f"f{i}": fourier.value_at(r, x, y) for i, r in sighting.responses.items()}
        sighting.evidence["colour"] = fourier.value_at(sighting.colours, x, y)
        sighting.evidence["picture"] = self.thumbnail.likeness(sighting.picture)
