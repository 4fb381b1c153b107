"""Numba as a front end: from a kernel's Python to LLVM's language, not yet optimised."""

import inspect
from functools import cache
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numba.extending
import numpy as np
from numba.core import cgutils

from cvcf._numeric.compiler.arrays import allocator
from cvcf._numeric.compiler.kernels import Inlined, Intrinsic, Kernel, Members, Source, fields
from cvcf._numeric.compiler.shortcuts import shortcuts

_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "forceinline": True,  # Kernels too, or Numba would compile its built-in functions once for each setting.
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_NUMPY = ModuleType("numpy")
vars(_NUMPY).update(
    empty=allocator(zeroed=False), zeros=allocator(zeroed=True), __getattr__=np.__getattribute__
)


def translate(kernel: Kernel) -> Any:
    """Numba's ``CompileResult``."""
    dispatcher: Any = numba.njit(**_OPTIONS)(_rebound(kernel.source))
    with shortcuts():
        dispatcher.compile(_parsed(kernel.signature, kernel.records))
    (result,) = dispatcher.overloads.values()
    return result


def _parsed(text: str, records: dict[str, type]) -> Any:
    kinds = {
        name: numba.types.BaseTuple.from_types([_parsed(*field) for field in fields(record)], record)
        for name, record in records.items()
    }
    return eval(text, vars(numba.types) | kinds)


def _rebound(source: Source) -> FunctionType:
    """A copy of the function that sees Numba's objects in the place of ours."""
    function = source.function
    namespace = {name: _for_numba(value) for name, value in source.references.items()}
    cells = tuple(CellType(_for_numba(value)) for value in source.enclosed)
    namespace["__name__"] = function.__module__
    return FunctionType(function.__code__, namespace, None, function.__defaults__, cells)


def _for_numba(value: Any) -> Any:
    if value is np:
        return _NUMPY
    if isinstance(value, Members):
        module = ModuleType("members")
        vars(module).update({name: _for_numba(member) for name, member in value.items()})
        return module
    return _callable(value) if isinstance(value, Kernel | Inlined | Intrinsic) else value


@cache
def _callable(callee: Kernel | Source) -> Any:
    if isinstance(callee, Kernel):
        return numba.extending.intrinsic(_external(callee))
    if isinstance(callee, Intrinsic):
        return numba.extending.intrinsic(callee.function)
    return numba.njit(**_OPTIONS)(_rebound(callee))


def _external(kernel: Kernel) -> Any:
    """A call by name, so that a kernel is compiled once, and in any order."""
    signature = _parsed(kernel.signature, kernel.records)
    parameters = inspect.signature(kernel.source.function)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, (signature.return_type, signature.args)
        callee = cgutils.get_or_insert_function(
            builder.module, convention.get_function_type(*kinds), kernel.symbol
        )
        status, result = convention.call_function(builder, callee, *kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    def typed(context: Any, *arguments: Any, **named: Any) -> Any:
        bound = parameters.bind(*arguments, **named).arguments
        wanted = dict(zip(parameters.parameters, signature.args, strict=True))
        if all(context.can_convert(kind, wanted[name]) is not None for name, kind in bound.items()):
            return signature, emit
        return None

    first = inspect.Parameter("_context", inspect.Parameter.POSITIONAL_ONLY)
    typed.__name__ = typed.__qualname__ = kernel.source.function.__name__
    vars(typed)["__signature__"] = parameters.replace(parameters=[first, *parameters.parameters.values()])
    return typed
