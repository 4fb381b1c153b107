"""Periodic maps as smooth functions, by way of their spectra.

Positions are fractions of the side, measured from the centre cell ``side / 2``.
"""

import math

import numpy as np

from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import LANES, load, load_one, store
from cvcf._numeric.products import product
from cvcf._numeric.transforms import inverse_of_each
from cvcf.filters.linear import complex_product


def gaussian_label(side: int, sigma: float) -> Spectrum:
    """The spectrum of a central Gaussian of height 1 and ``sigma`` cells, less the Nyquist terms.

    Those cannot be shifted by part of a cell. Without them every response is a smooth function.
    """
    frequencies = np.fft.fftfreq(side)
    line = np.exp(-2 * (math.pi * sigma * frequencies) ** 2)
    line[side // 2] = 0
    line *= (-1.0) ** np.arange(side) * math.sqrt(side) / line.sum()
    return np.outer(line, line[: side // 2 + 1]).astype(np.complex64)


@compiled("c8[:,::1](c8[:,::1], c8[:,::1], f8)")
def added(spectrum: Spectrum, other: Spectrum, weight: float) -> Spectrum:
    """The sum of two smooth functions, on the first's grid. The other is weighted, and may have its own."""
    side, total = len(spectrum), np.empty(spectrum.shape, np.complex64)
    for i in range(2 * total.size):
        store(total, i, load_one(spectrum, i))
    half, factor = min(side, len(other)) // 2, np.float32(weight * side / len(other))
    for row in range(1 - half, half):
        to, at = (row + side * (row < 0)) * (side + 2), (row + len(other) * (row < 0)) * (len(other) + 2)
        for i in range(2 * half):
            store(total, to + i, load_one(total, to + i) + factor * load_one(other, at + i))
    return total


@compiled("c8[::1](i8, f8)")
def _waves(side: int, position: float) -> Spectrum:
    waves = np.empty(side, np.complex64)
    step, wave = complex(math.cos(math.tau * position), math.sin(math.tau * position)), 1 + 0j
    for k in range(side // 2):
        waves[k], waves[-k] = wave, wave.conjugate()
        wave *= step
    waves[side // 2] = wave.real
    return waves


@compiled("c8[:,:,::1](c8[:,:,::1], f8, f8)")
def recentred(spectra: Spectrum, x: float, y: float) -> Spectrum:
    """Each channel shifted so that position (x, y) comes to the centre."""
    channels, side, columns = spectra.shape
    across, down, size = _waves(side, x), _waves(side, y), 2 * side * columns
    phases, shifted = np.empty((1, side, columns), np.complex64), np.empty(spectra.shape, np.complex64)
    for row in range(side):
        for column in range(columns):
            phases[0, row, column] = down[row] * across[column]
    for first in range(0, channels * size, size):
        for start in range(0, size, LANES):
            at = min(start, size - LANES)  # The last vector overlaps.
            store(shifted, first + at, complex_product(load(phases, at), load(spectra, first + at)))
    return shifted


@inlined
def _term(sums: Floats, order: int, u: int) -> complex:
    """The sum over a column with complex weights, from those with their real and imaginary parts."""
    real = 2 * order * sums.shape[1] + 2 * u
    imag = real + sums.shape[1]
    return complex(
        load_one(sums, real) - load_one(sums, imag + 1), load_one(sums, real + 1) + load_one(sums, imag)
    )


@compiled("UniTuple(f8, 6)(c8[:,::1], f8, f8)")
def _series(spectrum: Spectrum, x: float, y: float) -> tuple[float, float, float, float, float, float]:
    """The Fourier series at a position, its gradient and its Hessian, per radian."""
    side, columns = spectrum.shape
    across, down = _waves(side, x + 0.5), _waves(side, y + 0.5)
    weights = np.empty((6, side), np.float32)  # Each row's wave times 1, k and k², in parts.
    for row in range(side):
        wave, k = down[row], np.float32(row if row <= side // 2 else row - side)
        for order in range(3):
            weights[2 * order, row], weights[2 * order + 1, row] = wave.real, wave.imag
            wave *= k
    sums = product(weights, spectrum.view(np.float32))
    value = gx = gy = hxx = hxy = hyy = 0.0
    for u in range(columns):
        wave = across[u] * np.float32(2 if 0 < u < side // 2 else 1)
        plain, first, second = _term(sums, 0, u) * wave, _term(sums, 1, u) * wave, _term(sums, 2, u) * wave
        value, gx, gy = value + plain.real, gx - u * plain.imag, gy - first.imag
        hxx, hxy, hyy = hxx - u * u * plain.real, hxy - u * first.real, hyy - second.real
    return value / side, gx, gy, hxx, hxy, hyy


@compiled("f8(c8[:,::1], f8, f8)")
def value_at(spectrum: Spectrum, x: float, y: float) -> float:
    return _series(spectrum, x, y)[0]


@compiled("f8(c8[:,::1])")
def deviation(spectrum: Spectrum) -> float:
    """The standard deviation of the map, by Parseval's theorem."""
    side = len(spectrum)
    total = 0.0
    for i in range(2, 2 * spectrum.size):
        total += 2 * load_one(spectrum, i) * load_one(spectrum, i)
    for edge in range(1, 2 * side):  # These columns have no mirror image.
        value = spectrum[edge >> 1, -(edge & 1)]
        total -= value.real * value.real + value.imag * value.imag
    return math.sqrt(total) / side


@compiled("UniTuple(f8, 3)(c8[:,::1])")
def peak(spectrum: Spectrum) -> tuple[float, float, float]:
    """Height, x and y of a response's top: Newton's method, from the best cell."""
    side, columns = spectrum.shape
    values = inverse_of_each(spectrum.reshape(1, side, columns))
    top = side // 2 * (side + 1)  # A flat response stays put.
    height = load_one(values, top)
    for cell in range(side * side):
        if load_one(values, cell) > height:
            top, height = cell, load_one(values, cell)
    x, y = top % side / side - 0.5, top // side / side - 0.5
    best = (np.float64(height), x, y)
    reach = 0.35 / side  # Farther out, a sharp peak is no parabola.
    for _ in range(5):
        value, gx, gy, hxx, hxy, hyy = _series(spectrum, x, y)
        if value >= best[0]:
            best = (value, x, y)
        determinant = hxx * hyy - hxy * hxy
        if hxx < 0 < determinant:
            dx = (hxy * gy - hyy * gx) / (2 * math.pi * determinant)
            dy = (hxy * gx - hxx * gy) / (2 * math.pi * determinant)
        else:
            dx, dy = np.sign(gx) * reach / 2, np.sign(gy) * reach / 2
        if abs(dx) + abs(dy) < 0.003 / side:
            break
        x, y = x + min(max(dx, -reach), reach), y + min(max(dy, -reach), reach)
    return best
