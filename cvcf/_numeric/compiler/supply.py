"""Gets each kernel its machine code: from the disk or, with all else that is missing, from the compiler."""

import importlib
import re
import sys
import threading
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from cvcf._numeric.compiler import machine
from cvcf._numeric.compiler.kernels import Kernel
from cvcf._numeric.compiler.store import Store
lazy from cvcf._numeric.compiler.generation import generate
lazy from cvcf._numeric.compiler.workers import build_all

_lock = threading.RLock()
_deferred: list[Kernel] | None = None
_fresh: dict[str, bytes | None] = {}


def provide(kernel: Kernel) -> None:
    if _deferred is None:
        _load(kernel)
    else:
        kernel.become(partial(_load_and_call, kernel))  # A module may call it while it is imported.
        _deferred.append(kernel)


def survey(package: str) -> list[Kernel]:
    """All of a package's kernels, not loaded. For a worker: no kernel may have been imported before."""
    global _deferred
    _deferred = []
    home = Path(importlib.import_module(package).__path__[0])
    for file in sorted(home.rglob("*.py")):
        if re.search(rb"^\s*@compiled\(", file.read_bytes(), re.MULTILINE):
            parts = file.relative_to(home).with_suffix("").parts
            with suppress(Exception):  # Whoever imports it in earnest will see why.
                importlib.import_module(".".join([package, *parts]).removesuffix(".__init__"))
    return [kernel for kernel in _deferred if kernel.package == package]


def _load_and_call(kernel: Kernel, *arguments: Any, **named: Any) -> Any:
    _load(kernel)
    return kernel(*arguments, **named)


def _load(kernel: Kernel) -> None:
    if _deferred is not None:
        for callee in kernel.callees():
            if not callee.linked:
                _load(callee)
    with _lock:
        machine.link(kernel, _stored(kernel) or _compiled(kernel))


@cache
def _stores(package: str) -> tuple[Store, Store]:
    return Store(package, machine.host()), Store(package, machine.portable())


def _stored(kernel: Kernel) -> bytes | None:
    own, portable = _stores(kernel.package)
    return (
        _fresh.get(kernel.key) or own.read(kernel.key) or portable.read_from(portable.installed, kernel.key)
    )


def _compiled(kernel: Kernel) -> bytes:
    store = _stores(kernel.package)[0]
    if _deferred is None:
        _announce(bool(store.writable()))
        with store.turn():
            if not _stored(kernel):
                _compile_all(kernel.package)
    if not (build := _stored(kernel)):  # No worker could. If the kernel is at fault, this says how.
        store.write(kernel.key, build := generate(kernel, machine.host()))
    return build


@cache
def _compile_all(package: str) -> None:
    _fresh.update(build_all(package, machine.host()))


@cache
def _announce(kept: bool) -> None:
    when = "This happens once." if kept else "Set CVCF_CACHE to a writable folder, and this happens once."
    if sys.stderr:
        print(
            f"cvcf: compiling for this processor, which takes some seconds. {when}",
            file=sys.stderr,
            flush=True,
        )
