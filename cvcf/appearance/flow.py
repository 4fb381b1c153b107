"""Where a block of a small gray picture lay in an earlier one, by Lucas and Kanade's method."""

import math

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled
from cvcf._numeric.lanes import load_four, total

SIDE = 24  # Of the pictures.
_RIDGE = 0.3  # Squared gray levels a pixel. A flat block stays put.
_STEPS, _REACH = 3, 1.5  # Of the iteration, and how many pixels one may go.


@compiled("UniTuple(f8, 3)(f4[::1], f4[::1], i8, i8, i8, i8)")
def flow(
    picture: Floats, other: Floats, left: int, top: int, width: int, height: int
) -> tuple[float, float, float]:
    """The shift of a block into the other picture, and the mean squared difference that is left.

    The block must lie a pixel from the edges, and its width be a multiple of four.
    """
    u, v, error, x, y, ridge = 0.0, 0.0, 0.0, 0, 0, _RIDGE * width * height
    for _ in range(_STEPS):  # Each starts from a whole shift, so nothing is interpolated.
        xx = xy = yy = xt = yt = tt = load_four(picture, 0) * 0
        for row in range(top, top + height):
            for at in range(row * SIDE + left, row * SIDE + left + width, 4):
                across = (load_four(picture, at + 1) - load_four(picture, at - 1)) * 0.5
                down = (load_four(picture, at + SIDE) - load_four(picture, at - SIDE)) * 0.5
                change = load_four(picture, at) - load_four(other, at + y * SIDE + x)
                xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
                xt, yt, tt = xt + across * change, yt + down * change, tt + change * change
        a, b, c, p, q = total(xx) + ridge, total(xy), total(yy) + ridge, total(xt), total(yt)
        du = min(max((c * p - b * q) / (a * c - b * b), -_REACH), _REACH)
        dv = min(max((a * q - b * p) / (a * c - b * b), -_REACH), _REACH)
        u, v, error = x + du, y + dv, total(tt) - du * p - dv * q
        column = min(max(math.floor(u + 0.5), -left), SIDE - width - left)
        line = min(max(math.floor(v + 0.5), -top), SIDE - height - top)
        if column == x and line == y:
            break
        x, y = column, line
    return u, v, error / (width * height)
