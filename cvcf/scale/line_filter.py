"""A one-dimensional correlation filter along a row of ever more warped pictures (Danelljan's DSST)."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy import float32

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.products import product

_REACH = 2.0  # Pictures a frame.
_RIDGE = 0.01
_LABEL_SIGMA = 1 / 16  # Of the row's length.
_FREQUENCIES = 7  # The label has next to nothing beyond these, whatever the length.


class LineFilter(NamedTuple):
    basis: Annotated[Floats, "f4[:,::1]"]
    """The windowed Fourier transform along the row."""
    label: Annotated[Floats, "f4[::1]"]
    template: Annotated[Floats, "f4[:,:,::1]"]
    power: Annotated[Floats, "f4[::1]"]
    sure: Annotated[float, "f8"]


def line_filter(features: Floats, sure: float) -> LineFilter:
    """``features`` is (pictures, values), with the unwarped picture in the middle.

    A weak match peaks anywhere, so its weight falls off below a response of ``sure``.
    """
    count, size = features.shape
    offsets, frequencies = np.arange(count) - count // 2, np.arange(1, min(count // 2, _FREQUENCIES) + 1)
    window = np.cos(offsets * math.pi / (count + 1)) ** 2
    waves = np.exp(-2j * math.pi * np.outer(frequencies, offsets) / count) * window
    basis = np.stack([waves.real, waves.imag], axis=1).astype(float32).reshape(-1, count)
    label = np.exp(-2 * (math.pi * _LABEL_SIGMA * frequencies) ** 2).astype(float32)
    label /= label.sum()  # A perfect match then responds with 1.
    template, power = np.zeros((len(frequencies), 2, size), float32), np.zeros(len(frequencies), float32)
    line = LineFilter(basis, label, template, power, sure)
    follow(line, features, 1.0, 0.0)
    return line


@inlined
def _top(response: np.ndarray, count: int) -> tuple[float, float]:
    """The position of a Fourier series' maximum, by ever finer grids. Ties go to the middle."""
    best, highest, stride, reach = 0.0, -np.inf, 0.5, count // 2
    for _ in range(3):
        centre = best
        for j in range(2 * reach + 1):
            position = centre + stride * ((j + 1) // 2) * (1 if j % 2 else -1)
            turn, wave, value = np.exp(2j * math.pi * position / count), 1 + 0j, 0.0
            for term in response:
                wave *= turn
                value += (term * wave).real
            if value > highest:
                best, highest = position, value
        stride, reach = stride / 5, 4
    return best, highest


@compiled("UniTuple(f8, 2)(LineFilter, f4[:,::1], f4, f8)")
def follow(line: LineFilter, features: Floats, rate: float, bias: float) -> tuple[float, float]:
    """How many pictures from the middle the target is, plus ``bias``, and the response. Learns it there."""
    basis, label, template, power, sure = line
    count, size = features.shape
    spectra = product(basis, features).reshape(template.shape)
    response = np.empty(len(label), np.complex128)
    keep = float32(1) - rate
    for k in range(len(label)):
        real = imag = energy = float32(0)
        for i in range(size):
            a, b, c, d = spectra[k, 0, i], spectra[k, 1, i], template[k, 0, i], template[k, 1, i]
            real, imag, energy = real + (a * c + b * d), imag + (b * c - a * d), energy + (a * a + b * b)
        response[k] = complex(real, imag) * label[k] / (power[k] + _RIDGE)
        power[k] = keep * power[k] + rate * energy
    position, height = _top(response, count)
    trust = min(max(height / sure, 0.0), 1.0)
    position = min(max(position, -_REACH), _REACH) * trust**2 + bias
    for k in range(len(label)):
        phase = np.complex64(np.exp(2j * math.pi * (k + 1) * position / count) * rate)
        for i in range(size):
            template[k, 0, i] = (
                keep * template[k, 0, i] + phase.real * spectra[k, 0, i] - phase.imag * spectra[k, 1, i]
            )
        for i in range(size):
            template[k, 1, i] = (
                keep * template[k, 1, i] + phase.real * spectra[k, 1, i] + phase.imag * spectra[k, 0, i]
            )
    return position, height
