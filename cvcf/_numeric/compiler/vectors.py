"""Teaches Numba a vector of float32 that lives in registers. ``lanes.py`` has the words that use it."""

import operator
from contextvars import ContextVar
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

instruction_sets: ContextVar[str] = ContextVar("instruction_sets")  # For which a kernel is being compiled.


class Vector(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Vector({count})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.count))


def shuffled(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(list(order)))


def widened(context: Any, builder: Any, value: Any, kind: Any, wanted: Vector) -> Any:
    """A number stands for a vector that holds it in every lane."""
    if kind == wanted:
        return value
    number = context.cast(builder, value, kind, types.float32)
    one = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, ir.IntType(32)(0))
    return shuffled(builder, one, one, [0] * wanted.count)


def _result(a: Any, b: Any) -> Vector | None:
    return a if isinstance(a, Vector) and (a == b or isinstance(b, types.Float | types.Integer)) else None


def _emit(instruction: Any, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    operands = zip(values, signature.args, strict=True)
    return instruction(builder, *(widened(context, builder, *x, signature.return_type) for x in operands))


for _instruction, *_operators in (
    (ir.IRBuilder.fadd, operator.add, operator.iadd),
    (ir.IRBuilder.fsub, operator.sub, operator.isub),
    (ir.IRBuilder.fmul, operator.mul, operator.imul),
    (ir.IRBuilder.fdiv, operator.truediv),
    (lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b), min),
):
    for _operator in _operators:
        type_callable(_operator)(lambda _: lambda a, b: _result(a, b) or _result(b, a))
        for _kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(_operator, *_kinds)(partial(_emit, _instruction))
