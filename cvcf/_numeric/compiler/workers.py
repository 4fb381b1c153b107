"""Compilation on several cores, in processes of its own, which keep Numba out of the user's.

``multiprocessing`` would run the user's main script again, or fork their threads.
"""

import gc
import importlib
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from cvcf._numeric.compiler import machine
from cvcf._numeric.compiler.store import Store
from cvcf._numeric.compiler.supply import survey
lazy from cvcf._numeric.compiler.generation import generate

_MOST = 4  # Each imports Numba and compiles its built-in functions anew, so more gain little.
_START = (
    "import pickle, sys; sys.path[:], *job = pickle.load(sys.stdin.buffer);"
    "from cvcf._numeric.compiler.workers import serve; serve(*job)"
)


def warm_up(package: str, *, portable: bool = False) -> list[Path]:
    """The files of all the package's kernels, inside the package if that is writable."""
    importlib.import_module(package)
    processor = machine.portable() if portable else machine.host()
    store = Store(package, processor)
    with store.turn():
        builds = build_all(package, processor)
    if not builds:
        raise ChildProcessError(f"Could not run the compiler with {sys.executable}.")
    if failed := [key.rpartition("-")[0] for key, build in builds.items() if not build]:
        raise ChildProcessError(f"Could not compile {', '.join(failed)}. Import the module to see why.")
    for folder in filter(None, [store.installed, None if portable else store.personal]):
        if all(store.read_from(folder, key) for key in builds):
            return [folder / f"{key}.kernel" for key in builds]
    remedy = "Run this as the owner of the install" + ("." if portable else ", or set CVCF_CACHE.")
    raise OSError(f"Could not write to {store.installed}. {remedy}")


def build_all(package: str, processor: machine.Processor) -> dict[str, bytes | None]:
    """Each kernel's build by its key, compiled if no folder has it, and stored. None if it failed."""
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    if getattr(sys, "frozen", False) or not is_python or not Store(package, processor).installed:
        return {}
    job = [str(place) for place in sys.path], package, tuple(processor)
    builds: dict[str, bytes | None] = {}
    claims: dict[str, object] = {}
    count = min(os.process_cpu_count() or 1, _MOST)
    with ThreadPoolExecutor(count) as threads:
        list(threads.map(lambda _: _direct(job, claims, builds), range(count)))
    return builds


def _direct(job: tuple[Any, ...], claims: dict[str, object], builds: dict[str, bytes | None]) -> None:
    """Start a worker, and grant it each kernel that it asks for and that no other has."""
    command = [sys.executable, "-P", *["-O"] * sys.flags.optimize, "-c", _START]
    settings = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    with (
        suppress(OSError, EOFError, pickle.UnpicklingError),
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=settings | {"OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as worker,
    ):
        assert worker.stdin and worker.stdout
        _send(worker.stdin, job)
        while True:
            key = pickle.load(worker.stdout)
            _send(worker.stdin, granted := claims.setdefault(key, worker) is worker)
            if granted:
                builds[key] = None  # Should the worker die.
                builds[key] = pickle.load(worker.stdout)


def serve(package: str, processor: tuple[str, str]) -> None:
    gc.disable()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    kernels = {kernel.key: kernel for kernel in survey(package)}
    target = machine.Processor(*processor)
    store = Store(package, target)
    for key in sorted(kernels, key=lambda key: -kernels[key].source.size):  # So that all end together.
        _send(replies, key)
        if pickle.load(sys.stdin.buffer):
            if not (build := store.read_from(store.installed, key)):
                with suppress(Exception):  # Whoever needs the kernel compiles it again, and sees why.
                    store.write(key, build := store.read(key) or generate(kernels[key], target))
            _send(replies, build)
    store.prune(kernels)
    os._exit(0)  # Freeing the compiler's objects one by one takes a second.


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
