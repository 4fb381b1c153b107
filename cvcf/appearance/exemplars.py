"""Exemplars: descriptions of a box and its surround, the same whichever features a tracker uses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import float32, uint32

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import LANES, evens, load, odds, store
from cvcf._numeric.products import dot, mean
from cvcf.boxes import Pose
from cvcf.features.hog import CELL, hog
from cvcf.patches import Frame

# Sides, in pixels of the view that is described.
_VIEW, _BOX, _SHAPED, _BLOCK = 48, 20, 32, 3
THUMBNAIL_SIDE = 8
THUMBNAIL_EXTENT = THUMBNAIL_SIDE * _BLOCK / _BOX  # In box sides.
GRAY_SIDE, GRAY_BOX = _VIEW // 2, _BOX // 2
NOISE = 2.0  # Gray levels of contrast below which two pictures count as flat, and so as unlike.

# An exemplar is one vector, in which each part starts here. The first four parts have length 1.
SHAPE = 0  # HOG, less its mean.
PALETTE = SHAPE + 27 * (_SHAPED // CELL) ** 2  # Roots of colour histograms, by eighth of the box.
INSIDE = PALETTE + 1024  # The root of the whole box's histogram.
OUTSIDE = INSIDE + 512  # That of the surround's.
THUMBNAIL = OUTSIDE + 512  # Planes of blue, green and red.
RING = THUMBNAIL + 3 * THUMBNAIL_SIDE**2  # Gray levels around the thumbnail, at its resolution.
GRAY = RING + (_VIEW // _BLOCK) ** 2 - THUMBNAIL_SIDE**2  # The whole view in gray.
LENGTH = GRAY + GRAY_SIDE**2


def exemplars_of(frame: Frame, poses: Sequence[Pose]) -> Floats:
    """(poses, LENGTH)."""
    return describe(frame.patches(poses, _VIEW, _VIEW / _BOX))


def is_blank(frame: Frame, pose: Pose) -> bool:
    """Whether neither a box nor its frame shows more than noise."""
    whole = Pose.from_box((0, 0, *frame.size))
    pictures = describe(frame.patches((pose.scaled(2, 2), whole), _VIEW, 1.0))[:, THUMBNAIL:GRAY]
    return bool(pictures.reshape(2, -1, THUMBNAIL_SIDE**2).std(axis=2).max() < NOISE / 2)


@inlined
def _taper(position: int, side: int) -> Any:
    x = float32(position + 0.5) / float32(side)
    return float32(4) * x * (float32(1) - x)


@compiled("void(f4[::1], b1)")
def _normalise(values: Floats, root: bool) -> None:
    for i in range(values.size if root else 0):
        values[i] = np.sqrt(values[i])
    factor = float32(1 / np.sqrt(dot(values, values) + 1e-6))
    for i in range(values.size):
        values[i] *= factor


@inlined
def _shape(view: Pixels, out: Floats) -> None:
    margin, cells = (_VIEW - _SHAPED) // 2, _SHAPED // CELL
    middle, pixels = np.empty(3 * _SHAPED**2, np.uint8), view.reshape(-1)
    for y in range(_SHAPED):
        row, to = pixels[3 * ((margin + y) * _VIEW + margin) :], middle[3 * _SHAPED * y :]
        for i in range(3 * _SHAPED):
            to[i] = row[i]
    maps = hog(middle.reshape(1, _SHAPED, _SHAPED, 3), False).reshape(-1)
    average, taper = mean(maps), np.empty(cells * cells, float32)
    for i in range(taper.size):
        taper[i] = _taper(i // cells, cells) * _taper(i % cells, cells)
    for start in range(0, maps.size, taper.size):
        values, shape = maps[start:], out[start:]
        for i in range(taper.size):
            shape[i] = (values[i] - average) * taper[i]


@inlined
def _step(level: Any) -> Any:
    return uint32(np.int32(min(max(level, float32(0)), float32(15))))


@inlined
def _hash(key: Any) -> Any:
    """Few of the possible bins are ever filled, so they are hashed into a short vector."""
    key = uint32(uint32(key) * uint32(2654435761))
    return uint32((key ^ key >> uint32(15)) * uint32(2246822519)) >> uint32(22)


@inlined
def _colours(view: Pixels, grays: Floats, out: Floats) -> None:
    """The palette counts each pixel at its own brightness, and relative to the box's. Fills ``grays``."""
    pixels, margin = view.reshape(-1), (_VIEW - _BOX) // 2
    keys = np.empty(_VIEW**2, uint32)
    for i in range(keys.size):
        blue, green, red = float32(pixels[3 * i]), float32(pixels[3 * i + 1]), float32(pixels[3 * i + 2])
        grays[i] = gray = (blue + green + red) / float32(3)
        gain, neutral = float32(19) / (gray + float32(30)), float32(8.5)
        hue = _step(neutral + gain * (blue - gray)) << 4 | _step(neutral + gain * (red - gray))
        keys[i] = hue << 4 | _step(gray / float32(16))
    total = float32(0)
    for y in range(margin, margin + _BOX):
        total += mean(grays[y * _VIEW + margin : y * _VIEW + margin + _BOX])
    exposure = float32(3.5) / (total / float32(_BOX) + float32(15))
    for y in range(_BOX):
        for x in range(_BOX):
            at, weight = np.uint64((margin + y) * _VIEW + margin + x), _taper(y, _BOX) * _taper(x, _BOX)
            part = (y * 4 // _BOX * 2 + x * 2 // _BOX + 1) << 13
            out[PALETTE + _hash(part | keys[at])] += weight
            out[PALETTE + _hash(part | 1 << 12 | keys[at] >> 4 << 4 | _step(grays[at] * exposure))] += weight
            out[INSIDE + (_hash(keys[at]) >> 1)] += weight
    for y in range(0, _VIEW, 2):
        for x in range(0, _VIEW, 2):
            if not (margin - 2 <= min(x, y) and max(x, y) < margin + _BOX + 2):
                out[OUTSIDE + (_hash(keys[y * _VIEW + x]) >> 1)] += 1


@inlined
def _pictures(view: Pixels, out: Floats) -> None:
    side = _VIEW // _BLOCK
    margin, rows, ring = (side - THUMBNAIL_SIDE) // 2, view.reshape(_VIEW, -1), RING
    sums = np.empty(3 * _VIEW, float32)
    for y in range(side):
        for i in range(sums.size):
            sums[i] = float32(rows[3 * y, i] + rows[3 * y + 1, i] + rows[3 * y + 2, i]) / float32(9)
        for x in range(side):
            inside = margin <= min(x, y) and max(x, y) < side - margin
            for channel in range(3):
                level = sums[9 * x + channel] + sums[9 * x + 3 + channel] + sums[9 * x + 6 + channel]
                if inside:
                    out[THUMBNAIL + (channel * THUMBNAIL_SIDE + y - margin) * THUMBNAIL_SIDE + x - margin] = (
                        level
                    )
                else:
                    out[ring] += level / float32(3)
            ring += not inside


@inlined
def _gray_view(grays: Floats, out: Floats) -> None:
    for y in range(GRAY_SIDE):
        for x in range(0, GRAY_SIDE, LANES):
            start = min(x, GRAY_SIDE - LANES)  # The last vector overlaps.
            at = 2 * (y * _VIEW + start)
            left = load(grays, at) + load(grays, at + _VIEW)
            right = load(grays, at + LANES) + load(grays, at + _VIEW + LANES)
            store(out, GRAY + y * GRAY_SIDE + start, (evens(left, right) + odds(left, right)) * 0.25)


@compiled("f4[:,::1](u1[:,:,:,::1])")
def describe(views: Pixels) -> Floats:
    exemplars, grays = np.zeros((len(views), LENGTH), float32), np.empty(_VIEW**2, float32)
    for n in range(len(views)):
        out = exemplars[n]
        _shape(views[n], out)
        _colours(views[n], grays, out)
        _gray_view(grays, out)
        _pictures(views[n], out)
        _normalise(out[SHAPE:PALETTE], False)
        _normalise(out[PALETTE:INSIDE], True)
        _normalise(out[INSIDE:OUTSIDE], True)
        _normalise(out[OUTSIDE:THUMBNAIL], True)
    return exemplars
