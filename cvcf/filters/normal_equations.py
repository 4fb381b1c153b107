"""The normal equations (A + WᴴW) f = b of SRDCF, and two iterative solvers.

Complex arrays are split, as (channels, 2, frequencies), so that loops over frequency vectorise. A is
Hermitian at each frequency and kept in one real square, (channels, channels, frequencies): entry
(i, j) with i ≥ j holds the real part of A[i, j], and entry (j, i) its imaginary part.
Loops write one array each: with more, the compiler cannot rule out overlaps and does not vectorise.
"""

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled, inlined

_SYSTEM = "f4[:,:,::1], f4[:,:,::1], f4[:,:,::1], u4[::1], f4[::1], i8[::1], f4[::1], i8, i8, i8"


@compiled("void(f4[:,:,::1], f4[:,:,::1], c8[:,:,::1], c8[:,::1], f4)")
def blend(matrix: Floats, rhs: Floats, sample: Spectrum, label: Spectrum, rate: float) -> None:
    """Move A toward x xᴴ and b toward x conj(y)."""
    channels, _, size = rhs.shape
    keep = float32(1) - rate
    x = np.empty_like(rhs)
    y = label.reshape(-1)
    for i in range(channels):
        values = sample[i].reshape(-1)
        for k in range(size):
            x[i, 0, k], x[i, 1, k] = values[k].real, values[k].imag
        for k in range(size):
            product = values[k] * y[k].conjugate()
            rhs[i, 0, k] = keep * rhs[i, 0, k] + rate * product.real
            rhs[i, 1, k] = keep * rhs[i, 1, k] + rate * product.imag
        ar, ai, own = x[i, 0], x[i, 1], matrix[i, i]
        for k in range(size):
            own[k] = keep * own[k] + rate * (ar[k] * ar[k] + ai[k] * ai[k])
        for j in range(i):
            br, bi, real, imag = x[j, 0], x[j, 1], matrix[i, j], matrix[j, i]
            for k in range(size):
                real[k] = keep * real[k] + rate * (ar[k] * br[k] + ai[k] * bi[k])
            for k in range(size):
                imag[k] = keep * imag[k] + rate * (ai[k] * br[k] - ar[k] * bi[k])


@compiled("void(f4[:,:,::1], c8[:,:,::1])")
def join(split: Floats, spectra: Spectrum) -> None:
    for channel in range(len(split)):
        out = spectra[channel].reshape(-1)
        for k in range(out.size):
            out[k] = complex(split[channel, 0, k], split[channel, 1, k])


@inlined
def _apply_penalty(
    f: Floats, out: Floats, sources: NDArray[np.uint32], signs: Floats, offsets: NDArray[np.int64],
    taps: Floats, pitch: int, side: int,
) -> None:  # fmt: skip
    columns = side // 2 + 1
    padded = np.empty(sources.size, float32)
    sums = np.empty((side - 1) * pitch + columns, float32)
    for channel in range(len(f)):
        for part in range(2):
            values, result = f[channel, part], out[channel, part]
            for p in range(padded.size):
                padded[p] = values[sources[p]] * (signs[p] if part else float32(1))
            sums[:] = 0
            for t in range(0, taps.size - 3, 4):
                w0, w1, w2, w3 = taps[t], taps[t + 1], taps[t + 2], taps[t + 3]
                s0, s1 = padded[offsets[t] :], padded[offsets[t + 1] :]
                s2, s3 = padded[offsets[t + 2] :], padded[offsets[t + 3] :]
                for p in range(sums.size):
                    sums[p] += w0 * s0[p] + w1 * s1[p] + w2 * s2[p] + w3 * s3[p]
            for t in range(taps.size - taps.size % 4, taps.size):
                w0, s0 = taps[t], padded[offsets[t] :]
                for p in range(sums.size):
                    sums[p] += w0 * s0[p]
            for row in range(side):
                to, start = uint64(row * columns), uint64(row * pitch)
                for column in range(uint64(columns)):
                    result[to + column] = sums[start + column]


@inlined
def _add_data_term(matrix: Floats, f: Floats, out: Floats) -> None:
    size = f.shape[2]
    for i in range(len(f)):
        ar, ai, ur, ui, own = f[i, 0], f[i, 1], out[i, 0], out[i, 1], matrix[i, i]
        for k in range(size):
            ur[k] += own[k] * ar[k]
        for k in range(size):
            ui[k] += own[k] * ai[k]
        for j in range(i):
            br, bi, vr, vi, real, imag = f[j, 0], f[j, 1], out[j, 0], out[j, 1], matrix[i, j], matrix[j, i]
            for k in range(size):
                ur[k] += real[k] * br[k] - imag[k] * bi[k]
            for k in range(size):
                ui[k] += real[k] * bi[k] + imag[k] * br[k]
            for k in range(size):
                vr[k] += real[k] * ar[k] + imag[k] * ai[k]
            for k in range(size):
                vi[k] += real[k] * ai[k] - imag[k] * ar[k]


