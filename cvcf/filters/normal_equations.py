"""The normal equations (A + WᴴW) f = b of SRDCF.

Complex arrays are split, as (channels, 2, frequencies), with zeros up to whole vectors of frequencies.
A is Hermitian at each frequency, and is kept in the order in which it is read: (vectors, channels², lanes).
Row i of its lower triangle starts at i²: each entry's real and imaginary part, and then the diagonal.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy import float32

from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import LANES, load, load_one, rounded_up, spread, store
from cvcf.filters.penalty import Penalty, apply_penalty


class System(NamedTuple):
    matrix: Annotated[Floats, "f4[:,:,::1]"]
    rhs: Annotated[Floats, "f4[:,:,::1]"]
    solution: Annotated[Floats, "f4[:,:,::1]"]
    label: Annotated[Floats, "f4[:,:,::1]"]


def empty_system(channels: int, label: Spectrum) -> System:
    size = rounded_up(label.size)
    matrix, vector = (size // LANES, channels**2, LANES), (channels, 2, size)
    return System(_zeros(matrix), _zeros(vector), _zeros(vector), split(label[None]))


@compiled("f4[:,:,::1](UniTuple(i8, 3))")
def _zeros(shape: tuple[int, int, int]) -> Floats:
    """Unlike NumPy's, they start at a cache line."""
    return np.zeros(shape, float32)


@compiled("f4[:,:,::1](c8[:,:,::1])")
def split(spectra: Spectrum) -> Floats:
    channels, side, columns = spectra.shape
    count = side * columns
    size = rounded_up(count)
    parts = np.zeros((channels, 2, size), float32)
    for c in range(channels):
        for k in range(count):
            store(parts, 2 * c * size + k, load_one(spectra, 2 * (c * count + k)))
            store(parts, (2 * c + 1) * size + k, load_one(spectra, 2 * (c * count + k) + 1))
    return parts


@inlined
def join(parts: Floats, spectra: Spectrum) -> None:
    channels, side, columns = spectra.shape
    count, size = side * columns, parts.shape[2]
    for c in range(channels):
        for k in range(count):
            store(spectra, 2 * (c * count + k), load_one(parts, 2 * c * size + k))
            store(spectra, 2 * (c * count + k) + 1, load_one(parts, (2 * c + 1) * size + k))


@inlined
def diagonal_at(channels: int, channel: int, k: int) -> int:
    """Where in the flat matrix a channel's diagonal entry lies, for the vector that starts at frequency k."""
    return k * channels * channels + channel * (channel + 2) * LANES


@compiled("void(System, f4[:,:,::1], f4)")
def blend(system: System, x: Floats, rate: float) -> None:
    """Move A toward x xᴴ and b toward x conj(y)."""
    matrix, rhs, _, label = system
    channels, _, size = x.shape
    keep, at = float32(1) - rate, 0
    for k in range(0, size, LANES):
        yr, yi = load(label, k), load(label, size + k)
        for i in range(k, 2 * channels * size, 2 * size):
            xr, xi = load(x, i), load(x, i + size)
            ar, ai = rate * xr, rate * xi
            store(rhs, i, keep * load(rhs, i) + ar * yr + ai * yi)
            store(rhs, i + size, keep * load(rhs, i + size) + ai * yr - ar * yi)
            for j in range(k, i, 2 * size):
                br, bi = load(x, j), load(x, j + size)
                store(matrix, at, keep * load(matrix, at) + ar * br + ai * bi)
                store(matrix, at + LANES, keep * load(matrix, at + LANES) + ai * br - ar * bi)
                at += 2 * LANES
            store(matrix, at, keep * load(matrix, at) + ar * xr + ai * xi)
            at += LANES


@compiled("void(f4[:,:,::1], Penalty, f4[:,:,::1], f4[:,:,::1])")
def apply(matrix: Floats, penalty: Penalty, f: Floats, out: Floats) -> None:
    """out = (A + WᴴW) f."""
    apply_penalty(penalty, f, out)
    channels, _, size = f.shape
    near, at = np.empty(4 * LANES * channels, float32), 0  # One vector's f and out, channel by channel.
    for k in range(0, size, LANES):
        for i in range(channels):
            own = 2 * i * size + k
            ar, ai, ur, ui = load(f, own), load(f, own + size), load(out, own), load(out, own + size)
            vr = vi = spread(0)
            for j in range(i):
                real, imag, other = load(matrix, at), load(matrix, at + LANES), 4 * LANES * j
                br, bi = load(near, other), load(near, other + LANES)
                ur, ui, vr, vi = ur + real * br, ui + real * bi, vr + imag * bi, vi + imag * br
                store(near, other + 2 * LANES, load(near, other + 2 * LANES) + real * ar + imag * ai)
                store(near, other + 3 * LANES, load(near, other + 3 * LANES) + real * ai - imag * ar)
                at += 2 * LANES
            store(near, 4 * LANES * i, ar)
            store(near, 4 * LANES * i + LANES, ai)
            store(near, 4 * LANES * i + 2 * LANES, ur - vr + load(matrix, at) * ar)
            store(near, 4 * LANES * i + 3 * LANES, ui + vi + load(matrix, at) * ai)
            at += LANES
        for plane in range(2 * channels):
            store(out, plane * size + k, load(near, LANES * (2 * plane + 2 - (plane & 1))))
