"""A rough and cheap search of a wide view, by the target's thumbnail and colours."""

from collections.abc import Sequence

import numpy as np
from numpy import float32

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.products import dot, mean
from cvcf.appearance.colour import look_up
from cvcf.appearance.exemplars import NOISE, RING, THUMBNAIL, THUMBNAIL_EXTENT
from cvcf.appearance.exemplars import THUMBNAIL_SIDE as SIDE
from cvcf.boxes import Pose
from cvcf.patches import Frame

VIEW = 112  # Thumbnail pixels along a view's side.
PIXEL = THUMBNAIL_EXTENT / SIDE  # One of them, in box sides.
STRIDE = VIEW - SIDE
_APART = SIDE * 3 // 4  # Places nearer than this along both axes are one.
_CORE = SIDE - 2  # The side of the square whose colours count.


@inlined
def _add_filtered(sums: Floats, values: Floats, taps: Floats) -> None:
    for row in range(SIDE):
        w0, w1, w2, w3, w4, w5, w6, w7 = taps[row]
        line = values[row * VIEW :]
        for i in range(sums.size):
            first = w0 * line[i] + w1 * line[i + 1] + w2 * line[i + 2] + w3 * line[i + 3]
            sums[i] += first + w4 * line[i + 4] + w5 * line[i + 5] + w6 * line[i + 6] + w7 * line[i + 7]


@inlined
def _box_sums(values: Floats, side: int) -> Floats:
    """Over squares of 6 or 8 pixels: pairs along a row, three or four of those, and the same downward."""
    fourth = float32(side == 8)
    for step in (1, VIEW):
        pairs, beside = np.zeros(VIEW * (VIEW + SIDE), float32), values[step:]
        for i in range(VIEW * VIEW - step):
            pairs[i] = values[i] + beside[i]
        values = np.empty(VIEW * VIEW, float32)
        second, third, last = pairs[2 * step :], pairs[4 * step :], pairs[6 * step :]
        for i in range(VIEW * VIEW):
            values[i] = pairs[i] + second[i] + third[i] + fourth * last[i]
    return values


@inlined
def _likeness(view: Pixels, picture: Floats, table: Floats) -> Floats:
    """Up to 1, by a square's first pixel in the flattened view. The last SIDE - 1 columns are nonsense."""
    colours, planes = view.reshape(-1), np.empty((3, VIEW * VIEW), float32)
    for i in range(VIEW * VIEW):
        for channel in range(3):
            planes[channel, i] = colours[3 * i + channel]
    levels, powers = np.empty(VIEW * VIEW, float32), np.empty(VIEW * VIEW, float32)
    for i in range(VIEW * VIEW):
        blue, green, red = planes[0, i], planes[1, i], planes[2, i]
        levels[i], powers[i] = blue + green + red, blue * blue + green * green + red * red
    centred = picture - mean(picture.reshape(-1))
    floor = float32(picture.size * NOISE**2)
    power = float32(dot(centred.reshape(-1), centred.reshape(-1))) + floor
    likeness = np.zeros(STRIDE * VIEW + STRIDE + 1, float32)
    for channel in range(3):
        _add_filtered(likeness, planes[channel], centred[channel])
    sums, squares = _box_sums(levels, SIDE), _box_sums(powers, SIDE)
    likelihoods = _box_sums(look_up(view, table, VIEW)[1].reshape(-1), _CORE)[VIEW + 1 :]
    for i in range(likeness.size):
        spread = squares[i] - sums[i] * sums[i] / float32(picture.size)
        correlation = likeness[i] / np.sqrt((spread + floor) * power)
        likeness[i] = (correlation + likelihoods[i] / float32(_CORE**2)) / float32(2)
    return likeness


@inlined
def _strike_out(likeness: Floats, row: int, column: int) -> None:
    for y in range(max(row - _APART, 0), min(row + _APART, STRIDE) + 1):
        for x in range(max(column - _APART, 0), min(column + _APART, STRIDE) + 1):
            likeness[y * VIEW + x] = 0


@inlined
def _refined(likeness: Floats, at: int, step: int) -> float:
    """How many steps from a maximum the parabola through it and its neighbours peaks."""
    if at < step or at + step >= likeness.size or min(likeness[at - step], likeness[at + step]) <= 0:
        return 0.0
    before, top, after = likeness[at - step], likeness[at], likeness[at + step]
    return (after - before) / (2 * (2 * top - before - after) + 1e-6)


@compiled("f8[:,::1](u1[:,:,::1], f4[:,:,::1], f4[::1], UniTuple(f8, 5), UniTuple(i8, 2), f8[::1], i8)")
def scan(
    view: Pixels,
    picture: Floats,
    likelihoods: Floats,
    tile: tuple[float, ...],
    frame_size: tuple[int, int],
    avoid: np.ndarray,
    count: int,
) -> np.ndarray:
    """Rows of x, y and likeness: the best separate places in the frame, other than the points to ``avoid``.

    ``view`` shows the pose ``tile`` at the thumbnail's resolution, and ``avoid`` is x, y, x, y and so on.
    """
    likeness = _likeness(view, picture, likelihoods)
    middle_x, middle_y, width, height, angle = tile
    cos, sin, across, down = np.cos(angle), np.sin(angle), width / VIEW, height / VIEW
    left = middle_x - (cos * across - sin * down) * STRIDE / 2
    top = middle_y - (sin * across + cos * down) * STRIDE / 2
    for row in range(STRIDE + 1):
        line = likeness[row * VIEW : (row + 1) * VIEW]
        for column in range(line.size):
            x, y = (
                left + cos * across * column - sin * down * row,
                top + sin * across * column + cos * down * row,
            )
            inside = (column <= STRIDE) & (x >= 0) & (x <= frame_size[0]) & (y >= 0) & (y <= frame_size[1])
            line[column] = max(line[column], float32(0)) if inside else float32(0)
    for k in range(0, avoid.size, 2):
        dx, dy = avoid[k] - left, avoid[k + 1] - top
        _strike_out(likeness, round((dy * cos - dx * sin) / down), round((dx * cos + dy * sin) / across))
    places, ranks = np.empty((count, 3)), likeness.view(np.int32)  # Ordered alike, and quicker to compare.
    for k in range(count):
        best = np.int64(0)
        for i in range(ranks.size):
            best = max(best, np.int64(ranks[i]) << 32 | i)
        row, column = divmod(int(best & 0xFFFFFFFF), VIEW)
        places[k, 2] = likeness[row * VIEW + column]
        if places[k, 2] <= 0:
            return places[:k]
        u = (column + _refined(likeness, row * VIEW + column, 1)) * across
        v = (row + _refined(likeness, row * VIEW + column, VIEW)) * down
        places[k, 0], places[k, 1] = left + cos * u - sin * v, top + sin * u + cos * v
        _strike_out(likeness, row, column)
    return places


def likely_positions(
    frame: Frame,
    exemplar: Floats,
    likelihoods: Floats,
    middle: Pose,
    count: int,
    avoid: Sequence[Sequence[float]],
) -> list[list[float]]:
    """The best separate positions in the tile around a pose, each as x, y and a rough likeness."""
    tile = middle.scaled(VIEW * PIXEL, VIEW * PIXEL)
    points = np.array([part for pose in avoid for part in pose[:2]], np.float64)
    picture = exemplar[THUMBNAIL:RING].reshape(3, SIDE, SIDE)
    return scan(
        frame.patch(tile, VIEW), picture, likelihoods, tuple(tile), frame.size, points, count
    ).tolist()
