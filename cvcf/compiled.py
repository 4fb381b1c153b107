"""Numba compilation of the hot loops: eager, cached on disk, and quick to load."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


class _QuickCache(FunctionCache):
    """Loads machine code without first importing Numba's whole compiler, which takes 0.4 s."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba watches only a function's own file, but what it calls from others is compiled into it."""
        return super()._index_key(signature, codegen), *sorted(map(_digest, _files(self._py_func)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # A full disk only costs the next process a compilation.
            super().save_overload(signature, result)


@cache
def _files(function: Any) -> frozenset[str]:
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    called = (_files(value.py_func) for value in named if hasattr(value, "py_func"))
    return frozenset([function.__code__.co_filename]).union(*called)


@cache
def _digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


def compiled(signature: str, *, brief: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Compile for one signature now, so that no later call can stall on the compiler.

    It releases Python's lock unless it is ``brief``: so quick that getting the lock back would cost more.
    A compiled function that another calls must be imported by its own name, for the cache to see it.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(nogil=not brief, fastmath=_FAST_MATH, error_model="numpy")(function)
        with suppress(RuntimeError):  # No writable cache folder: compile in every process.
            dispatcher._cache = _QuickCache(function)
        dispatcher.compile(signature)
        dispatcher.disable_compile()
        return dispatcher

    return decorate


def inlined(function: Callable[..., Any]) -> Any:
    """A helper of the compiled loops.

    Left as a call, it is optimised differently when fresh and when cached, and so rounds differently.
    """
    return numba.njit(forceinline=True, fastmath=_FAST_MATH, error_model="numpy")(function)
