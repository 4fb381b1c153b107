"""Stand-ins for the parts of Numba that cost most time and that kernels do not need."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from numba import types
from numba.core import base, codegen, cpu
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic, register_jitable
from numba.np import arrayobj

from cvcf._numeric.compiler import arrays, haste, vectors  # noqa: F401  The last adds operators.

_CACHE_LINE = 64
_compile_internal, _compatible_view = base.BaseContext.compile_internal, arrayobj._compatible_view


@contextmanager
def shortcuts() -> Iterator[None]:
    """Under Numba's lock, so that a program's own use of Numba sees no change."""
    with global_compiler_lock, ExitStack() as changes:
        cpu_target.target_context.refresh()
        cpu_target.typing_context.refresh()
        for owner, name, replacement in (
            (codegen.JITCPUCodegen, "_library_class", _Draft),
            (codegen.JITCPUCodegen, "set_env", _nothing),
            (cpu.CPUContext, "create_cfunc_wrapper", _nothing),
            (base.BaseContext, "compile_internal", _with_plain_complex_product),
            (base.BaseContext, "get_preferred_array_alignment", lambda *_: _CACHE_LINE),
            (arrayobj, "raise_with_shape_context", _raise_for_shapes),
            (arrayobj, "_compatible_view", _check_view),
            (base.BaseContext, "get_function", arrays.get_function),
            *haste.STAND_INS,
        ):
            changes.enter_context(patch.object(owner, name, replacement))
        yield


class _Draft(codegen.JITCodeLibrary):
    """Numba links, optimises and emits each function, and does all that again in every caller."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


def linked(library: Any) -> Any:
    """A function's LLVM module, with all that it calls."""
    module, libraries = library._final_module, [library]
    for caller in libraries:  # The list grows.
        libraries += [
            callee for callee in dict.fromkeys(caller._linking_libraries) if callee not in libraries
        ]
    # Those that Numba finished give only the functions that are wanted by then, so they come last.
    for callee in sorted(libraries[1:], key=lambda callee: not isinstance(callee, _Draft)):
        part = callee._final_module if isinstance(callee, _Draft) else callee._get_module_for_linking()
        module.link_in(part, preserve=True)
    return module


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
