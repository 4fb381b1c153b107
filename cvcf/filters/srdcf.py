"""The spatially regularised correlation filter: equation 4 of Danelljan et al."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from cvcf._numeric import transforms
from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled
from cvcf.filters.base import FilterSettings
from cvcf.filters.linear import correlate
from cvcf.filters.normal_equations import blend, conjugate_gradients, gauss_seidel, join
from cvcf.filters.penalty import Penalty, sparse_penalty, spatial_weights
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


class _System(NamedTuple):
    """The normal equations, laid out as ``normal_equations`` says, and their solution as a spectrum too."""

    matrix: Annotated[Floats, "f4[:,:,::1]"]
    rhs: Annotated[Floats, "f4[:,:,::1]"]
    solution: Annotated[Floats, "f4[:,:,::1]"]
    spectrum: Annotated[Spectrum, "c8[:,:,::1]"]
    label: Annotated[Spectrum, "c8[:,::1]"]
    uses_cg: Annotated[bool, "b1"]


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
        penalty = sparse_penalty(
            spatial_weights(side, target, settings.penalty_floor, settings.penalty_edge, settings.harmonics)
        )
        matrix = np.zeros((channels, channels, label.size), np.float32)
        rhs = np.zeros((channels, 2, label.size), np.float32)
        self._penalty = penalty
        self._system = _System(
            matrix, rhs, np.zeros_like(rhs), np.zeros_like(sample), label, settings.solver == "cg"
        )
        self._pending = np.zeros_like(sample)
        self._pending_count = 0
        self.include(sample, 1.0)

    def learn(self, sample: Spectrum) -> None:
        settings = self._settings
        self._pending_count = (self._pending_count + 1) % settings.train_interval
        if self._pending_count:
            _add(self._pending, sample)
        else:
            rate = 1 - (1 - settings.learning_rate) ** settings.train_interval
            _train(
                self._system,
                self._penalty,
                sample,
                self._pending,
                settings.train_interval,
                rate,
                settings.iterations,
            )

    def include(self, sample: Spectrum, share: float) -> None:
        iterations = math.ceil(share * self._settings.first_iterations)
        _train(self._system, self._penalty, sample, np.zeros_like(sample), 1, share, iterations)

    def maps(self) -> Floats:
        return np.fft.fftshift(transforms.inverse(self._system.spectrum), axes=(1, 2))

    def respond(self, samples: Spectrum) -> Spectrum:
        return correlate(samples, self._system.spectrum)


@compiled("void(c8[:,:,::1], c8[:,:,::1])", brief=True)
def _add(total: Spectrum, sample: Spectrum) -> None:
    sums, values = total.reshape(-1).view(np.float32), sample.reshape(-1).view(np.float32)
    for i in range(sums.size):
        sums[i] += values[i]


@compiled("void(_System, Penalty, c8[:,:,::1], c8[:,:,::1], i8, f4, i8)")
def _train(
    system: _System,
    penalty: Penalty,
    sample: Spectrum,
    pending: Spectrum,
    count: int,
    rate: float,
    iterations: int,
) -> None:
    """Learn the mean of ``count`` samples: this one, and those summed in ``pending``, which is cleared."""
    matrix, rhs, solution, spectrum, label, cg = system
    _add(pending, sample)
    parts = pending.reshape(-1).view(np.float32)
    parts *= np.float32(1 / count)
    blend(matrix, rhs, pending, label, rate)
    parts[:] = 0
    sources, signs, offsets, taps, pitch = penalty
    if cg:
        conjugate_gradients(
            matrix, rhs, solution, sources, signs, offsets, taps, pitch, len(label), iterations
        )
    else:
        gauss_seidel(matrix, rhs, solution, sources, signs, offsets, taps, pitch, len(label), iterations)
    join(solution, spectrum)
