"""The processor, and the loading of machine code for it."""

import builtins
import ctypes
import importlib.machinery
import importlib.util
import os
import pickle
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from cvcf._numeric.compiler.kernels import Kernel

_FAST_CALL_WITH_KEYWORDS = 0x82  # METH_FASTCALL | METH_KEYWORDS
_LEVEL_3 = "+avx,+avx2,+bmi,+bmi2,+cx16,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sahf,+sse4.2,+xsave"
_new_function = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


class Processor(NamedTuple):
    """As LLVM names it."""

    name: str
    features: str

    def target_machine(self) -> llvm.TargetMachine:
        """With the options of Numba's own just-in-time compiler."""
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
        return target.create_target_machine(self.name, self.features, 3, relocation, "jitdefault", jit=True)


class _Method(ctypes.Structure):  # PyMethodDef
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


@cache
def host() -> Processor:
    """This processor or, under CVCF_MAX_ISA=avx2, no more of it than AVX2."""
    try:
        own = Processor(llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot tell on this system, and a name alone promises nothing.
        return Processor("generic", "")
    if (limit := os.environ.get("CVCF_MAX_ISA", "").lower()) not in ("", "avx2"):
        raise ValueError(f"CVCF_MAX_ISA must be avx2 or empty, got {limit!r}")
    # Not named like the portable code, or a later start without the limit would make do with it.
    return Processor("x86-64-v3", f"{_LEVEL_3},-avx512f") if limit and _has_level_3(own) else own


def _has_level_3(processor: Processor) -> bool:
    return set(_LEVEL_3.split(",")) <= set(processor.features.split(","))


def portable() -> Processor:
    """What nearly all processors like this one can run: AVX2 on x86, else the architecture's base."""
    return Processor("x86-64-v3", _LEVEL_3) if _has_level_3(host()) else Processor("generic", "")


@cache
def numba_part(name: str) -> ModuleType:
    """A self-contained module of Numba's, without the package, whose import takes as long as all else."""
    package = importlib.util.find_spec("numba")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'numba'", name="numba")
    if (full := f"numba.{name}") in sys.modules:
        return sys.modules[full]
    folder = Path(package.origin).parent.joinpath(*name.split(".")[:-1])
    spec = importlib.machinery.PathFinder.find_spec(full, [str(folder)])
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(f"No module named {full!r}", name=full)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules.pop(full, None)  # A later import of Numba must make it an attribute of its parent.
    return module


@cache
def runtime() -> dict[str, int]:
    """The addresses of Numba's memory management and C helpers, by the names that Numba gives them."""
    helpers = numba_part("_helperlib").c_helpers
    symbols = {f"numba_{name}": address for name, address in helpers.items()}
    for name, address in numba_part("core.runtime._nrt_python").c_helpers.items():
        symbols[name if name.startswith("_") else f"NRT_{name}"] = address
    for name, kind in vars(builtins).items():
        if isinstance(kind, type) and issubclass(kind, BaseException):
            symbols[f"PyExc_{name}"] = id(kind)
    return symbols | {"_Py_NoneStruct": id(None)}


@cache
def _engine() -> llvm.ExecutionEngine:
    for name, address in runtime().items():
        llvm.add_symbol(name, address)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().target_machine())


_loaded: dict[str, tuple[_Method, int, tuple[Any, ...]]] = {}


def link(kernel: Kernel, build: bytes) -> None:
    """Make the kernel callable, by Python and by kernels that are linked later."""
    if kernel.key not in _loaded:  # Else its module is being reloaded.
        code, named = pickle.loads(build)
        constants = tuple(np.dtype(value) if isinstance(value, str) else value for value in named)
        _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
        _engine().finalize_object()
        entry, body = (_engine().get_function_address(f"{part}.{kernel.key}") for part in ("entry", "body"))
        _loaded[kernel.key] = _Method(kernel.name.encode(), entry, _FAST_CALL_WITH_KEYWORDS), body, constants
    method, body, constants = _loaded[kernel.key]
    llvm.add_symbol(kernel.symbol, body)
    kernel.become(_new_function(ctypes.addressof(method), (kernel.mismatched, *constants), None))
    kernel.linked = True
