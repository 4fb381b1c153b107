"""Matrix products that compiled loops can call.

BLAS is no faster at these sizes, may start threads, and reaches Numba only through a slow import of SciPy.
"""

from typing import Any

import numpy as np
lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled, inlined, intrinsic

_ROWS, _COLUMNS = 6, 16  # A tile's sums fit the vector registers of AVX2 and of NEON.


@intrinsic
def _tile(_: Any, *arguments: Any) -> Any:
    """_tile(left, right, out, top, column). Numba alone would keep the sums in memory."""

    def emit(context: Any, builder: Any, signature: Any, packed: Any) -> None:
        *arrays, top, column = cgutils.unpack_tuple(builder, packed[0])
        left, right, out = (
            (kind, context.make_array(kind)(context, builder, array))
            for kind, array in zip(arguments, arrays, strict=False)
        )
        vector = ir.VectorType(ir.FloatType(), _COLUMNS)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), _COLUMNS), None)

        def at(matrix: Any, *indices: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, matrix[0], matrix[1], indices)

        def row_at(matrix: Any, row: Any) -> Any:
            return builder.bitcast(at(matrix, row, column), vector.as_pointer())

        height, depth = (builder.extract_value(matrix[1].shape, 0) for matrix in (out, right))
        rows = [builder.add(top, top.type(offset)) for offset in range(_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", row, height), row, top) for row in rows]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            values = builder.load(row_at(right, loop.index), align=4)
            for row, total in zip(rows, sums, strict=True):
                weight = builder.insert_element(values, builder.load(at(left, row, loop.index)), top.type(0))
                term = builder.fmul(builder.shuffle_vector(weight, weight, first_lane), values)
                builder.store(builder.fadd(builder.load(total), term), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), row_at(out, row), align=4)

    return types.void(types.StarArgTuple(arguments)), emit


@compiled("void(f4[:,:], f4[:,::1], f4[:,::1])")
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    """out = left @ right. ``left`` may have more rows and columns than are needed."""
    rows, columns = out.shape
    if columns < _COLUMNS:
        for row in range(rows):
            for column in range(columns):
                total = np.float32(0)
                for k in range(len(right)):
                    total += left[row, k] * right[k, column]
                out[row, column] = total
        return
    for column in range(0, columns, _COLUMNS):
        for top in range(0, rows, _ROWS):
            _tile(left, right, out, top, min(column, columns - _COLUMNS))  # The last tile overlaps.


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
