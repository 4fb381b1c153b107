"""Two iterative solvers of SRDCF's normal equations. Each improves the system's solution in place."""

import numpy as np
from numpy import float32, uint64

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import LANES, load, load_one, spread, store, total
from cvcf.filters.normal_equations import System, apply, diagonal_at
from cvcf.filters.penalty import Penalty


@inlined
def _inner(a: Floats, b: Floats, counts: Floats) -> float:
    channels, _, size = a.shape
    result = 0.0
    for first in range(0, 2 * channels * size, 2 * size):
        part = spread(0)
        for k in range(0, size, LANES):
            real, imag = first + k, first + k + size
            part += load(counts, k) * (load(a, real) * load(b, real) + load(a, imag) * load(b, imag))
        result += float(total(part))
    return result


@inlined
def _combine(out: Floats, own: float, other: Floats, share: float) -> None:
    for k in range(0, out.size, LANES):
        store(out, k, own * load(out, k) + share * load(other, k))


@inlined
def _mirror_edges(f: Floats, side: int) -> None:
    """Restore the symmetry of the two edge columns, which rounding erodes."""
    half, size = side // 2, f.shape[2]
    for edge in range(2 * len(f)):
        real = (edge >> 1) * 2 * size + (edge & 1) * half
        store(f, real + size, 0)
        store(f, real + size + half * (half + 1), 0)
        for row in range(1, half):
            kept, copy = real + row * (half + 1), real + (side - row) * (half + 1)
            store(f, copy, load_one(f, kept))
            store(f, copy + size, -load_one(f, kept + size))


@compiled("void(System, Penalty, i8)")
def conjugate_gradients(system: System, penalty: Penalty, iterations: int) -> None:
    """With the diagonal as preconditioner."""
    matrix, rhs, f, _ = system
    channels, _, size = f.shape
    counts, centre = penalty.counts, penalty.taps[0]
    residual, image, direction = (
        np.zeros(f.shape, float32),
        np.zeros(f.shape, float32),
        np.zeros(f.shape, float32),
    )
    apply(matrix, penalty, f, residual)
    _combine(residual, -1.0, rhs, 1.0)
    previous = np.inf
    for _ in range(iterations):
        _mirror_edges(residual, penalty.side)
        for c in range(channels):
            for k in range(0, size, LANES):
                at, factor = 2 * c * size + k, 1 / (load(matrix, diagonal_at(channels, c, k)) + centre)
                store(image, at, load(residual, at) * factor)
                store(image, at + size, load(residual, at + size) * factor)
        current = _inner(residual, image, counts)
        _combine(direction, current / previous, image, 1.0)
        apply(matrix, penalty, direction, image)
        curvature = _inner(direction, image, counts)
        if current < 1e-24 or curvature <= 0:
            break
        _combine(f, 1.0, direction, current / curvature)
        _combine(residual, 1.0, image, -current / curvature)
        previous = current


@inlined
def _less_the_data_term(system: System, i: int, rest: Floats) -> None:
    """Channel i of b − A f."""
    matrix, rhs, f, _ = system
    channels, _, size = f.shape
    for k in range(0, size, LANES):
        ur, ui = load(rhs, 2 * i * size + k), load(rhs, (2 * i + 1) * size + k)
        for j in range(channels):
            at = diagonal_at(channels, max(i, j), k) - 2 * LANES * abs(i - j)
            real, imag = load(matrix, at), load(matrix, at + LANES * (i != j)) * (int(i > j) - int(i < j))
            br, bi = load(f, 2 * j * size + k), load(f, (2 * j + 1) * size + k)
            ur, ui = ur - real * br + imag * bi, ui - real * bi - imag * br
        store(rest, k, ur)
        store(rest, size + k, ui)


@compiled("void(System, Penalty, i8)")
def gauss_seidel(system: System, penalty: Penalty, iterations: int) -> None:
    """Sweeps over the real unknowns, channel by channel."""
    f, sources, signs, taps, offsets = (
        system.solution,
        penalty.sources,
        penalty.signs,
        penalty.taps,
        penalty.offsets,
    )
    channels, _, size = f.shape
    half, rest = penalty.side // 2, np.empty(2 * size, float32)
    for sweep in range(iterations * channels):
        i = sweep % channels
        _less_the_data_term(system, i, rest)
        real, imag = 2 * i * size, (2 * i + 1) * size
        for k in range(penalty.side * (half + 1)):
            row, column = divmod(k, half + 1)
            first = row * penalty.pitch + column
            if sources[first + offsets[0]] != k:
                continue
            error_real, error_imag = rest[k], rest[size + k]
            own_real = own_imag = load_one(system.matrix, diagonal_at(channels, i, k & -LANES) + k % LANES)
            for t in range(taps.size):
                p = uint64(first + offsets[t])
                error_real -= taps[t] * load_one(f, real + sources[p])
                error_imag -= taps[t] * signs[p] * load_one(f, imag + sources[p])
                if sources[p] == k:  # Near the edges a coefficient also meets its own conjugate.
                    own_real += taps[t]
                    own_imag += taps[t] * signs[p]
            store(f, real + k, load_one(f, real + k) + error_real / own_real)
            if 0 < column < half or 0 < row < half:
                store(f, imag + k, load_one(f, imag + k) + error_imag / own_imag)
        if i == channels - 1:
            _mirror_edges(f, penalty.side)
