"""Stand-ins for parts of Numba that give the same code and only make the compiler quicker."""

import operator
from functools import cache
from types import BuiltinFunctionType
from typing import Any

from numba import types
from numba.core import base, ir, lowering, postproc, targetconfig, transforms
from numba.core.runtime.context import NRTContext
from numba.core.types.functions import BaseFunction
from numba.core.typing.context import BaseContext as Typing

_call_type, _value_type = BaseFunction.get_call_type, Typing.resolve_value_type
_binop, _meminfos = lowering.Lower.lower_binop, NRTContext.get_meminfos
_full_post_process = postproc.PostProcessor.run
_known_value_type = cache(_value_type)
_call_types: dict[Any, Any] = {}


def _remembered_call_type(function: Any, context: Any, arguments: Any, named: Any) -> Any:
    """Numba tries every overload of an operator again, several times for each use."""
    key = id(function), tuple(arguments), tuple(dict(named).items())
    if key not in _call_types:
        _call_types[key] = function, _call_type(function, context, arguments, named)  # Keeps the id taken.
    return _call_types[key][1]


def _remembered_value_type(context: Any, value: Any) -> Any:
    return (_known_value_type if isinstance(value, BuiltinFunctionType) else _value_type)(context, value)


def _plain_binop(lower: Any, result: Any, expression: Any, operation: Any) -> Any:
    """Of the operations on numbers, only powers have special code for constants."""
    operands = lower.fndesc.calltypes[expression].args
    if operation not in (operator.pow, operator.ipow) and any(isinstance(x, types.Number) for x in operands):
        expression.static_lhs = expression.static_rhs = ir.UNDEFINED
    return _binop(lower, result, expression, operation)


def _array_meminfos(runtime: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return [(types.MemInfoPointer(kind.dtype), builder.extract_value(value, 0))]
    return _meminfos(runtime, builder, kind, value)


def _post_process(processor: Any, emit_dels: bool = False, extend_lifetimes: bool = False) -> None:
    """After many passes Numba works out each block's live variables, which only generators need."""
    function = processor.func_ir
    if function.is_generator or emit_dels:
        _full_post_process(processor, emit_dels, extend_lifetimes)
    else:
        function.blocks, function.generator_info = transforms.canonicalize_cfg(function.blocks), None
        function.variable_lifetime = postproc.VariableLifetime(function.blocks)


def _variables(instruction: Any, value: Any) -> list[Any]:
    if _role(value.__class__) is not True:
        value = (value,)
    found = []
    for member in value.values() if isinstance(value, dict) else value:
        match _role(member.__class__):
            case ir.Var:
                found.append(member)
            case ir.Inst:
                found += member.list_vars()
            case True:
                found += _variables(instruction, member)
    return found


@cache
def _role(kind: type) -> Any:
    """Numba asks this of each field of each instruction in each pass, and abstract classes answer slowly."""
    return next(
        (role for role in (ir.Var, ir.Inst) if issubclass(kind, role)), issubclass(kind, list | tuple | dict)
    )


@cache
def _option_defaults(kind: Any) -> dict[str, Any]:
    return {name: option.default for name, option in kind.options.items()}


STAND_INS = (
    (BaseFunction, "get_call_type", _remembered_call_type),
    (Typing, "resolve_value_type", _remembered_value_type),
    (lowering.Lower, "lower_binop", _plain_binop),
    (NRTContext, "get_meminfos", _array_meminfos),
    (postproc.PostProcessor, "run", _post_process),
    (ir.Inst, "_rec_list_vars", _variables),
    (base, "_has_loc", cache(base._has_loc)),
    (base.BaseContext, "get_abi_sizeof", cache(base.BaseContext.get_abi_sizeof)),
    (targetconfig.TargetConfig, "values", lambda flags: _option_defaults(flags.__class__) | flags._values),
)
