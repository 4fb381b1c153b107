"""Fourier transforms of real, square maps with an even side, which beat the FFT at a filter's sizes.

They are orthonormal and keep the last axis's non-negative frequencies: (side, side / 2 + 1).
"""

import math

import numpy as np

from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.products import multiply


def forward(maps: Floats) -> Spectrum:
    side = maps.shape[-1]
    spectra = np.empty((*maps.shape[:-1], side // 2 + 1), np.complex64)
    forward_into(maps.reshape(-1, side, side), spectra.reshape(-1, side, side // 2 + 1))
    return spectra


def inverse(spectra: Spectrum) -> Floats:
    *counts, side, columns = spectra.shape
    return inverse_of_each(spectra.reshape(-1, side, columns)).reshape(*counts, side, side)


@inlined
def _waves(side: int) -> Floats:
    """(side, side + 2): for each frequency a column of cosines, then one of minus the sines."""
    circle, step = np.empty(side, np.complex64), np.exp(-2j * math.pi / side)
    wave = side**-0.5 + 0j
    for n in range(side):
        circle[n] = wave
        wave *= step
    waves = np.empty((side, side // 2 + 1), np.complex64)
    for n in range(side):
        at = np.uint64(0)
        for k in range(side // 2 + 1):
            waves[n, k] = circle[at]
            at = min(at + np.uint64(n), at + np.uint64(n) - np.uint64(side))  # Unsigned, so modulo the side.
    return waves.view(np.float32)


@compiled("void(f4[:,:,::1], c8[:,:,::1])")
def forward_into(maps: Floats, spectra: Spectrum) -> None:
    side = maps.shape[1]
    waves = _waves(side)
    rows, both = np.empty((side, side + 2), np.float32), np.empty((side + 2, side + 2), np.float32)
    parts = both.view(np.complex64)
    for n in range(len(maps)):
        multiply(maps[n], waves, rows)
        multiply(waves.T, rows, both)
        for k in range(side // 2 + 1):
            opposite = np.uint64(side - k if k else 0)  # It has the same cosines, and minus the sines.
            for u in range(side // 2 + 1):
                even, odd = parts[2 * k, u], parts[2 * k + 1, u]
                spectra[n, opposite, u] = complex(even.real + odd.imag, even.imag - odd.real)
                spectra[n, k, u] = complex(even.real - odd.imag, even.imag + odd.real)


@compiled("f4[:,:,::1](c8[:,:,::1])")
def inverse_of_each(spectra: Spectrum) -> Floats:
    count, side, columns = spectra.shape
    waves = _waves(side)
    back = np.empty((side + 2, side), np.float32)
    for k in range(side + 2):
        for n in range(side):
            back[k, n] = waves[n, k] * np.float32(2 if 2 <= k < side else 1)  # For the half that is not kept.
    maps, rows = np.empty((count, side, side), np.float32), np.empty((side, side + 2), np.float32)
    parts = np.empty((side + 2, columns), np.complex64)
    for n in range(count):
        for k in range(columns):
            opposite = np.uint64(side - k if k else 0)
            share = np.float32(0.5 if opposite == k else 1)
            for u in range(columns):
                a, b = spectra[n, k, u], spectra[n, opposite, u]
                parts[2 * k, u] = complex(share * (a.real + b.real), share * (a.imag + b.imag))
                parts[2 * k + 1, u] = complex(a.imag - b.imag, b.real - a.real)
        multiply(waves, parts.view(np.float32), rows)
        multiply(rows, back, maps[n])
    return maps
