"""The kernelised correlation filter, trained on several templates at once (Bibi and Ghanem)."""

from dataclasses import dataclass

import numpy as np

from cvcf._numeric import transforms
from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled
from cvcf._numeric.lanes import LANES, load, spread, store
from cvcf.filters.base import FilterSettings
from cvcf.filters.kernels import Kernel
from cvcf.filters.linear import complex_product, mix, real_parts
from cvcf.settings import number


@dataclass(frozen=True, kw_only=True)
class Kcf(FilterSettings, Kernel):
    """KCF on several templates, which are running means at evenly spread rates."""

    learning_rate: float = number(0.02, 0, 1, "The first template's rate.")
    last_rate: float = number(0.0, 0, 1, "The last template's rate: 0 keeps the first frame, 1 the newest.")
    templates: int = number(2, 1, 16, "How many templates there are.")
    ridge: float = number(1e-3, 1e-8, 1e4, "λ, for features of mean square 1.")
    coupling: float = number(0.01, 0, 1e4, "μ, which draws the templates' filters together.")
    passes: int = number(4, 1, 30, "Passes of the fixed-point iteration; μ doubles on each.")

    def train(self, sample: Spectrum, label: Spectrum, target: tuple[float, float]) -> KcfFilter:
        return KcfFilter(self, sample, label)


class KcfFilter:
    def __init__(self, settings: Kcf, sample: Spectrum, label: Spectrum) -> None:
        self._settings = settings
        self._label = label
        self._rates = np.linspace(settings.learning_rate, settings.last_rate, settings.templates).tolist()
        self._couplings = (settings.coupling * 2.0 ** np.arange(settings.passes)).astype(np.float32)
        self._templates = np.repeat(sample[None], settings.templates, axis=0)
        self._duals = self._solve()

    def learn(self, sample: Spectrum) -> None:
        for template, rate in zip(self._templates, self._rates, strict=True):
            mix(template, 1 - rate, sample, rate)
        self._duals = self._solve()

    def include(self, sample: Spectrum, share: float) -> None:
        for template in self._templates:
            mix(template, 1 - share, sample, share)
        self._duals = self._solve()

    def maps(self) -> Floats:
        return transforms.inverse(self._templates[0])

    def respond(self, samples: Spectrum) -> Spectrum:
        return (self._settings(samples, self._templates) * self._duals[:, None]).sum(axis=0)

    def _solve(self) -> Spectrum:
        """The duals of the first template's filter, which has been drawn toward the others'."""
        count = len(self._templates)
        kernels = self._settings(self._templates, self._templates).reshape(count, count, -1)
        duals = coupled_duals(kernels, self._label.ravel(), self._settings.ridge, self._couplings)
        return duals[0].reshape(count, *self._label.shape)


@compiled("c8[:,:,::1](c8[:,:,::1], c8[::1], f4, f4[::1])")
def coupled_duals(kernels: Spectrum, label: Spectrum, ridge: float, couplings: Floats) -> Spectrum:
    """Fixed-point iteration on min ‖Φᵢwᵢ − y‖² + λ‖wᵢ‖² + μ Σⱼ‖wᵢ − wⱼ‖², one pass for each μ.

    ``kernels[j, i]`` is Φᵢ Φⱼᵀ by frequency, and the result gives wᵢ = Σⱼ Φⱼᵀ ``duals[i, j]``. With
    ρ = λ + μ(T − 1) and m = μ/ρ Σ wⱼ over the others, the exact step is wᵢ = m + Φᵢᵀ(Kᵢᵢ + ρ)⁻¹(y − Φᵢm).
    """
    count, _, size = kernels.shape
    duals, length = np.zeros(kernels.shape, np.complex64), 2 * size
    for step in range(len(couplings) + 1):
        coupling = couplings[step - 1] if step else np.float32(0)  # Each starts from its own solution.
        stiffness = ridge + coupling * np.float32(count - 1)
        pull = coupling / stiffness
        for i in range(count):
            # A step reads only the other filters, so the last vector may overlap.
            for start in range(0, length, LANES):
                k = min(start, length - LANES)
                error, own = load(label, k), (i * count + i) * length + k
                for j in range(count):
                    mean = spread(0)
                    for other in range(count):
                        if other != i:
                            mean += pull * load(duals, (other * count + j) * length + k)
                    store(duals, (i * count + j) * length + k, mean)
                    error -= complex_product(load(kernels, (j * count + i) * length + k), mean)
                real = real_parts(load(kernels, own))
                store(duals, own, load(duals, own) + error / (stiffness - min(real, 0 - real)))
    return duals
