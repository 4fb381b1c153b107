"""The spatially regularised correlation filter: equation 4 of Danelljan et al."""

import math
from dataclasses import dataclass

import numpy as np

from cvcf import transforms
from cvcf.arrays import Floats, Spectrum
from cvcf.filters import normal_equations
from cvcf.filters.base import FilterSettings
from cvcf.filters.linear import correlate
from cvcf.filters.penalty import sparse_penalty, spatial_weights
from cvcf.settings import choice, number

MAX_MATRIX_BYTES = 2**30


@dataclass(frozen=True, kw_only=True)
class Srdcf(FilterSettings):
    """The penalty w is ``penalty_floor`` at the target's centre and ``penalty_edge`` at its border.

    Every ``train_interval`` frames, their mean enters the equations and the solver runs ``iterations``.
    """

    learning_rate: float = number(0.025, 0, 1)
    penalty_floor: float = number(0.7, 1e-3, 1e4)
    penalty_edge: float = number(20.0, 1e-3, 1e4)
    harmonics: int = number(1, 1, 4)
    solver: str = choice("cg", "gauss-seidel")
    iterations: int = number(4, 1, 10_000)
    first_iterations: int = number(50, 1, 10_000)
    train_interval: int = number(1, 1, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.penalty_edge < self.penalty_floor:
            raise ValueError(f"penalty_edge {self.penalty_edge} is below penalty_floor {self.penalty_floor}")

    def train(self, sample: Spectrum, label: Spectrum, target: tuple[float, float]) -> "SrdcfFilter":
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
        self._label = label
        self._penalty = sparse_penalty(
            spatial_weights(side, target, settings.penalty_floor, settings.penalty_edge, settings.harmonics)
        )
        self._matrix = np.zeros((channels, channels, label.size), np.float32)
        self._rhs = np.zeros((channels, 2, label.size), np.float32)
        self._solution = np.zeros_like(self._rhs)
        self._pending = np.zeros_like(sample)
        self._pending_count = 0
        self._spectrum = np.zeros_like(sample)
        self._solve(sample, 1.0, settings.first_iterations)

    def learn(self, sample: Spectrum) -> None:
        settings = self._settings
        self._pending += sample
        self._pending_count += 1
        if self._pending_count == settings.train_interval:
            rate = 1 - (1 - settings.learning_rate) ** settings.train_interval
            self._pending *= 1 / settings.train_interval
            self._solve(self._pending, rate, settings.iterations)
            self._pending.fill(0)
            self._pending_count = 0

    def include(self, sample: Spectrum, share: float) -> None:
        self._solve(sample, share, math.ceil(share * self._settings.first_iterations))

    def maps(self) -> Floats:
        return np.fft.fftshift(transforms.inverse(self._spectrum), axes=(1, 2))

    def respond(self, samples: Spectrum) -> Spectrum:
        return correlate(samples, self._spectrum)

    def _solve(self, sample: Spectrum, rate: float, iterations: int) -> None:
        normal_equations.blend(self._matrix, self._rhs, sample, self._label, rate)
        solve = (
            normal_equations.conjugate_gradients
            if self._settings.solver == "cg"
            else normal_equations.gauss_seidel
        )
        solve(self._matrix, self._rhs, self._solution, *self._penalty, len(self._label), iterations)
        normal_equations.join(self._solution, self._spectrum)
