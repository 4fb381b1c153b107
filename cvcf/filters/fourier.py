"""Periodic maps as smooth functions, by way of their spectra.

Positions are fractions of the side, measured from the centre cell ``side / 2``.
"""

import math

import numpy as np

from cvcf._numeric.arrays import Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.transforms import inverse_of_each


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
    total = spectrum.copy()
    half = min(len(spectrum), len(other)) // 2
    factor = np.float32(weight * len(spectrum) / len(other))
    for row in range(1 - half, half):
        for column in range(half):
            total[row, column] += factor * other[row, column]
    return total


@inlined
def _waves(side: int, position: float) -> Spectrum:
    waves = np.empty(side, np.complex64)
    step, wave = np.exp(2j * math.pi * position), 1 + 0j
    for k in range(side // 2):
        waves[k], waves[-k] = wave, wave.conjugate()
        wave *= step
    waves[side // 2] = wave.real
    return waves


@compiled("c8[:,:,::1](c8[:,:,::1], f8, f8)")
def recentred(spectra: Spectrum, x: float, y: float) -> Spectrum:
    """Each channel shifted so that position (x, y) comes to the centre."""
    channels, side, columns = spectra.shape
    across, down = _waves(side, x), _waves(side, y)
    phases = np.empty(side * columns, np.complex64)
    for row in range(side):
        for column in range(columns):
            phases[row * columns + column] = down[row] * across[column]
    shifted = np.empty_like(spectra)
    for channel in range(channels):
        source, out = spectra[channel].reshape(-1), shifted[channel].reshape(-1)
        for i in range(phases.size):
            out[i] = source[i] * phases[i]
    return shifted


@inlined
def _series(spectrum: Spectrum, x: float, y: float) -> tuple[float, float, float, float, float, float]:
    """The Fourier series at a position, its gradient and its Hessian, per radian."""
    side = len(spectrum)
    across, down = _waves(side, x + 0.5), _waves(side, y + 0.5)
    value = gx = gy = hxx = hxy = hyy = 0.0
    for row in range(side):
        plain = first = second = np.complex64(0)
        for column in range(side // 2 + 1):
            term = spectrum[row, column] * across[column] * np.float32(2 if 0 < column < side // 2 else 1)
            plain += term
            first += term * np.float32(column)
            second += term * np.float32(column * column)
        plain, first, second = plain * down[row], first * down[row], second * down[row]
        k = row if row <= side // 2 else row - side
        value, gx, gy = value + plain.real, gx - first.imag, gy - k * plain.imag
        hxx, hxy, hyy = hxx - second.real, hxy - k * first.real, hyy - k * k * plain.real
    return value / side, gx, gy, hxx, hxy, hyy


@compiled("f8(c8[:,::1], f8, f8)")
def value_at(spectrum: Spectrum, x: float, y: float) -> float:
    return _series(spectrum, x, y)[0]


@compiled("f8(c8[:,::1])")
def deviation(spectrum: Spectrum) -> float:
    """The standard deviation of the map, by Parseval's theorem."""
    side, columns = spectrum.shape
    total = 0.0
    for row in range(side):
        for column in range(1 if row == 0 else 0, columns):
            value = spectrum[row, column]
            total += (2 if 0 < column < columns - 1 else 1) * (value.real**2 + value.imag**2)
    return math.sqrt(total) / side


@compiled("UniTuple(f8, 3)(c8[:,::1])")
def peak(spectrum: Spectrum) -> tuple[float, float, float]:
    """Height, x and y of a response's top: Newton's method, from the best cell."""
    side, columns = spectrum.shape
    values = inverse_of_each(spectrum.reshape(1, side, columns))[0]
    row = column = side // 2  # A flat response stays put.
    for r in range(side):
        for c in range(side):
            if values[r, c] > values[row, column]:
                row, column = r, c
    x, y = column / side - 0.5, row / side - 0.5
    best = (np.float64(values[row, column]), x, y)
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
