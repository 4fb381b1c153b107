"""Tiny colour pictures of the target and of its surroundings, cheap enough to slide over a whole frame."""

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined

SIDE = 8
EXTENT = 1.2  # Of the target's picture, in box sides.
THUMBNAILS = "Tuple((f4[:,:,:,::1], f8, f8, f8))"  # Numba's name for the type below.
_EXTENTS = (EXTENT, 2.2)
_RATES = (0.15, 1.0)  # The target's is a running mean; that of the surroundings is the last frame's.
NOISE = 4.0  # Gray levels of contrast below which two pictures count as flat, and so as unlike.

Thumbnails = tuple[Floats, float, float, float]


def first_thumbnails(patch: Pixels, coverage: float, target: tuple[float, float]) -> Thumbnails:
    """``coverage`` is the patch's side and ``target`` the box's size, in fractions of the region."""
    blank = (np.zeros((2, 3, SIDE, SIDE), np.float32), *target, coverage)
    return (compare(blank, patch, 0.0, 0.0)[0], *target, coverage)


@compiled(f"void({THUMBNAILS}, f4[:,:,:,::1])")
def learn_thumbnails(thumbnails: Thumbnails, pictures: Floats) -> None:
    known = thumbnails[0]
    for index, rate in enumerate(_RATES):
        old, new = known[index].reshape(-1), pictures[index].reshape(-1)
        for i in range(old.size):
            old[i] += np.float32(rate) * (new[i] - old[i])


@inlined
def _sum(values: Floats) -> float:
    total = 0.0
    for value in values.flat:
        total += float(value)
    return total


@inlined
def _span(side: int, centre: float, size: float, index: int) -> tuple[int, int]:
    start = side * (0.5 + centre + size * (index / SIDE - 0.5))
    first = min(max(round(start), 0), side - 1)
    return first, min(max(round(start + side * size / SIDE), first + 1), side)


@inlined
def _cut(patch: Pixels, x: float, y: float, width: float, height: float, picture: Floats) -> None:
    for row in range(SIDE):
        top, bottom = _span(len(patch), y, height, row)
        for column in range(SIDE):
            left, right = _span(len(patch), x, width, column)
            blue = green = red = 0
            for v in range(np.uint64(top), np.uint64(bottom)):
                for u in range(np.uint64(left), np.uint64(right)):
                    blue, green, red = blue + patch[v, u, 0], green + patch[v, u, 1], red + patch[v, u, 2]
            share = 1 / ((bottom - top) * (right - left))
            picture[0, row, column], picture[1, row, column] = blue * share, green * share
            picture[2, row, column] = red * share


@inlined
def _likeness(picture: Floats, known: Floats) -> tuple[float, float]:
    """The correlation, and one over the mean difference."""
    new, old = picture.reshape(-1), known.reshape(-1)
    new_mean, old_mean = _sum(new) / new.size, _sum(old) / old.size
    product = difference = 0.0
    new_power = old_power = new.size * NOISE**2
    for i in range(new.size):
        a, b = new[i] - new_mean, old[i] - old_mean
        product, new_power, old_power = product + a * b, new_power + a * a, old_power + b * b
        difference += abs(new[i] - old[i])
    return product / np.sqrt(new_power * old_power), 1 / (NOISE + difference / new.size)


@compiled(f"Tuple((f4[:,:,:,::1], f8, f8, f8))({THUMBNAILS}, u1[:,:,::1], f8, f8)")
def compare(thumbnails: Thumbnails, patch: Pixels, x: float, y: float) -> tuple[Floats, float, float, float]:
    """Both pictures at a position in the region, their correlations with ours, and the wider's closeness."""
    known, width, height, coverage = thumbnails
    pictures = np.empty_like(known)
    for index, extent in enumerate(_EXTENTS):
        zoom = extent / coverage
        _cut(patch, x / coverage, y / coverage, zoom * width, zoom * height, pictures[index])
    wider, closeness = _likeness(pictures[1], known[1])
    return pictures, _likeness(pictures[0], known[0])[0], wider, closeness
