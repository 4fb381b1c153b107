"""The named measurements from which a detection's score comes. docs/recovery.md explains each."""

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Spectrum
from cvcf._numeric.compiled import compiled
from cvcf._numeric.products import dot, mean
from cvcf.appearance.exemplars import INSIDE, LENGTH, NOISE, OUTSIDE, PALETTE, RING, SHAPE, THUMBNAIL
from cvcf.appearance.memory import Verifier, verify
from cvcf.filters.fourier import deviation, value_at

type Cues = NDArray[np.float64]

FIRST, RECENT, LAST = range(3)  # Rows of the references: the given box, a running mean, the last frame held.
_REFERENCES = ("first", "recent", "last")
_PARTS = ("shape", "palette", "inside", "outside", "thumbnail", "ring")
_BOUNDS = (SHAPE, PALETTE, INSIDE, OUTSIDE, THUMBNAIL, RING, LENGTH)
_DIPPING = ("response", "shape_last", "palette_last", "thumbnail_last")
NAMES = (
    *("response", "sharpness", "colour_response"),
    *(f"{part}_{name}" for name in _REFERENCES for part in _PARTS),
    *("shape_verifier", "shape_memory", "shape_distractor", "shape_resident"),
    *("palette_verifier", "palette_memory", "palette_distractor", "palette_resident"),
    *("contrast", "first_outside", "first_inside", "texture", "change"),
    *("in_frame", "growth", "distance"),
    *(f"{name}_lowest" for name in _DIPPING),
    *("deep_response", "deep_first", "deep_first_contrast", "deep_memory"),
)
DEEP = NAMES.index("deep_response")
DIPPING, LOWEST = np.array([NAMES.index(name) for name in _DIPPING]), slice(DEEP - len(_DIPPING), DEEP)
_COUNT = len(NAMES)


@compiled("f8(f4[::1], f4[::1])")
def _covariance(a: Floats, b: Floats) -> float:
    return dot(a, b) / a.size - float(mean(a)) * float(mean(b))


@compiled(
    "f8[::1](f4[:,::1], f4[:,::1], Verifier, c8[:,::1], c8[:,::1],"
    "UniTuple(f8, 2), f8[:,::1], UniTuple(i8, 2))"
)
def measure(
    exemplar: Floats, references: Floats, verifier: Verifier, response: Spectrum, colours: Spectrum,
    offset: tuple[float, float], poses: NDArray[np.float64], frame_size: tuple[int, int],
) -> Cues:  # fmt: skip
    """The cues up to distance. ``poses`` are the detection's, the expected and the first."""
    cues, own, first = np.zeros(_COUNT), exemplar[0], references[FIRST]
    height = value_at(response, *offset)
    cues[0], cues[1] = np.log(max(height, 0.01)), np.log(max(height / (deviation(response) + 1e-6), 0.5))
    cues[2], at = value_at(colours, *offset), 3
    for reference in range(3):
        for part in range(6):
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
    cues[at] = 1 - dot(inside, outside)
    cues[at + 1], cues[at + 2] = dot(inside, first[OUTSIDE:THUMBNAIL]), dot(outside, first[INSIDE:OUTSIDE])
    picture, difference = own[THUMBNAIL:RING], 0.0
    cues[at + 3] = np.log(max(_covariance(picture, picture), 0.0) + NOISE**2) / 2
    for i in range(THUMBNAIL, RING):
        difference += abs(own[i] - references[LAST, i])
    cues[at + 4] = np.log(difference / picture.size + NOISE)
    cues[at + 5] = 1.0
    for axis in range(2):
        centre, half = poses[0, axis], poses[0, axis + 2] / 2
        shown = min(centre + half, frame_size[axis]) - max(centre - half, 0.0)
        cues[at + 5] *= max(shown, 0.0) / min(2 * half, frame_size[axis])
    area = poses[0, 2] * poses[0, 3]
    cues[at + 6] = min(abs(np.log(area / (poses[2, 2] * poses[2, 3]))) / 2, 1.5)
    cues[at + 7] = np.log1p(np.hypot(poses[0, 0] - poses[1, 0], poses[0, 1] - poses[1, 1]) / np.sqrt(area))
    return cues


@compiled("void(f4[:,::1], f4[::1], f4)", brief=True)
def follow_references(references: Floats, exemplar: Floats, rate: float) -> None:
    recent, last = references[RECENT], references[LAST]
    for i in range(exemplar.size):
        mixed = recent[i] + rate * (exemplar[i] - recent[i])
        recent[i] = mixed if abs(mixed) > np.float32(1e-12) else np.float32(0)  # Denormals are slow.
    for i in range(exemplar.size):
        last[i] = exemplar[i]
