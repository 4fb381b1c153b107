"""What every filter is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

from cvcf._numeric.arrays import Floats, Spectrum
from cvcf.settings import Checked, number


class Filter(Protocol):
    """A trained filter. Spectra go in and come out."""

    def maps(self) -> Floats:
        """What has been learned, as centred maps (channels, side, side), to look at."""

    def learn(self, sample: Spectrum) -> None:
        """Take in one sample (channels, side, side / 2 + 1) that has the target at its centre."""

    def include(self, sample: Spectrum, share: float) -> None:
        """Take in a variant of the first sample, as that share of all that is known."""

    def respond(self, samples: Spectrum) -> Spectrum:
        """From samples (count, channels, side, side / 2 + 1) to responses (count, side, side / 2 + 1)."""


@dataclass(frozen=True, kw_only=True)
class FilterSettings(Checked, ABC):
    """The settings of a filter, and the way to train one."""

    learning_rate: float = number(0.02, 0, 1, "The share of the filter that one frame replaces.")

    @abstractmethod
    def train(self, sample: Spectrum, label: Spectrum, target: tuple[float, float]) -> Filter:
        """A filter that answers its first sample with the label. ``target`` is width and height in cells."""
