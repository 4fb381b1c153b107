"""The spatially regularised correlation filter: equation 4 of Danelljan et al."""

import math
from dataclasses import dataclass

import numpy as np

from cvcf._numeric import transforms
from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled
from cvcf.filters.base import FilterSettings
from cvcf.filters.linear import correlate, mix
from cvcf.filters.normal_equations import System, blend, empty_system, join, split
from cvcf.filters.penalty import Penalty, sparse_penalty, spatial_weights
from cvcf.filters.solvers import conjugate_gradients, gauss_seidel
from cvcf.settings import choice, number

MAX_MATRIX_BYTES = 2**30


@dataclass(frozen=True, kw_only=True)
class Srdcf(FilterSettings):
    """A filter whose coefficients are penalised by a weight w that grows away from the target."""

    learning_rate: float = number(0.025, 0, 1, "The share of the filter that one frame replaces.")
    penalty_floor: float = number(0.7, 1e-3, 1e4, "w at the target's centre.")
    penalty_edge: float = number(20.0, 1e-3, 1e4, "w at the target's border.")
    harmonics: int = number(1, 1, 4, "The cosines that shape w along each axis.")
    solver: str = choice("cg", "gauss-seidel", doc="Conjugate gradients, or the paper's Gauss-Seidel.")
    iterations: int = number(4, 1, 10_000, "Of the solver, each time that it runs.")
    first_iterations: int = number(50, 1, 10_000, "Of the solver, on the first frame.")
    train_interval: int = number(1, 1, 100, "The solver runs every so many frames, on their mean.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.penalty_edge < self.penalty_floor:
            raise ValueError(f"penalty_edge {self.penalty_edge} is below penalty_floor {self.penalty_floor}")

    def train(self, sample: Spectrum, label: Spectrum, target: tuple[float, float]) -> SrdcfFilter:
        return SrdcfFilter(self, sample, label, target)


class SrdcfFilter:
    def __init__(
        self, settings: Srdcf, sample: Spectrum, label: Spectrum, target: tuple[float, float]
    ) -> None:
        channels, side, _ = sample.shape
        if 4 * channels**2 * label.size > MAX_MATRIX_BYTES:
            raise ValueError(
                f"SRDCF on {channels} channels of {side}x{side} cells would need over 1 GiB; "
                "lower the features' components or patch_size"
            )
        self._settings = settings
        self._penalty = sparse_penalty(
            spatial_weights(side, target, settings.penalty_floor, settings.penalty_edge, settings.harmonics)
        )
        self._system = empty_system(channels, label)
        self._spectrum, self._pending = np.zeros_like(sample), np.zeros_like(sample)
        self._pending_count = 0
        self.include(sample, 1.0)

    def learn(self, sample: Spectrum) -> None:
        settings, interval = self._settings, self._settings.train_interval
        mix(self._pending, self._pending_count > 0, sample, 1 / interval)
        self._pending_count = (self._pending_count + 1) % interval
        if not self._pending_count:
            self._train(self._pending, 1 - (1 - settings.learning_rate) ** interval, settings.iterations)

    def include(self, sample: Spectrum, share: float) -> None:
        self._train(sample, share, math.ceil(share * self._settings.first_iterations))

    def maps(self) -> Floats:
        return np.fft.fftshift(transforms.inverse(self._spectrum), axes=(1, 2))

    def respond(self, samples: Spectrum) -> Spectrum:
        return correlate(samples, self._spectrum)

    def _train(self, sample: Spectrum, rate: float, iterations: int) -> None:
        _train(
            self._system,
            self._penalty,
            sample,
            rate,
            self._settings.solver == "cg",
            iterations,
            self._spectrum,
        )


@compiled("void(System, Penalty, c8[:,:,::1], f4, b1, i8, c8[:,:,::1])")
def _train(
    system: System,
    penalty: Penalty,
    sample: Spectrum,
    rate: float,
    cg: bool,
    iterations: int,
    spectrum: Spectrum,
) -> None:
    blend(system, split(sample), rate)
    if cg:
        conjugate_gradients(system, penalty, iterations)
    else:
        gauss_seidel(system, penalty, iterations)
    join(system.solution, spectrum)
