"""Fourier transforms of real, square maps with an even side, as matrix products.

They are orthonormal and keep the last axis's non-negative frequencies: (side, side / 2 + 1).
A map is first folded about its middle, along both axes, into its even and odd parts. Cosines need only the
even ones and sines only the odd, which halves the work. A phase then moves the origin to the first cell.
"""

import math

import numpy as np
lazy import scipy.fft

from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import (
    LANES,
    Lanes,
    load,
    load_one,
    lower_pairs,
    rounded_up,
    shuffle,
    store,
    upper_pairs,
)
from cvcf._numeric.products import multiply

_MATRIX_SIDE = 128  # Beyond this, the FFT is quicker.
_reversed = shuffle(range(LANES - 1, -1, -1))
_ALL_BUT_FIRST = np.minimum(np.arange(LANES + 1), 1).astype(np.float32)


def forward(maps: Floats, out: Spectrum | None = None) -> Spectrum:
    side = maps.shape[-1]
    spectra = np.empty((*maps.shape[:-1], side // 2 + 1), np.complex64) if out is None else out
    if side > _MATRIX_SIDE:
        spectra[:] = scipy.fft.rfft2(maps, norm="ortho")
    else:
        forward_into(maps.reshape(-1, side, side), spectra.reshape(-1, side, side // 2 + 1))
    return spectra


def inverse(spectra: Spectrum) -> Floats:
    *counts, side, columns = spectra.shape
    if side > _MATRIX_SIDE:
        return scipy.fft.irfft2(spectra, norm="ortho")
    return inverse_of_each(spectra.reshape(-1, side, columns)).reshape(*counts, side, side)


@inlined
def _tables(side: int, pitch: int) -> tuple[Floats, Floats]:
    """Cosines and sines by cell and frequency, and each frequency's phase as a real and an imaginary row.

    The sines of frequency 0 and the cosines of side / 2 are zero, so the sines of side / 2 go in column 0.
    """
    half, circle = side // 2, np.empty(4 * side, np.float32)
    step, wave = complex(math.cos(math.pi / side), math.sin(math.pi / side)), 1 + 0j
    for n in range(2 * side):
        circle[n], circle[n + 2 * side] = wave.real, wave.imag
        wave *= step
    waves, phases = np.zeros((2, half, pitch), np.float32), np.zeros((2, pitch + 1), np.float32)
    scale = np.float32(1 / math.sqrt(side))
    for n in range(half + 1):
        at = 0
        for k in range(half + 1):
            if n == half:
                store(phases, k, load_one(circle, at))
                store(phases, k + pitch + 1, -load_one(circle, at + 2 * side))
            else:
                store(
                    waves,
                    (half + n) * pitch + (k if k < half else 0),
                    scale * load_one(circle, at + 2 * side),
                )
                if k < half:
                    store(waves, n * pitch + k, scale * load_one(circle, at))
            at += side - 1 - (2 * n if n < half else 0)
            at -= 2 * side if at >= 2 * side else 0
    return waves, phases


@inlined
def _fold(cells: Floats, first: int, side: int, pitch: int, folded: Floats) -> None:
    """Even rows above odd ones, and even columns before odd ones. The map starts at ``first``."""
    for y in range(side // 2):
        top, bottom, even = first + y * side, first + (side - 1 - y) * side, 2 * pitch * y
        for x in range(0, pitch, LANES):
            left, right = load(cells, top + x), load(cells, top + side - LANES - x)
            below_left, below_right = load(cells, bottom + x), load(cells, bottom + side - LANES - x)
            sums, differences = right + below_right, right - below_right
            sums, differences = _reversed(sums, sums), _reversed(differences, differences)
            store(folded, even + x, left + below_left + sums)
            store(folded, even + x + pitch, left + below_left - sums)
            store(folded, even + x + pitch * side, left - below_left + differences)
            store(folded, even + x + pitch * side + pitch, left - below_left - differences)


@inlined
def _turned(a: Lanes, b: Lanes, real: Lanes, imag: Lanes) -> tuple[Lanes, Lanes]:
    return a * real - b * imag, a * imag + b * real


@inlined
def _unfold(parts: Floats, phases: Floats, spectrum: Spectrum, first: int) -> None:
    """From the sums of cosines and of sines along x, each with those along y in its two halves."""
    _, side, pitch = parts.shape
    half, plane = side // 2, side * pitch
    for row in range(side):
        k, sign = min(row, side - row), np.float32(1 if row <= half else -1)
        real, imag = load_one(phases, k), sign * load_one(phases, pitch + 1 + k)
        cos_share, sin_share = np.float32(k < half), sign * np.float32(k > 0)
        cos, to = (k if k < half else 0) * pitch, first + row * (side + 2)
        sin = cos + half * pitch
        for u in range(0, pitch, LANES):
            kept = load(_ALL_BUT_FIRST, min(u, 1))
            a = cos_share * load(parts, cos + u) - sin_share * kept * load(parts, plane + sin + u)
            b = sin_share * load(parts, sin + u) + cos_share * kept * load(parts, plane + cos + u)
            a, b = _turned(a, b, load(phases, u), load(phases, pitch + 1 + u))
            a, b = _turned(a, b, real, imag)
            store(spectrum, to + 2 * u, lower_pairs(a, b))
            store(spectrum, to + 2 * u + LANES, upper_pairs(a, b))
        last = complex(-sin_share * load_one(parts, plane + sin), cos_share * load_one(parts, plane + cos))
        last *= complex(real, imag) * complex(load_one(phases, half), load_one(phases, pitch + 1 + half))
        store(spectrum, to + side, last.real)
        store(spectrum, to + side + 1, last.imag)


@compiled("void(f4[:,:,::1], c8[:,:,::1])")
def forward_into(maps: Floats, spectra: Spectrum) -> None:
    count, side, _ = maps.shape
    half, area, size = side // 2, side * side, side * (side + 2)
    pitch = rounded_up(half)
    waves, phases = _tables(side, pitch)
    cosines, sines = waves[0], waves[1]
    # Vectors overshoot a short row, which small maps and the last spectrum have no room for.
    roomy_map, roomy_spectrum = (
        np.zeros((1, LANES, LANES), np.float32),
        np.empty((1, 1, size // 2 + LANES), np.complex64),
    )
    parts = np.empty((2, side, pitch), np.float32)
    folded, rows = np.empty((side, 2 * pitch), np.float32), np.empty((side, 2 * pitch), np.float32)
    for n in range(count):
        is_small, is_last = side < LANES, (count - 1 - n) * size < 2 * LANES
        for i in range(area if is_small else 0):
            store(roomy_map, LANES + i, load_one(maps, n * area + i))
        _fold(roomy_map if is_small else maps, LANES if is_small else n * area, side, pitch, folded)
        multiply(cosines.T, folded[:half], rows[:half])
        multiply(sines.T, folded[half:], rows[half:])
        multiply(rows, cosines, parts[0])
        multiply(rows[:, pitch:], sines, parts[1])
        _unfold(parts, phases, roomy_spectrum if is_last else spectra, 0 if is_last else n * size)
        for i in range(size if is_last else 0):
            store(spectra, n * size + i, load_one(roomy_spectrum, i))


@compiled("void(c8[:,:,::1], f4[:,:,::1])")
def _hartley(spectra: Spectrum, maps: Floats) -> None:
    """The real less the imaginary part of whole spectra: a transform that is its own inverse."""
    count, side, _ = maps.shape
    for n in range(count):
        for row in range(side):
            at, to = (n * side + row) * (side + 2), (n * side + row) * side
            opposite = (n * side + (side - row if row else 0)) * (side + 2)
            for u in range(side // 2 + 1):
                store(maps, to + u, load_one(spectra, at + 2 * u) - load_one(spectra, at + 2 * u + 1))
            for u in range(1, side // 2):
                store(
                    maps,
                    to + side - u,
                    load_one(spectra, opposite + 2 * u) + load_one(spectra, opposite + 2 * u + 1),
                )


@compiled("f4[:,:,::1](c8[:,:,::1])")
def inverse_of_each(spectra: Spectrum) -> Floats:
    count, side, _ = spectra.shape
    maps, again = np.empty((count, side, side), np.float32), np.empty(spectra.shape, np.complex64)
    _hartley(spectra, maps)
    forward_into(maps, again)
    _hartley(again, maps)
    return maps
