"""Compilation on several cores, in processes of its own, which keep Numba out of the user's.

``multiprocessing`` would run the user's main script again, or fork their threads.
"""

import gc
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


def compile_missing(package: str, processor: machine.Processor | None = None) -> dict[str, bytes | None]:
    """Compile and store what the package's own folder lacks. By key, with None for a kernel that failed."""
    processor = processor or machine.host()
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    if getattr(sys, "frozen", False) or not is_python or not Store(package, processor).installed:
        return {}
    builds: dict[str, Any] = {}
    count = min(os.process_cpu_count() or 1, _MOST)
    with ThreadPoolExecutor(count) as threads:
        for _ in range(count):
            threads.submit(_direct, (sys.path, package, processor), builds)
    return builds


def _direct(job: tuple[Any, ...], builds: dict[str, Any]) -> None:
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
        _send(worker.stdin, ([str(place) for place in job[0]], *job[1:]))
        while True:
            key, claim = pickle.load(worker.stdout), object()
            granted = builds.setdefault(key, claim) is claim
            if granted:
                builds[key] = None
            _send(worker.stdin, granted)
            if granted:
                builds[key] = pickle.load(worker.stdout)


def serve(package: str, processor: machine.Processor) -> None:
    gc.disable()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    store = Store(package, processor)
    missing = [kernel for kernel in survey(package) if not store.read_installed(kernel)]
    for kernel in sorted(missing, key=lambda kernel: -kernel.source.size):  # So that all end together.
        _send(replies, kernel.key)
        if pickle.load(sys.stdin.buffer):
            build = None
            with suppress(Exception):  # Whoever needs the kernel compiles it again, and sees why.
                build = store.read(kernel) or generate(kernel, processor)
                store.write(kernel, build)
            _send(replies, build)
    store.prune()
    os._exit(0)  # Freeing the compiler's objects one by one takes a second.


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
