"""Decorators for the hot loops, which are written in Numba's subset of Python.

Their machine code is kept on disk, and a process that finds it there never imports Numba. So a module that
defines an ``intrinsic`` imports Numba and ``llvmlite.ir`` lazily.
"""

from collections.abc import Callable
from typing import Any

from cvcf._numeric.compiler.kernels import Inlined, Intrinsic, Kernel
from cvcf._numeric.compiler.supply import provide


def compiled(signature: str, *, brief: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """A kernel, loaded or compiled now for one signature, so that no later call can stall on the compiler.

    The signature is Numba's, of arrays, scalars and tuples. It may name a NamedTuple of the module whose
    fields are ``Annotated`` with their Numba types. What the kernel uses must be defined above it.
    It releases Python's lock unless it is ``brief``: so quick that getting the lock back would cost more.
    """

    def decorate(function: Callable[..., Any]) -> Kernel:
        kernel = Kernel(function, signature, brief)
        provide(kernel)
        return kernel

    return decorate


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that is compiled into each kernel that uses it. One kernel's call of another stays a call."""
    return Inlined(function)


def intrinsic(function: Callable[..., Any]) -> Any:
    """A helper that emits LLVM instructions for which Numba has no words."""
    return Intrinsic(function)
