"""Kernels between a template and every cyclic shift of a sample (Henriques et al.)."""

from dataclasses import dataclass

import numpy as np

from cvcf._numeric import transforms
from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled
from cvcf.filters.linear import correlate
from cvcf.settings import Checked, choice, number


@dataclass(frozen=True, kw_only=True)
class Kernel(Checked):
    """With p the mean product of two maps and d their mean squared difference:
    linear p, polynomial (1 + p / degree) ^ degree, Gaussian exp(-d / kernel_sigma²).
    """

    kernel: str = choice("gaussian", "linear", "polynomial", doc="The kind of kernel.")
    kernel_sigma: float = number(1.0, 0.01, 100, "The Gaussian kernel's width.")
    degree: int = number(9, 1, 20, "The polynomial kernel's degree.")

    def __call__(self, samples: Spectrum, templates: Spectrum) -> Spectrum:
        """The eigenvalues of each circulant kernel matrix: (templates, samples, side, side / 2 + 1)."""
        channels, side = samples.shape[1:3]
        products = np.array([correlate(samples, template) for template in templates])
        products *= 1 / channels
        if self.kernel == "linear":
            return products
        means = transforms.inverse(products) * (1 / side)
        if self.kernel == "polynomial":
            values = (1 + means / self.degree) ** self.degree
        else:
            powers = _mean_squares(templates)[:, None] + _mean_squares(samples)
            values = np.exp((2 * means - powers[:, :, None, None]) * self.kernel_sigma**-2)
        return transforms.forward(values * side)


@compiled("f4[::1](c8[:,:,:,::1])")
def _mean_squares(spectra: Spectrum) -> Floats:
    count, channels, side, columns = spectra.shape
    means = np.empty(count, np.float32)
    for n in range(count):
        values = spectra[n].reshape(-1)
        parts = values.view(np.float32)
        total = edges = np.float32(0)
        for i in range(parts.size):
            total += parts[i] ** 2
        for row in range(channels * side):
            for value in (values[row * columns], values[row * columns + columns - 1]):
                edges += value.real**2 + value.imag**2
        means[n] = (2 * total - edges) / (channels * side * side)
    return means
