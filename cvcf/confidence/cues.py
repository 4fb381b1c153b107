"""The named measurements from which a detection's score comes. docs/recovery.md explains each."""

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.products import dot, mean
from cvcf._numeric.transforms import inverse_of_each
from cvcf.appearance.exemplars import GRAY, INSIDE, NOISE, OUTSIDE, PALETTE, RING, SHAPE, THUMBNAIL
from cvcf.appearance.memory import Verifier, verify
from cvcf.confidence.parallax import parallax
from cvcf.filters.fourier import deviation, value_at

FIRST, RECENT, LAST = range(3)  # Rows of the references: the given box, a running mean, the last frame held.
_PARTS = ("shape", "palette", "inside", "outside", "thumbnail", "ring")
_BOUNDS = (SHAPE, PALETTE, INSIDE, OUTSIDE, THUMBNAIL, RING, GRAY)
_COMPARED = (
    *("shape_first", "palette_first", "outside_first", "shape_recent", "palette_recent", "ring_recent"),
    *(f"{part}_last" for part in _PARTS),
)
_PAIRS = tuple(
    (_PARTS.index(part), ("first", "recent", "last").index(reference))
    for part, reference in (name.split("_") for name in _COMPARED)
)
_MEASURED = (
    *("response", "sharpness", "height", "second_peak", "colour_response"),
    *_COMPARED,
    *("shape_verifier", "shape_memory", "shape_distractor", "shape_resident"),
    *("palette_verifier", "palette_memory", "palette_distractor", "palette_resident"),
    *("contrast", "first_inside", "texture", "change", "in_frame", "growth", "nearness"),
    *("parallax", "parallax_steady"),
    *("time_lost", "home_ring", "home_palette", "continuity"),
)
_DEEP = ("deep_response", "deep_first", "deep_first_contrast", "deep_memory")
_REFINED = ("refiner_overlap", "refiner_rival", "refiner_confidence")
NAMES = (*_MEASURED, *_DEEP, *_REFINED)
# A network's cues are 0 where it did not run. The last of each group is positive where it did.
DEEP = slice(len(_MEASURED), len(_MEASURED) + len(_DEEP))
REFINED = slice(DEEP.stop, len(NAMES))
STEADY, TIME_LOST, CONTINUITY = map(NAMES.index, ("parallax_steady", "time_lost", "continuity"))
_COUNT = len(NAMES)
_PEAK_REACH = 0.5  # In box sides.
_LEAST_PARALLAX, _STEADY_RATE = 0.002, 0.25  # The first in box sides a frame.

type Cues = NDArray[np.float64]
type Drift = tuple[float, float, float]
"""The running mean of the parallax, across and down, and how many measurements it has had."""


@compiled("f8(f4[::1], f4[::1])")
def _covariance(a: Floats, b: Floats) -> float:
    return dot(a, b) / a.size - float(mean(a)) * float(mean(b))


@inlined
def _second_peak(fused: Spectrum, offset: tuple[float, float], target: tuple[float, float]) -> float:
    """The highest response outside the box, over the highest of all."""
    side, columns = fused.shape
    values, top, second = inverse_of_each(fused.reshape(1, side, columns))[0], 0.05, 0.0
    for row in range(side):
        is_clear = abs(row / side - 0.5 - offset[1]) > _PEAK_REACH * target[1]
        for column in range(side):
            top = max(top, values[row, column])
            if is_clear or abs(column / side - 0.5 - offset[0]) > _PEAK_REACH * target[0]:
                second = max(second, values[row, column])
    return second / top


