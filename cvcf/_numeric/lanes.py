"""Vectors of float32, for the loops of kernels that the compiler vectorises badly or slowly.

They take ``+ - * /`` and ``min``, with each other and with numbers. An array is read as flat floats, of which
a complex number is two, and nothing checks that all the lanes lie within it.
"""

from collections.abc import Iterable
from typing import Any

lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled, inlined, intrinsic
lazy from cvcf._numeric.compiler.vectors import Vector, instruction_sets, shuffled, widened

LANES = 16  # One register of AVX-512, two of AVX2, four of NEON.

type Lanes = Any


def _holds_floats(array: Any) -> bool:
    return (
        isinstance(array, types.Array)
        and array.layout == "C"
        and array.dtype.name in ("float32", "complex64")
    )


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    data = builder.extract_value(
        values[0], context.data_model_manager[signature.args[0]].get_field_position("data")
    )
    floats = builder.bitcast(data, context.get_value_type(types.float32).as_pointer())
    return builder.bitcast(builder.gep(floats, [values[1]], inbounds=True), kind.as_pointer())


def _loader(count: int) -> Any:
    @intrinsic
    def load(_: Any, array: Any, at: Any) -> Any:
        kind = Vector(count) if count > 1 else types.float32

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(
                _address(context, builder, signature, values, context.get_value_type(kind)), align=4
            )

        return (kind(array, types.int64), emit) if _holds_floats(array) else None

    return load


load, load_four, load_one = _loader(LANES), _loader(4), _loader(1)


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    """A vector of any length, or one number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, values[2].type), align=4)

    kind = value if isinstance(value, Vector) else types.float32
    return (types.void(array, types.int64, kind), emit) if _holds_floats(array) and array.mutable else None


@intrinsic
def spread(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return widened(context, builder, values[0], number, Vector(LANES))

    return Vector(LANES)(number), emit


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, name = ir.FunctionType(values[0].type, [values[0].type]), f"llvm.sqrt.v{vector.count}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return vector(vector), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, count = values[0], vector.count
        while count := count // 2:
            halves = (shuffled(builder, sums, sums, range(start, start + count)) for start in (0, count))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float32(vector), emit


@intrinsic
def has_wide_registers(_: Any) -> Any:
    """Whether the code is for AVX-512, whose registers hold four times as many floats as AVX2's."""
    answer = "+avx512f" in instruction_sets.get().split(",")
    return types.boolean(), lambda context, *_: context.get_constant(types.boolean, answer)


def shuffle(lanes: Iterable[int]) -> Any:
    """A function that picks these lanes from two vectors, which are numbered as one."""
    order = tuple(lanes)

    @intrinsic
    def pick(_: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return shuffled(builder, values[0], values[1], order)

        return Vector(len(order))(first, first), emit

    return pick


evens, odds = (shuffle(range(first, 2 * LANES, 2)) for first in (0, 1))
lower_pairs, upper_pairs = (
    shuffle(first + i // 2 + i % 2 * LANES for i in range(LANES)) for first in (0, LANES // 2)
)
"""The inverse of ``evens`` and ``odds``."""


@inlined
def rounded_up(count: int) -> int:
    """To whole vectors."""
    return (count + LANES - 1) & -LANES


@compiled("void(f4[::1], UniTuple(i8, 2), f4[::1], UniTuple(i8, 2), UniTuple(i8, 3))")
def copy_planes(
    source: Floats,
    steps: tuple[int, int],
    target: Floats,
    strides: tuple[int, int],
    shape: tuple[int, int, int],
) -> None:
    """Planes of rows of floats. Each array comes with its distances between planes and between rows."""
    planes, rows, width = shape
    lanes = LANES if width >= LANES else 4 if width >= 4 else 1
    for plane in range(planes):
        for x in range(0, width, lanes):
            start = min(x, width - lanes)  # The last vector overlaps, so nothing beyond the row is touched.
            at, to = plane * steps[0] + start, plane * strides[0] + start
            for _ in range(rows):
                if lanes == LANES:
                    store(target, to, load(source, at))
                elif lanes == 4:
                    store(target, to, load_four(source, at))
                else:
                    store(target, to, load_one(source, at))
                at, to = at + steps[1], to + strides[1]
