"""A rough and cheap search of a wide view, by the target's thumbnail and colours."""

from collections.abc import Sequence

import numpy as np
from numpy import float32

from cvcf._numeric.arrays import Floats, Pixels
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import LANES, load, load_one, spread, sqrt, store
from cvcf._numeric.products import mean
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
_AREA, _PLANE = VIEW * VIEW, VIEW * VIEW + LANES


@inlined
def _add_filtered(sums: Floats, planes: Floats, taps: Floats) -> None:
    """A column of taps at a time, down the view, so that each pixel that is loaded serves eight squares."""
    for line in range(3 * SIDE):
        channel, x = divmod(line, SIDE)
        w0, w1, w2, w3 = taps[channel, 0, x], taps[channel, 1, x], taps[channel, 2, x], taps[channel, 3, x]
        w4, w5, w6, w7 = taps[channel, 4, x], taps[channel, 5, x], taps[channel, 6, x], taps[channel, 7, x]
        for column in range(0, VIEW, LANES):
            s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0)
            for at in range(column, _AREA, VIEW):
                v = load(planes, channel * _PLANE + at + x)
                square = at - (SIDE - 1) * VIEW
                if square >= 0:
                    store(sums, square, load(sums, square) + (s7 + w7 * v))
                s7, s6, s5, s4 = s6 + w6 * v, s5 + w5 * v, s4 + w4 * v, s3 + w3 * v
                s3, s2, s1 = s2 + w2 * v, s1 + w1 * v, w0 * v


@inlined
def _sum_squares(planes: Floats, plane: int, side: int) -> None:
    """In place, over the square that starts at each pixel."""
    for step in (VIEW, 1):
        for at in range(plane * _PLANE, plane * _PLANE + (VIEW - side + 1) * VIEW, LANES):
            total = spread(0)
            for k in range(side):
                total += load(planes, at + k * step)
            store(planes, at, total)


@compiled("f4[::1](u1[:,:,::1], f4[:,:,::1], f4[::1])")
def _likeness(view: Pixels, picture: Floats, table: Floats) -> Floats:
    """Up to 1, by a square's first pixel in the flattened view. The last SIDE - 1 columns are nonsense."""
    colours, planes = view.reshape(-1), np.zeros((3, _PLANE), float32)
    for i in range(_AREA):
        for channel in range(3):
            store(planes, channel * _PLANE + i, colours[3 * i + channel])
    taps, level = np.empty(picture.shape, float32), mean(picture.reshape(-1))
    power = floor = float32(picture.size * NOISE * NOISE)
    for i in range(picture.size):
        tap = load_one(picture, i) - level
        store(taps, i, tap)
        power += tap * tap
    likeness = np.zeros((STRIDE + 1) * VIEW, float32)
    _add_filtered(likeness, planes, taps)
    likelihoods = look_up(view, table, VIEW)[1]
    for i in range(0, _AREA, LANES):
        blue, green, red = load(planes, i), load(planes, _PLANE + i), load(planes, 2 * _PLANE + i)
        store(planes, i, blue + green + red)
        store(planes, _PLANE + i, blue * blue + green * green + red * red)
        store(planes, 2 * _PLANE + i, load(likelihoods, i))
    for plane in range(3):
        _sum_squares(planes, plane, SIDE if plane < 2 else _CORE)
    for i in range(0, likeness.size, LANES):
        variance = load(planes, _PLANE + i) - load(planes, i) * load(planes, i) / picture.size
        correlation = load(likeness, i) / sqrt((variance + floor) * power)
        store(likeness, i, (correlation + load(planes, 2 * _PLANE + VIEW + 1 + i) / (_CORE * _CORE)) / 2)
    return likeness[: STRIDE * VIEW + STRIDE + 1]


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
