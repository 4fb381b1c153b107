"""Matrix products that compiled loops can call.

BLAS is no faster at these sizes, may start threads, and reaches Numba only through a slow import of SciPy.
"""

from typing import Any

import numpy as np
lazy from numba import types
lazy from numba.core import cgutils

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled, inlined, intrinsic
from cvcf._numeric.lanes import LANES, has_wide_registers
lazy from cvcf._numeric.compiler.vectors import Vector, widened


def _tiles(height: int, width: int) -> Any:
    """A function that multiplies by tiles whose sums stay in registers."""

    @intrinsic
    def tile(_: Any, left: Any, right: Any, out: Any, top: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            kinds, vector, (top, column) = signature.args, Vector(width), values[3:]
            arrays = [context.make_array(kinds[n])(context, builder, values[n]) for n in range(3)]
            lanes = context.get_value_type(vector)

            def at(matrix: int, *indices: Any) -> Any:
                return cgutils.get_item_pointer(context, builder, kinds[matrix], arrays[matrix], indices)

            depth, last = (builder.extract_value(array.shape, 0) for array in arrays[1:])
            rows = [builder.add(top, top.type(offset)) for offset in range(height)]
            rows = [builder.select(builder.icmp_signed("<", row, last), row, top) for row in rows]
            sums = [cgutils.alloca_once_value(builder, lanes(None)) for _ in rows]
            with cgutils.for_range(builder, depth) as loop:
                terms = builder.load(builder.bitcast(at(1, loop.index, column), lanes.as_pointer()), align=4)
                for row, total in zip(rows, sums, strict=True):
                    weight = widened(
                        context, builder, builder.load(at(0, row, loop.index)), left.dtype, vector
                    )
                    builder.store(builder.fadd(builder.load(total), builder.fmul(weight, terms)), total)
            for row, total in zip(rows, sums, strict=True):
                builder.store(
                    builder.load(total), builder.bitcast(at(2, row, column), lanes.as_pointer()), align=4
                )

        return types.void(left, right, out, types.int64, types.int64), emit

    @inlined
    def fill(left: Floats, right: Floats, out: Floats) -> None:
        rows, columns = out.shape
        for column in range(0, columns, width):
            for top in range(0, rows, height):
                tile(left, right, out, top, min(column, columns - width))  # The last tile overlaps.

    return fill


_wide, _tall, _small = _tiles(4, 2 * LANES), _tiles(8, LANES), _tiles(6, LANES)


@compiled("void(f4[:,:], f4[:,::1], f4[:,::1])")
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    """out = left @ right. ``left`` may have more rows and columns than are needed."""
    rows, columns = out.shape
    if columns < LANES:
        for row in range(rows):
            for column in range(columns):
                total = np.float32(0)
                for k in range(len(right)):
                    total += left[row, k] * right[k, column]
                out[row, column] = total
    elif not has_wide_registers():
        _small(left, right, out)
    elif columns % (2 * LANES) == 0 or columns > 6 * LANES:
        _wide(left, right, out)
    else:
        _tall(left, right, out)


@compiled("f4[:,::1](f4[:,:], f4[:,::1])")
def product(left: Floats, right: Floats) -> Floats:
    out = np.empty((len(left), right.shape[1]), np.float32)
    multiply(left, right, out)
    return out


@inlined
def dot(a: Floats, b: Floats) -> float:
    """Of two vectors. Numba's own sums would have every process import SciPy."""
    total = np.float32(0)
    for i in range(a.size):
        total += a[i] * b[i]
    return float(total)


@inlined
def mean(values: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(values.size):
        total += values[i]
    return total / np.float32(values.size)


@compiled("f4[:,::1](f4[:,::1], f4[:,::1])")
def inner_products(left: Floats, right: Floats) -> Floats:
    """left @ right.T, for few and long rows. Two rows meet four, since the loads are the bottleneck."""
    rows, columns = len(left), len(right)
    same = left.ctypes.data == right.ctypes.data and rows == columns
    out = np.empty((rows + 1, columns + 3), np.float32)
    for j in range(0, columns, 4):
        p, q = right[j], right[min(j + 1, columns - 1)]
        r, s = right[min(j + 2, columns - 1)], right[min(j + 3, columns - 1)]
        for i in range(j if same else 0, rows, 2):
            a, b = left[i], left[min(i + 1, rows - 1)]
            ap = aq = ar = as_ = bp = bq = br = bs = np.float32(0)
            for k in range(a.size):
                ap, aq, ar, as_ = ap + a[k] * p[k], aq + a[k] * q[k], ar + a[k] * r[k], as_ + a[k] * s[k]
                bp, bq, br, bs = bp + b[k] * p[k], bq + b[k] * q[k], br + b[k] * r[k], bs + b[k] * s[k]
            out[i, j], out[i, j + 1], out[i, j + 2], out[i, j + 3] = ap, aq, ar, as_
            out[i + 1, j], out[i + 1, j + 1], out[i + 1, j + 2], out[i + 1, j + 3] = bp, bq, br, bs
    for i in range(rows if same else 0):
        for j in range(i + 1, columns):
            out[i, j] = out[j, i]
    return out[:rows, :columns].copy()
