"""Kernels between a template and every cyclic shift of a sample (Henriques et al.)."""

from dataclasses import dataclass

import numpy as np

from cvcf._numeric.arrays import Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import load_one, store
from cvcf._numeric.transforms import forward_into, inverse_of_each
from cvcf.filters.linear import correlate, mix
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
        degree = self.degree if self.kernel == "polynomial" else 0
        return _eigenvalues(samples, templates, self.kernel == "linear", degree, self.kernel_sigma)


@inlined
def _mean_square(spectra: Spectrum, n: int) -> float:
    """Of the maps of ``spectra[n]``. All columns but the outer two stand for their mirror images too."""
    _, channels, side, _ = spectra.shape
    size = channels * side * (side + 2)
    total = edges = np.float32(0)
    for i in range(n * size, (n + 1) * size):
        total += load_one(spectra, i) * load_one(spectra, i)
    for row in range(n * size, (n + 1) * size, side + 2):
        a, b, c, d = (
            load_one(spectra, row),
            load_one(spectra, row + 1),
            load_one(spectra, row + side),
            load_one(spectra, row + side + 1),
        )
        edges += a * a + b * b + c * c + d * d
    return (2 * total - edges) / (channels * side * side)


@inlined
def _exp(x: float) -> float:
    """Of numbers up to 0, and to float32's precision. The C library's would not be vectorised."""
    small = max(x, -60.0) / 256
    power = 1 + small * (1 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24 + small / 120))))
    for _ in range(8):
        power *= power
    return power


@inlined
def _power(base: float, exponent: int) -> float:
    """For exponents under 32, in steps that can be vectorised."""
    power = 1.0
    for bit in range(5):
        power, base = power * (base if exponent >> bit & 1 else 1.0), base * base
    return power


@compiled("c8[:,:,:,::1](c8[:,:,:,::1], c8[:,:,:,::1], b1, i8, f8)")
def _eigenvalues(samples: Spectrum, templates: Spectrum, linear: bool, degree: int, sigma: float) -> Spectrum:
    """A ``degree`` of 0 asks for the Gaussian kernel."""
    count, channels, side, columns = samples.shape
    spectra, area = np.zeros((len(templates), count, side, columns), np.complex64), side * side
    for t in range(len(templates)):
        products = correlate(samples, templates[t])
        if linear:
            mix(spectra[t], 0, products, 1 / channels)
            continue
        maps, share, own = inverse_of_each(products), 1 / (channels * side), _mean_square(templates, t)
        for n in range(count):
            if degree:
                for i in range(n * area, (n + 1) * area):
                    store(maps, i, side * _power(1 + load_one(maps, i) * share / degree, degree))
            else:
                powers = own + _mean_square(samples, n)
                for i in range(n * area, (n + 1) * area):
                    store(maps, i, side * _exp((2 * share * load_one(maps, i) - powers) / (sigma * sigma)))
        forward_into(maps, spectra[t])
    return spectra
