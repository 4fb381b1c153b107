"""Tiny colour pictures of the target and of its surroundings, cheap enough to slide over a whole frame."""

import numpy as np

from cvcf.arrays import Floats, Pixels
from cvcf.compiled import compiled, inlined

SIDE = 8
EXTENT = 1.2  # Of the target's picture, in box sides.
THUMBNAILS = "Tuple((f4[:,:,:,::1], f8, f8, f8))"  # Numba's name for the type of ``Thumbnails.arrays``.
_EXTENTS = (EXTENT, 2.2)
_RATES = (0.15, 1.0)
_NOISE = 4.0  # Gray levels of contrast below which two pictures count as flat, and so as unlike.


class Thumbnails:
    """The target's is a running mean. That of the surroundings is from the last frame."""

    def __init__(self, patch: Pixels, coverage: float, target: tuple[float, float]) -> None:
        """``coverage`` is the patch's side and ``target`` the box's size, in fractions of the region."""
        self._pictures = np.zeros((2, 3, SIDE, SIDE), np.float32)
        self.arrays = (self._pictures, target[0], target[1], coverage)
        self._pictures[:] = compare(self.arrays, patch, 0.0, 0.0)[0]

    def scan(self, view: Pixels) -> Floats:
        """The target's correlation at every place in a view of the same resolution."""
        return _correlations(np.ascontiguousarray(view.transpose(2, 0, 1), np.float32), self._pictures[0])

    def learn(self, pictures: Floats) -> None:
        _learn(self._pictures, pictures)


@compiled("void(f4[:,:,:,::1], f4[:,:,:,::1])", brief=True)
def _learn(known: Floats, pictures: Floats) -> None:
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
    new_power = old_power = new.size * _NOISE**2
    for i in range(new.size):
        a, b = new[i] - new_mean, old[i] - old_mean
        product, new_power, old_power = product + a * b, new_power + a * a, old_power + b * b
        difference += abs(new[i] - old[i])
    return product / np.sqrt(new_power * old_power), 1 / (_NOISE + difference / new.size)


@compiled(f"Tuple((f4[:,:,:,::1], f8, f8, f8))({THUMBNAILS}, u1[:,:,::1], f8, f8)")
def compare(
    thumbnails: tuple[Floats, float, float, float], patch: Pixels, x: float, y: float
) -> tuple[Floats, float, float, float]:
    """Both pictures at a position in the region, their correlations with ours, and the wider's closeness."""
    known, width, height, coverage = thumbnails
    pictures = np.empty_like(known)
    for index, extent in enumerate(_EXTENTS):
        zoom = extent / coverage
        _cut(patch, x / coverage, y / coverage, zoom * width, zoom * height, pictures[index])
    wider, closeness = _likeness(pictures[1], known[1])
    return pictures, _likeness(pictures[0], known[0])[0], wider, closeness


@inlined
def _add_filtered(sums: Floats, values: Floats, taps: Floats, pitch: int) -> None:
    for row in range(SIDE):
        for k in range(0, SIDE, 4):
            w0, w1, w2, w3 = taps[row, k], taps[row, k + 1], taps[row, k + 2], taps[row, k + 3]
            line = values[row * pitch + k :]
            for i in range(sums.size):
                sums[i] += w0 * line[i] + w1 * line[i + 1] + w2 * line[i + 2] + w3 * line[i + 3]


@inlined
def _box_sums(values: Floats, pitch: int) -> Floats:
    """Over squares of SIDE pixels, by doubling the span along rows and then along columns."""
    for step in (1, 2, 4, pitch, 2 * pitch, 4 * pitch):
        values = values[:-step] + values[step:]
    return values


@compiled("f4[:,::1](f4[:,:,::1], f4[:,:,::1])")
def _correlations(view: Floats, picture: Floats) -> Floats:
    _, rows, pitch = view.shape
    centred = picture - np.float32(_sum(picture) / picture.size)
    floor = np.float32(picture.size * _NOISE**2)
    power = np.float32(_sum(centred * centred)) + floor
    products = np.zeros((rows - SIDE) * pitch + pitch - SIDE + 1, np.float32)
    blue, green, red = view[0].reshape(-1), view[1].reshape(-1), view[2].reshape(-1)
    for channel in range(3):
        _add_filtered(products, view[channel].reshape(-1), centred[channel], pitch)
    sums = _box_sums(blue + green + red, pitch)
    squares = _box_sums(blue * blue + green * green + red * red, pitch)
    likeness = np.empty((rows - SIDE + 1, pitch - SIDE + 1), np.float32)
    for y in range(len(likeness)):
        product, total, square = products[y * pitch :], sums[y * pitch :], squares[y * pitch :]
        for x in range(likeness.shape[1]):
            spread = square[x] - total[x] * total[x] / np.float32(picture.size)
            likeness[y, x] = product[x] / np.sqrt((spread + floor) * power)
    return likeness
