"""Everything that decides what a Python object does: its state, and the user's code and data behind it.

Pickle names classes, functions and modules. Here the user's own are opened up instead, and followed through
their attributes, defaults, closures and globals. A library's are known by the file that they came from.
"""

import dis
import io
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[2]),
)
_REACHES_OUTSIDE = re.compile(
    r"open|eval$|exec|input|globals|__import__|import_module|modules|environ|getenv|argv|__init__|connect|"
    r"Popen|subprocess|system|VideoCapture|FileStorage|fromfile|genfromtxt|memmap|glob|listdir|iterdir|stat$|"
    r"exists|is_?file|(im)?read(?!y)|.*(_read|[lL]oad|pretrained)"
)
_BOOKKEEPING = re.compile(r"__(dict|weakref|slotnames|dataclass_\w+|annotat\w+|orig_bases)__|_abc_impl")


class Identity(NamedTuple):
    """Two trackers with the same bytes, and with those files unchanged, do the same."""

    content: bytes
    files: list[Path]


def identity(tracker: Any, settings: Any) -> Identity | None:
    """None if that is not certain: some state cannot be read, or the code may read files or the environment.

    The tracker's `__init__` may read anything, since what it keeps is part of the state.
    """
    buffer = io.BytesIO()
    pickler = _Pickler(buffer, type(tracker).__mro__)
    try:
        pickler.dump((tracker, settings))
        for definition in pickler.definitions:  # The list grows as they are opened.
            pickler.dump(pickler.content(definition))
    except Exception:  # An object's own pickling may raise anything.
        return None
    return Identity(buffer.getvalue(), sorted(pickler.files))


class _Pickler(pickle.Pickler):
    def __init__(self, buffer: io.BytesIO, constructed: tuple[type, ...]) -> None:
        super().__init__(buffer)
        self.definitions: list[Any] = []
        self.files: set[Path] = set()
        self._constructed = constructed
        self._numbers: dict[int, int] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str | Path):
            self._note(value)
        elif isinstance(value, set | frozenset) and all(isinstance(item, str) for item in value):
            return sorted(value)  # Their order changes from process to process.
        elif isinstance(value, property):
            return [value.fget, value.fset]
        elif isinstance(value, type | ModuleType | FunctionType | CodeType) or _is_wrapper(value):
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self.definitions)
                self.definitions.append(value)
            return self._numbers[id(value)]
        return None

    def content(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            imports = any(step.opname == "IMPORT_NAME" for step in dis.get_instructions(value))
            if imports or any(map(_REACHES_OUTSIDE.match, self._names(value))):
                raise pickle.PicklingError("it may depend on something outside")
            return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
        if isinstance(value, FunctionType) and not _is_library(value.__code__.co_filename):
            self._note(value.__code__.co_filename)
            scope = value.__globals__
            used = {name: scope[name] for name in _all_names(value.__code__) if name in scope}
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used, vars(value)
        if not isinstance(value, type | ModuleType):
            name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
            return name, getattr(value, "__wrapped__", None)
        module = value if isinstance(value, ModuleType) else sys.modules[value.__module__]
        file = getattr(module, "__file__", None)
        self._note(file or "")
        if _is_library(file) if file else module.__name__.partition(".")[0] in sys.stdlib_module_names:
            return module.__name__, value.__name__
        if isinstance(value, ModuleType):
            return {key: own for key, own in vars(value).items() if not key.startswith("__")}
        skipped = {"__init__"} if value in self._constructed else set()
        own = vars(value).items()
        return value.__bases__, {k: v for k, v in own if k not in skipped and not _BOOKKEEPING.fullmatch(k)}

    def _names(self, code: CodeType) -> list[str]:
        """A constructor that calls its parent's does not run the tracker's own again."""
        return [name for name in code.co_names if name != "__init__" or code.co_name != "__init__"]

    def _note(self, name: str | Path) -> None:
        with suppress(OSError, ValueError):  # Most strings are no paths.
            if Path(name).is_file():
                self.files.add(Path(name).absolute())


def _is_wrapper(value: Any) -> bool:
    """Such as a static method, or a cached or compiled function, which pickle would only name."""
    is_function = callable(value) and "__wrapped__" in getattr(value, "__dict__", ())
    return is_function or isinstance(value, staticmethod | classmethod)


def _is_library(file: str) -> bool:
    return file.startswith("<frozen") or any(map(Path(file).is_relative_to, _LIBRARIES))


def _all_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_names(constant)
