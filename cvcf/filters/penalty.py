"""SRDCF's spatial penalty ‖w · f‖², as a sparse convolution of the filter's spectrum."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats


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
    y, x = (np.indices((side + 2 * margin, pitch)).reshape(2, -1) - margin) % side
    # The two edge columns hold each value twice; reading one copy keeps them consistent.
    mirrored = (x > half) | ((x % half == 0) & (y > half))
    y, x = np.where(mirrored, -y % side, y), np.where(mirrored, -x % side, x)
    return Penalty(
        sources=(y * (half + 1) + x).astype(np.uint32),
        signs=np.where(mirrored, -1, 1).astype(np.float32),
        offsets=((rows - half + margin) * pitch + columns - half + margin).astype(np.int64),
        taps=spectrum[rows, columns].astype(np.float32),
        pitch=pitch,
    )
