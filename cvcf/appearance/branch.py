"""One filter with its features: from a frame to samples, at the filter's own resolution."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Pixels, Spectrum
from cvcf.boxes import Pose
from cvcf.features.stack import FeatureStack
from cvcf.features.steps import Request, Steps, run
from cvcf.filters import fourier
from cvcf.patches import Frame
from cvcf.tracking.branch import BranchSettings

_SHIFTS = (0.5, -0.3)  # In cells, along the diagonal.


class Branch:
    def __init__(
        self, settings: BranchSettings, frame: Frame, region: Pose, target: tuple[float, float]
    ) -> None:
        """``target`` is the box's size, in fractions of the region."""
        self._features = settings.features
        self.grid, self._pixels, self._sides = settings.layout()
        maps = run(self.maps(self.crop(frame, [region])))
        self.first_maps = maps[0][0] if settings.is_deep else np.empty(0, np.float32)
        self.stack = FeatureStack(settings.features, self.grid, maps)
        width, height = target[0] * self.grid, target[1] * self.grid
        label = fourier.gaussian_label(self.grid, settings.label_sigma * (width * height) ** 0.5)
        self.filter = settings.filter.train(self.stack(maps)[0], label, (width, height))
        if settings.augment:
            for count, sample in enumerate(self._variants(frame, region), 2):
                self.filter.include(sample, 1 / count)

    @property
    def coverage(self) -> float:
        """The side of the first feature's patch, as a fraction of the region's."""
        return self._sides[0] / self._pixels

    def crop(self, frame: Frame, regions: Sequence[Pose]) -> list[Pixels]:
        """Each feature's patches of the regions."""
        patches, shared = [], {}
        for side in self._sides:
            if side not in shared:
                shared[side] = frame.patches(regions, side, side / self._pixels)
            patches.append(shared[side])
        return patches

    def describe(self, patches: Sequence[Pixels], weights: Floats | None = None) -> Steps[Spectrum]:
        """``weights`` are factors on the window, row by row."""
        window = self.stack.window if weights is None else self.stack.window * weights
        if self.stack.is_usual_pair:
            return self.stack.of_usual_pair(patches[0], window)
        return self.stack((yield from self.maps(patches)), window)

    def zoomed(
        self, all_maps: Sequence[Floats], x: float, y: float, zooms: NDArray[np.float64]
    ) -> list[Floats]:
        """From one region's maps, those of regions ``zooms`` times as large about an offset from its centre.

        Interpolating them is as good as computing the features again, and spares a network's run.
        """
        zoomed = []
        for feature, maps in zip(self._features, all_maps, strict=True):
            last = maps.shape[-1] // 2
            cells, shifts = np.arange(-last, last + 1), np.array([x, y]) * self._pixels / feature.stride
            places = np.clip(np.add.outer(shifts, np.outer(zooms, cells)), -last, last)
            across, down = np.maximum(1 - abs(places[:, :, None, :, None] - cells), 0).astype(np.float32)
            zoomed.append(down @ maps @ across.mT)
        return zoomed

    def _variants(self, frame: Frame, region: Pose) -> list[Spectrum]:
        shifts = [0.0, *(shift / self.grid for shift in _SHIFTS)]
        patches = self.crop(frame, [region.moved(shift, shift) for shift in shifts])
        samples = run(self.describe([np.array([batch[0, :, ::-1], *batch[1:]]) for batch in patches]))
        return [fourier.recentred(x, -shift, -shift) for x, shift in zip(samples, shifts, strict=True)]

    def maps(self, patches: Sequence[Pixels]) -> Steps[list[Floats]]:
        maps = []
        for feature, batch in zip(self._features, patches, strict=True):
            maps.append((yield Request(feature, batch)) if feature.batched else feature(batch))
        return maps
