"""Stand-ins for the parts of Numba that cost most time and that kernels do not need."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

from numba import types
from numba.core import base, codegen, cpu, targetconfig
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic, register_jitable
from numba.np import arrayobj

_compile_internal, _compatible_view = base.BaseContext.compile_internal, arrayobj._compatible_view


@contextmanager
def shortcuts() -> Iterator[None]:
    """Under Numba's lock, so that a program's own use of Numba sees no change."""
    with global_compiler_lock, ExitStack() as changes:
        cpu_target.target_context.refresh()
        for owner, name, replacement in (
            (codegen.JITCPUCodegen, "_library_class", _Draft),
            (codegen.JITCPUCodegen, "set_env", _nothing),
            (cpu.CPUContext, "create_cfunc_wrapper", _nothing),
            (base.BaseContext, "compile_internal", _with_plain_complex_product),
            (arrayobj, "raise_with_shape_context", _raise_for_shapes),
            (arrayobj, "_compatible_view", _check_view),
            # This one only makes the compiler itself quicker.
            (targetconfig.TargetConfig, "values", _option_values),
        ):
            changes.enter_context(patch.object(owner, name, replacement))
        yield


class _Draft(codegen.JITCodeLibrary):
    """Numba optimises each function and makes machine code of it, and does both again in every caller."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _nothing(*_: Any) -> None:
    pass


def _with_plain_complex_product(
    context: Any, builder: Any, function: Any, signature: Any, values: Any, *rest: Any, **named: Any
) -> Any:
    """Python's product recovers infinities from NaN, in many branches that keep a loop from vectorising."""
    if function.__name__ == "complex_mul":
        function = _complex_product
    return _compile_internal(context, builder, function, signature, values, *rest, **named)


def _complex_product(a: complex, b: complex) -> complex:
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


@register_jitable
def _raise_for_shapes(source: Any, target: Any) -> None:
    """To put the shapes into the message, Numba would compile its strings."""
    raise ValueError("cannot assign an array to a slice of another shape")


@intrinsic
def _check_view(context: Any, array: Any, dtype: Any) -> Any:
    """The view itself checks all that can be wrong with a contiguous array."""
    if array.layout == "C" and array.ndim:
        return types.none(array, dtype), lambda target, *_: target.get_dummy_value()
    check = context.resolve_value_type(_compatible_view)
    signature = check.get_call_type(context, (array, dtype), {})
    return signature, lambda target, builder, _, values: target.get_function(check, signature)(
        builder, values
    )


@cache
def _option_defaults(kind: Any) -> dict[str, Any]:
    return {name: option.default for name, option in kind.options.items()}


def _option_values(flags: Any) -> dict[str, Any]:
    return _option_defaults(flags.__class__) | flags._values
