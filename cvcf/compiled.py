"""Numba compilation of the hot loops: eager, cached on disk, and quick to load."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


class _QuickCache(FunctionCache):
    """Loads machine code without first importing Numba's whole compiler, which takes 0.4 s."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # A full disk only costs the next process a compilation.
            super().save_overload(signature, result)


def compiled(signature: str) -> Callable[[Callable[..., Any]], Any]:
    """Compile for one signature now, so that no later call can stall on the compiler."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
        with suppress(RuntimeError):  # No writable cache folder: compile in every process.
            dispatcher._cache = _QuickCache(function)
        dispatcher.compile(signature)
        dispatcher.disable_compile()
        return dispatcher

    return decorate


def inlined(function: Callable[..., Any]) -> Any:
    """A helper of the compiled loops in the same file (the cache does not see changes to other files).

    Left as a call, it is optimised differently when fresh and when cached, and so rounds differently.
    """
    return numba.njit(forceinline=True, fastmath=_FAST_MATH, error_model="numpy")(function)
