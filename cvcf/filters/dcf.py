"""The discriminative correlation filter: equations 2 and 3 of Danelljan et al."""

from dataclasses import dataclass

import numpy as np

from cvcf._numeric import transforms
from cvcf._numeric.arrays import Floats, Spectrum
from cvcf.filters.base import FilterSettings
from cvcf.filters.linear import correlate, mix
from cvcf.settings import number


@dataclass(frozen=True, kw_only=True)
class Dcf(FilterSettings):
    """The linear filter, solved for each frequency."""

    learning_rate: float = number(0.025, 0, 1, "The share of the filter that one frame replaces.")
    ridge: float = number(2.0, 1e-8, 1e4, "λ, for features of mean square 1.")

    def train(self, sample: Spectrum, label: Spectrum, target: tuple[float, float]) -> DcfFilter:
        return DcfFilter(self, sample, label)


class DcfFilter:
    """The label never changes, so the numerator of equation 2a is kept as the mean sample."""

    def __init__(self, settings: Dcf, sample: Spectrum, label: Spectrum) -> None:
        self._settings = settings
        self._label = label
        self._template = sample.copy()
        self._power = correlate(sample[None], sample)[0].real

    def learn(self, sample: Spectrum) -> None:
        self.include(sample, self._settings.learning_rate)

    def include(self, sample: Spectrum, share: float) -> None:
        mix(self._template, 1 - share, sample, share)
        self._power += share * (correlate(sample[None], sample)[0].real - self._power)

    def maps(self) -> Floats:
        return np.fft.fftshift(transforms.inverse(self._template * self._gain().conj()), axes=(1, 2))

    def respond(self, samples: Spectrum) -> Spectrum:
        return correlate(samples, self._template) * self._gain()

    def _gain(self) -> Spectrum:
        return self._label / (self._power + np.float32(self._settings.ridge))
