"""Numba compilation of the hot loops: eager, cached on disk, and quick to load."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numba
import numba.extending
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


class _QuickCache(FunctionCache):
    """Loads machine code without first importing Numba's whole compiler, which takes 0.4 s."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba watches only a function's own file, but what it takes from others is compiled into it."""
        return super()._index_key(signature, codegen), *sorted(_ingredients(self._py_func))

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # A full disk only costs the next process a compilation.
            super().save_overload(signature, result)


@cache
def _ingredients(function: Any) -> frozenset[str]:
    """The source files and constants of a function, and of those that it calls."""
    named = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    own = [f"{name}={value}" for name, value in named.items() if isinstance(value, int | float | tuple)]
    called = (_ingredients(value.py_func) for value in named.values() if hasattr(value, "py_func"))
    return frozenset([_digest(function.__code__.co_filename), *own]).union(*called)


@cache
def _digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def _parsed(text: str, namespace: dict[str, Any]) -> Any:
    records = {
        name: _record_type(namespace[name])
        for name in re.findall(r"\w+", text)
        if hasattr(namespace.get(name), "_fields")
    }
    return eval(text, vars(numba.types) | records)


@cache
def _record_type(record: type) -> Any:
    hints = get_type_hints(record, include_extras=True).values()
    fields = [_parsed(hint.__metadata__[0], {}) for hint in hints]
    return numba.types.BaseTuple.from_types(fields, record)


def compiled(signature: str, *, brief: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Compile for one signature now, so that no later call can stall on the compiler.

    It releases Python's lock unless it is ``brief``: so quick that getting the lock back would cost more.
    A compiled function that another calls must be imported by its own name, for the cache to see it.
    The signature may name a NamedTuple of the module whose fields are ``Annotated`` with their Numba types.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(nogil=not brief, fastmath=_FAST_MATH, error_model="numpy")(function)
        with suppress(RuntimeError):  # No writable cache folder: compile in every process.
            dispatcher._cache = _QuickCache(function)
        dispatcher.compile(_parsed(signature, function.__globals__))
        dispatcher.disable_compile()
        return dispatcher

    return decorate


def inlined(function: Callable[..., Any]) -> Any:
    """A helper of the compiled loops.

    Left as a call, it is optimised differently when fresh and when cached, and so rounds differently.
    """
    return numba.njit(forceinline=True, fastmath=_FAST_MATH, error_model="numpy")(function)


def intrinsic(function: Callable[..., Any]) -> Any:
    """A helper that emits LLVM instructions for which Numba has no words."""
    return numba.extending.intrinsic(function)
