"""How a box's content moves against its surround. A box that has stuck to the background shows none."""

import numpy as np
from numpy import float32

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import load_one
from cvcf.appearance.exemplars import GRAY_BOX
from cvcf.appearance.flow import SIDE, flow

_WIDTH, _HEIGHT = 4, 6  # Of a block.
_INNER = ((-0.2, -0.2), (-0.2, 0.2), (0.2, -0.2), (0.2, 0.2), (0.0, 0.0))  # In box sides.
_OUTER = (
    *((x, y) for x in (-0.8, 0.8) for y in (-0.8, 0.8)),
    *(place for a in (-0.9, 0.9) for b in (-0.3, 0.3) for place in ((a, b), (b, a))),
)
_CORNERS = np.round(np.array(_INNER + _OUTER) * GRAY_BOX + (SIDE - np.array([_WIDTH, _HEIGHT])) / 2)
_CORNERS = _CORNERS.clip(1, (SIDE - _WIDTH - 1, SIDE - _HEIGHT - 1)).astype(np.int64)


@inlined
def _median(values: Floats, first: int, count: int) -> float:
    result = 0.0
    for i in range(first, first + count):
        value, rank = load_one(values, i), 0
        for j in range(first, first + count):
            rank += (load_one(values, j) < value) | (load_one(values, j) == value) & (j < i)
        result += value * ((rank == count // 2) + (rank == (count - 1) // 2)) / 2
    return result


@compiled("UniTuple(f8, 2)(f4[::1], f4[::1])")
def parallax(now: Floats, earlier: Floats) -> tuple[float, float]:
    """Between two exemplars' gray views, in box sides: the surround's median flow less the box's."""
    count, inner = len(_CORNERS), len(_INNER)
    flows = np.empty(2 * count, float32)
    for k in range(count):
        flows[k], flows[count + k], _ = flow(now, earlier, _CORNERS[k, 0], _CORNERS[k, 1], _WIDTH, _HEIGHT)
    for axis in range(2):
        first = axis * count
        flows[axis] = _median(flows, first + inner, count - inner) - _median(flows, first, inner)
    return flows[0] / GRAY_BOX, flows[1] / GRAY_BOX