@compiled(
    "f8[::1](f4[:,::1], f4[:,::1], f8[::1], Verifier, c8[:,::1], c8[:,::1], c8[:,::1],"
    "UniTuple(f8, 2), f8[:,::1], UniTuple(i8, 2))"
)
def measure(
    exemplar: Floats, references: Floats, levels: Cues, verifier: Verifier, response: Spectrum,
    colours: Spectrum, fused: Spectrum, offset: tuple[float, float], poses: NDArray[np.float64],
    frame_size: tuple[int, int],
) -> Cues:  # fmt: skip
    """The cues that come before the parallax.

    ``poses`` are the detection's, the expected, the first and the region's.
    The first three cues are logarithms, and count from ``levels``.
    """
    cues, own, first = np.zeros(_COUNT), exemplar[0], references[FIRST]
    height = max(value_at(response, *offset), 0.01)
    cues[0], cues[2] = np.log(height) - levels[0], np.log(height / np.exp(levels[2]) + 0.05)
    cues[1] = np.log(max(height / (deviation(response) + 1e-6), 0.5)) - levels[1]
    cues[3] = _second_peak(fused, offset, (poses[0, 2] / poses[3, 2], poses[0, 3] / poses[3, 3]))
    cues[4], at = value_at(colours, *offset), 5
    for part, reference in _PAIRS:
        start, stop = _BOUNDS[part], _BOUNDS[part + 1]
        a, b = own[start:stop], references[reference, start:stop]
        if start < THUMBNAIL:
            cues[at] = dot(a, b) / np.sqrt(dot(b, b) + 1e-6)
        else:
            powers = (_covariance(a, a) + NOISE**2) * (_covariance(b, b) + NOISE**2)
            cues[at] = _covariance(a, b) / np.sqrt(powers)
        at += 1
    for answer in verify(verifier, exemplar, poses)[0]:
        cues[at] = answer
        at += 1
    inside, outside = own[INSIDE:OUTSIDE], own[OUTSIDE:THUMBNAIL]
    cues[at], cues[at + 1] = 1 - dot(inside, outside), dot(outside, first[INSIDE:OUTSIDE])
    picture, difference = own[THUMBNAIL:RING], 0.0
    cues[at + 2] = np.log(max(_covariance(picture, picture), 0.0) + NOISE**2) / 2
    for i in range(THUMBNAIL, RING):
        difference += abs(own[i] - references[LAST, i])
    cues[at + 3] = np.log(difference / picture.size + NOISE)
    cues[at + 4] = 1.0
    for axis in range(2):
        centre, half = poses[0, axis], poses[0, axis + 2] / 2
        shown = min(centre + half, frame_size[axis]) - max(centre - half, 0.0)
        cues[at + 4] *= max(shown, 0.0) / min(2 * half, frame_size[axis])
    area = poses[0, 2] * poses[0, 3]
    cues[at + 5] = min(abs(np.log(area / (poses[2, 2] * poses[2, 3]))) / 2, 1.5)
    cues[at + 6] = -np.log1p(np.hypot(poses[0, 0] - poses[1, 0], poses[0, 1] - poses[1, 1]) / np.sqrt(area))
    return cues


@compiled("UniTuple(f8, 3)(f8[::1], f4[::1], f4[::1], i8, UniTuple(f8, 3))", brief=True)
def measure_parallax(cues: Cues, exemplar: Floats, earlier: Floats, frames: int, drift: Drift) -> Drift:
    """Fill in its cues, from an exemplar so many frames ago."""
    x, y = parallax(exemplar[GRAY:], earlier[GRAY:])
    x, y, rate = x / frames, y / frames, max(1 / (drift[2] + 1), _STEADY_RATE)
    mean_x, mean_y = drift[0] + rate * (x - drift[0]), drift[1] + rate * (y - drift[1])
    cues[STEADY - 1] = np.log1p(np.hypot(x, y) / _LEAST_PARALLAX)
    cues[STEADY] = np.log1p(np.hypot(mean_x, mean_y) / _LEAST_PARALLAX)
    return mean_x, mean_y, drift[2] + 1


@compiled("void(f4[:,::1], f4[::1], f4)", brief=True)
def follow_references(references: Floats, exemplar: Floats, rate: float) -> None:
    recent, last = references[RECENT], references[LAST]
    for i in range(GRAY):
        mixed = recent[i] + rate * (exemplar[i] - recent[i])
        recent[i] = mixed if abs(mixed) > np.float32(1e-12) else np.float32(0)  # Denormals are slow.
    for i in range(exemplar.size):
        last[i] = exemplar[i]
