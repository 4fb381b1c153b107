"""SRDCF's spatial penalty ‖w · f‖², as a sparse convolution of the filter's spectrum."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled
from cvcf._numeric.lanes import LANES, copy_planes, load, load_one, rounded_up, spread, store


class Penalty(NamedTuple):
    """Convolution by the spectrum of w², laid out for flat loops.

    A half spectrum gets a margin, to ``pitch`` columns: cell ``p`` of the result is coefficient
    ``sources[p]``, with its imaginary part times ``signs[p]``. Output (row, column) is then the sum of
    ``taps`` times the cells at ``row * pitch + column + offsets``. The first tap is the central one.
    """

    sources: Annotated[NDArray[np.uint32], "u4[::1]"]
    signs: Annotated[Floats, "f4[::1]"]
    offsets: Annotated[NDArray[np.int64], "i8[::1]"]
    taps: Annotated[Floats, "f4[::1]"]
    rim: Annotated[NDArray[np.uint32], "u4[::1]"]
    """The cells that are no plain copy of the coefficient in their place."""
    counts: Annotated[Floats, "f4[::1]"]
    """For how many of the whole spectrum's coefficients each stands."""
    side: Annotated[int, "i8"]
    pitch: Annotated[int, "i8"]


def spatial_weights(
    side: int, target: tuple[float, float], floor: float, edge: float, harmonics: int
) -> NDArray[np.float64]:
    """w around cell (0, 0): a bowl from ``floor`` that would reach ``edge`` at the target's border.

    Each axis's parabola is replaced by the sum of ``harmonics`` cosines that follows it best near the
    centre, where the filter lives, so that the spectrum is sparse and the shape there is kept.
    """
    half_chord = np.sin(np.arange(side) * math.pi / side) ** 2
    # The Taylor series of arcsin², in powers of sin².
    series = sum(4**k / (2 * k * k * math.comb(2 * k, k)) * half_chord**k for k in range(1, harmonics + 1))
    squares = series * (side / math.pi) ** 2
    width, height = target
    return floor + (edge - floor) * np.add.outer(squares / (height / 2) ** 2, squares / (width / 2) ** 2)


def sparse_penalty(weights: NDArray[np.float64]) -> Penalty:
    """For a filter scaled so that its response is a plain product of orthonormal spectra."""
    side = len(weights)
    half = side // 2
    spectrum = np.fft.fftshift(np.fft.fft2(weights**2).real) / side**4
    rows, columns = np.nonzero(np.abs(spectrum) > 1e-11 * spectrum[half, half])
    distances = np.maximum(np.abs(rows - half), np.abs(columns - half))
    order = distances.argsort(kind="stable")
    rows, columns, margin = rows[order], columns[order], int(distances.max())
    pitch = half + 1 + 2 * margin
    places = np.indices((side + 2 * margin, pitch)).reshape(2, -1) - margin
    y, x = places % side
    # The two edge columns hold each value twice; reading one copy keeps them consistent.
    mirrored = (x > half) | ((x % half == 0) & (y > half))
    y, x = np.where(mirrored, -y % side, y), np.where(mirrored, -x % side, x)
    counts = np.tile(np.array([1, *[2] * (half - 1), 1], np.float32), side)
    return Penalty(
        sources=(y * (half + 1) + x).astype(np.uint32),
        signs=np.where(mirrored, -1, 1).astype(np.float32),
        offsets=((rows - half + margin) * pitch + columns - half + margin).astype(np.int64),
        taps=spectrum[rows, columns].astype(np.float32),
        rim=np.flatnonzero(mirrored | (places[0] != y) | (places[1] != x)).astype(np.uint32),
        counts=np.pad(counts, (0, rounded_up(counts.size) - counts.size)),
        side=side,
        pitch=pitch,
    )


@compiled("void(Penalty, f4[:,:,::1], f4[:,:,::1])")
def apply_penalty(penalty: Penalty, f: Floats, out: Floats) -> None:
    """out = WᴴW f, for spectra that are split into (channels, 2, frequencies)."""
    sources, signs, offsets, taps, rim, _, side, pitch = penalty
    channels, _, size = f.shape
    columns, plane = side // 2 + 1, rounded_up(sources.size) + 2 * LANES
    padded, sums = np.zeros(2 * plane, np.float32), np.empty(2 * plane, np.float32)
    for channel in range(channels):
        first = 2 * channel * size
        copy_planes(
            f[channel].reshape(-1), (size, columns), padded[offsets[0] :], (plane, pitch), (2, side, columns)
        )
        for p in rim:
            source = first + sources[p]
            store(padded, p, load_one(f, source))
            store(padded, plane + p, load_one(f, source + size) * signs[p])
        for p in range(0, (side - 1) * pitch + columns, 2 * LANES):
            a = b = c = d = spread(0)
            for t in range(taps.size):
                tap, at = spread(taps[t]), p + offsets[t]
                a, b = a + tap * load(padded, at), b + tap * load(padded, at + LANES)
                c, d = c + tap * load(padded, at + plane), d + tap * load(padded, at + plane + LANES)
            store(sums, p, a)
            store(sums, p + LANES, b)
            store(sums, p + plane, c)
            store(sums, p + plane + LANES, d)
        copy_planes(sums, (plane, pitch), out[channel].reshape(-1), (size, columns), (2, side, columns))