@inlined
def _inner(a: Floats, b: Floats, counts: Floats) -> float:
    total = 0.0
    for channel in range(len(a)):
        part = float32(0)
        for k in range(counts.size):
            part += counts[k] * (a[channel, 0, k] * b[channel, 0, k] + a[channel, 1, k] * b[channel, 1, k])
        total += float(part)
    return total


@inlined
def _combine(out: Floats, own: float, other: Floats, share: float) -> None:
    a, b = out.reshape(-1), other.reshape(-1)
    for k in range(a.size):
        a[k] = float32(own) * a[k] + float32(share) * b[k]


@inlined
def _mirror_edges(f: Floats, side: int) -> None:
    """Restore the symmetry of the two edge columns, which rounding erodes."""
    columns = side // 2 + 1
    for channel in range(len(f)):
        for column in (0, columns - 1):
            f[channel, 1, column] = f[channel, 1, side // 2 * columns + column] = 0
            for row in range(1, side // 2):
                kept, copy = row * columns + column, (side - row) * columns + column
                f[channel, 0, copy], f[channel, 1, copy] = f[channel, 0, kept], -f[channel, 1, kept]


@compiled(f"void({_SYSTEM})")
def conjugate_gradients(
    matrix: Floats, rhs: Floats, f: Floats, sources: NDArray[np.uint32], signs: Floats,
    offsets: NDArray[np.int64], taps: Floats, pitch: int, side: int, iterations: int,
) -> None:  # fmt: skip
    """Improve f in place, with the diagonal as preconditioner."""
    channels, _, size = f.shape
    counts = np.full(size, 2, float32)
    counts[:: side // 2 + 1] = 1
    counts[side // 2 :: side // 2 + 1] = 1
    centre = taps[0]
    residual, scaled, image = np.empty_like(f), np.empty_like(f), np.empty_like(f)
    direction = np.zeros_like(f)
    _apply_penalty(f, residual, sources, signs, offsets, taps, pitch, side)
    _add_data_term(matrix, f, residual)
    _combine(residual, -1.0, rhs, 1.0)
    previous = np.inf
    for _ in range(iterations):
        _mirror_edges(residual, side)
        for c in range(channels):
            for part in range(2):
                for k in range(size):
                    scaled[c, part, k] = residual[c, part, k] / (matrix[c, c, k] + centre)
        current = _inner(residual, scaled, counts)
        _combine(direction, current / previous, scaled, 1.0)
        _apply_penalty(direction, image, sources, signs, offsets, taps, pitch, side)
        _add_data_term(matrix, direction, image)
        curvature = _inner(direction, image, counts)
        if current < 1e-24 or curvature <= 0:
            break
        _combine(f, 1.0, direction, current / curvature)
        _combine(residual, 1.0, image, -current / curvature)
        previous = current


@compiled(f"void({_SYSTEM})")
def gauss_seidel(
    matrix: Floats, rhs: Floats, f: Floats, sources: NDArray[np.uint32], signs: Floats,
    offsets: NDArray[np.int64], taps: Floats, pitch: int, side: int, iterations: int,
) -> None:  # fmt: skip
    """Improve f in place by sweeps over its real unknowns, channel by channel."""
    channels, _, size = f.shape
    columns = side // 2 + 1
    centre = offsets[0]
    for _ in range(iterations):
        for i in range(channels):
            rest = rhs[i].copy()
            for j in range(channels):
                real, imag = matrix[max(i, j), min(i, j)], matrix[min(i, j), max(i, j)]
                sign = float32(np.sign(i - j))
                for k in range(size):
                    rest[0, k] -= real[k] * f[j, 0, k] - sign * imag[k] * f[j, 1, k]
                    rest[1, k] -= real[k] * f[j, 1, k] + sign * imag[k] * f[j, 0, k]
            for k in range(size):
                first = k // columns * pitch + k % columns
                if sources[first + centre] != k:
                    continue
                error_real, error_imag = rest[0, k], rest[1, k]
                own_real = own_imag = matrix[i, i, k]
                for t in range(taps.size):
                    p = uint64(first + offsets[t])
                    error_real -= taps[t] * f[i, 0, sources[p]]
                    error_imag -= taps[t] * signs[p] * f[i, 1, sources[p]]
                    if sources[p] == k:  # Near the edges a coefficient also meets its own conjugate.
                        own_real += taps[t]
                        own_imag += taps[t] * signs[p]
                f[i, 0, k] += error_real / own_real
                if k % columns % (columns - 1) or k // columns % (side // 2):
                    f[i, 1, k] += error_imag / own_imag
        _mirror_edges(f, side)
