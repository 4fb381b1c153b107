"""Kernels and their helpers, and the fingerprint of all that goes into a kernel's machine code."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial, update_wrapper
from opcode import opmap
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any, Self, get_type_hints
lazy import inspect

import numpy as np

_LOAD_GLOBAL, _EXTENDED_ARG = opmap["LOAD_GLOBAL"], opmap["EXTENDED_ARG"]
_LITERALS = (int, float, complex, str, bytes, range, slice, np.generic, np.dtype, type(None))


class Source:
    """A function, and what it takes from outside itself."""

    def __init__(self, function: Any) -> None:
        self.function = function

    @cached_property
    def references(self) -> dict[str, Any]:
        """Its globals. A module of the same package is narrowed to the names that the function uses."""
        function, found = self.function, {}
        for name in _global_names(function.__code__):
            if name in function.__globals__:
                found[name] = self._resolved(function.__globals__[name])
        return found

    def _resolved(self, value: Any) -> Any:
        value = value.resolve() if isinstance(value, LazyImportType) else value
        if isinstance(value, ModuleType) and _root(value.__name__) == _root(self.function.__module__):
            names = (name for code in _codes(self.function.__code__) for name in code.co_names)
            return Members({name: getattr(value, name) for name in names if name in vars(value)})
        return value

    @cached_property
    def enclosed(self) -> tuple[Any, ...]:
        return tuple(cell.cell_contents for cell in self.function.__closure__ or ())

    @property
    def size(self) -> int:
        """A rough measure of the compiler's work."""
        helpers = (value for value in self.references.values() if isinstance(value, Inlined))
        return len(self.function.__code__.co_code) + sum(helper.size for helper in helpers)

    @cached_property
    def digest(self) -> str:
        function = self.function
        parts = function.__code__, function.__defaults__, self.enclosed, tuple(self.references.items())
        return _digest(type(self).__name__, _described(parts))


class Members(dict[str, Any]):
    """Some of a module's names."""


class Inlined(Source):
    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)


class Intrinsic(Source):
    """Its function runs in the compiler, as plain Python."""

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, FunctionType) and _root(value.__module__) == _root(self.function.__module__):
            # The compiler's own are imported lazily, so they would count only after a compilation.
            is_compilers = value.__module__.startswith(f"{__package__}.")
            return None if value is self.function or is_compilers else Intrinsic(value)
        return value if isinstance(value, (*_LITERALS, tuple)) else None  # Numba must stay unimported.


class Kernel(partial[Any]):
    """A compiled function. It is a ``partial`` because Python calls those at C speed."""

    def __new__(cls, function: Callable[..., Any], signature: str, brief: bool) -> Self:
        return super().__new__(cls, function)

    def __init__(self, function: Callable[..., Any], signature: str, brief: bool) -> None:
        update_wrapper(self, function)
        self.source, self.signature, self.brief, self.linked = Source(function), signature, brief, False
        self.name = f"{function.__module__}.{function.__name__}"
        self.package = _root(function.__module__)
        self.records = records(signature, self.source.function.__globals__)
        # A caller is compiled against this alone, so it outlasts changes to the body.
        self.symbol = f"{self.name}.{_digest(signature, _described(tuple(self.records.values())))}"
        self.key = f"{self.name}-{_digest(self.symbol, str(brief), self.source.digest)}"

    def become(self, implementation: Callable[..., Any]) -> None:
        self.__setstate__((implementation, (), {}, self.__dict__))  # type: ignore[attr-defined]

    def callees(self) -> set[Kernel]:
        return set(_kernels_in(self.source))

    def mismatched(self, *arguments: Any, **named: Any) -> Any:
        """Takes the calls that the machine code declines: it wants every argument, by position."""
        bound = inspect.signature(self.source.function).bind(*arguments, **named)
        bound.apply_defaults()
        if len(bound.args) > len(arguments):
            return self(*bound.args)
        raise TypeError(f"{self.name} is compiled for {self.signature}, and got {_kind(arguments)}")

    def __reduce__(self) -> str:
        return str(self.source.function.__qualname__)


def records(signature: str, namespace: dict[str, Any]) -> dict[str, type]:
    """The NamedTuples that a signature names."""
    found = {name: namespace.get(name) for name in re.findall(r"\b[A-Z_]\w*", signature)}
    found = {
        name: kind.resolve() if isinstance(kind, LazyImportType) else kind for name, kind in found.items()
    }
    return {name: kind for name, kind in found.items() if isinstance(kind, type) and issubclass(kind, tuple)}


def fields(record: type) -> list[tuple[str, dict[str, type]]]:
    """Each field's Numba type, and the NamedTuples that it names in turn."""
    hints = get_type_hints(record, include_extras=True).values()
    texts = [getattr(hint, "__metadata__", [""])[0] for hint in hints]
    return [(text, records(text, vars(sys.modules[record.__module__]))) for text in texts]


def _root(module: str) -> str:
    return module.partition(".")[0]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:20]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _global_names(outer: CodeType) -> Iterator[str]:
    """``dis`` would add a tenth of a second to every start."""
    for code in _codes(outer):
        operations, operands, at = code.co_code[::2], code.co_code[1::2], 0
        while (at := operations.find(_LOAD_GLOBAL, at + 1)) > 0:
            high = operands[at - 1] if operations[at - 1] == _EXTENDED_ARG else 0
            yield code.co_names[(high << 8 | operands[at]) >> 1]


def _described(value: Any) -> str:
    """The same in every process, and wherever the file lies. It needs no source text."""
    match value:
        case Kernel():
            function = value.source.function
            return value.symbol + _described((_parameters(function.__code__), function.__defaults__))
        case Source():
            return value.digest
        case CodeType():
            body = value.co_code, value.co_exceptiontable, value.co_consts, value.co_names
            return _described((_parameters(value), *body))
        case Members():
            return _described(tuple(value.items()))
        case tuple():
            return f"({','.join(map(_described, (*getattr(value, '_fields', ()), *value)))})"
        case frozenset():
            return str(sorted(map(_described, value)))
        case np.ndarray():
            return f"{value.dtype}{value.shape}{value.strides}{hashlib.sha256(value.tobytes()).hexdigest()}"
        case type() if issubclass(value, tuple) and hasattr(value, "_fields"):
            kinds = tuple((text, *named.values()) for text, named in fields(value))
            return f"{value.__module__}.{value.__name__}{value._fields}{_described(kinds)}"
    if isinstance(value, _LITERALS) or not hasattr(value, "__name__"):
        return repr(value)
    return f"{getattr(value, '__module__', '')}.{value.__name__}"


def _parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount]


def _kernels_in(value: Any) -> Iterator[Kernel]:
    match value:
        case Kernel():
            yield value
        case Source():
            yield from _kernels_in((*value.references.values(), *value.enclosed))
        case Members() | tuple():
            for member in value.values() if isinstance(value, Members) else value:
                yield from _kernels_in(member)


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        remarks = {" strided": not value.flags.c_contiguous, " read-only": not value.flags.writeable}
        return f"{value.dtype}{list(value.shape)}" + "".join(text for text in remarks if remarks[text])
    if isinstance(value, tuple):
        return f"({', '.join(map(_kind, value))})"
    return type(value).__name__
