"""Small pictures of single places, and the shapes and colours by which they are told apart."""

from typing import Any

import numpy as np
from numpy import float32, uint32

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf.boxes import Pose
from cvcf.features.hog import CELL, hog
from cvcf.patches import Frame

SIDE = 40
_BOX = 24  # Pixels that the box takes; the rest is its surroundings.
EXTENT = SIDE / _BOX
_BANDS, _HALVES = 4, 2  # Colours are counted apart in so many rows and columns of the box.
_HASH_BITS = 11


def exemplar(frame: Frame, pose: Pose) -> Pixels:
    return frame.patch(pose, SIDE, EXTENT)


@inlined
def _taper(side: int) -> Floats:
    line = np.sin((np.arange(side) + 0.5) * (np.pi / side)).astype(float32)
    taper = np.empty((side, side), float32)
    for y in range(side):
        for x in range(side):
            taper[y, x] = line[y] * line[x]
    return taper


@inlined
def _normalise(values: Floats) -> None:
    power = float32(1e-6)
    for i in range(values.size):
        power += values[i] * values[i]
    factor = float32(1) / np.sqrt(power)
    for i in range(values.size):
        values[i] *= factor


@compiled("f4[:,::1](u1[:,:,:,::1])")
def shapes(exemplars: Pixels) -> Floats:
    """A unit vector each: HOG less its mean, fading toward the edge."""
    taper = _taper(SIDE // CELL).reshape(-1)
    vectors = np.empty((len(exemplars), 27 * taper.size), float32)
    for n in range(len(exemplars)):
        maps, total = hog(exemplars[n : n + 1], False).reshape(-1), float32(0)
        for i in range(maps.size):
            total += maps[i]
        mean = total / float32(maps.size)
        for start in range(0, maps.size, taper.size):
            values, out = maps[start:], vectors[n, start:]
            for i in range(taper.size):
                out[i] = (values[i] - mean) * taper[i]
        _normalise(vectors[n])
    return vectors


@inlined
def _slot(part: int, first: Any, second: Any, third: Any) -> Any:
    """Few of the possible bins are ever filled, so they are hashed into a short vector."""
    key = uint32(part << 12 | first << 8 | second << 4 | third)
    key = uint32(key * uint32(2654435761))
    return uint32((key ^ key >> uint32(15)) * uint32(2246822519)) >> uint32(32 - _HASH_BITS)


@inlined
def _step(level: Any) -> Any:
    return np.int32(min(max(level, float32(0)), float32(15)))


@compiled("f4[:,::1](u1[:,:,:,::1])")
def colours(exemplars: Pixels) -> Floats:
    """A unit vector each: the roots of histograms by part of the box, so that a product is Bhattacharyya's.

    Each pixel counts twice: as it is, and relative to the brightness, which a change of light leaves alone.
    """
    taper, margin, size = _taper(_BOX).reshape(-1), (SIDE - _BOX) // 2, _BOX * _BOX
    vectors = np.zeros((len(exemplars), 1 << _HASH_BITS), float32)
    box, parts, slots = np.empty(3 * size, np.uint8), np.empty(size, np.uint8), np.empty(2 * size, uint32)
    for i in range(size):
        parts[i] = 2 * (i // _BOX * _BANDS // _BOX * _HALVES + i % _BOX * _HALVES // _BOX)
    for n in range(len(exemplars)):
        counts, total = vectors[n], 0
        for y in range(_BOX):
            row, out = exemplars[n, margin + y, margin:].reshape(-1), box[3 * _BOX * y :]
            for i in range(3 * _BOX):
                out[i] = row[i]
        for i in range(box.size):
            total += box[i]
        exposure = float32(3.5 / (total / box.size + 15))
        for i in range(size):
            blue, green, red = box[3 * i], box[3 * i + 1], box[3 * i + 2]
            gray = (float32(blue) + float32(green) + float32(red)) / float32(3)
            gain, middle = float32(19) / (gray + float32(30)), float32(8.5)
            cool, warm = middle + gain * (float32(blue) - gray), middle + gain * (float32(red) - gray)
            slots[i] = _slot(parts[i], blue >> 4, green >> 4, red >> 4)
            slots[size + i] = _slot(parts[i] + 1, _step(gray * exposure), _step(cool), _step(warm))
        for i in range(size):
            counts[slots[i]] += taper[i]
            counts[slots[size + i]] += taper[i]
        for i in range(counts.size):
            counts[i] = np.sqrt(counts[i])
        _normalise(counts)
    return vectors
