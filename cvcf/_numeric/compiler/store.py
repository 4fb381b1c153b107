"""Machine code on disk: one file a kernel, in one folder for each processor and set of versions."""

import hashlib
import os
import sys
import time
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
lazy import filelock
lazy import platformdirs

import cvcf
from cvcf._numeric.compiler import machine

FOLDER = "_compiled"
_GENERATORS = (
    "translation.py",
    "shortcuts.py",
    "haste.py",
    "arrays.py",
    "vectors.py",
    "entry.py",
    "generation.py",
    "machine.py",
)
_UNUSED_SECONDS = 30 * 24 * 3600
_PATIENCE_SECONDS = 120


@cache
def _edition(processor: machine.Processor) -> str:
    """Names all that a kernel's machine code depends on, other than the kernel."""
    numba = machine.numba_part("_version").get_versions()["version"]
    python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
    facts = llvm.get_process_triple(), processor, python, numba, llvmlite.__version__, cvcf.__version__
    digest = hashlib.sha256(repr(facts).encode())
    for name in _GENERATORS:
        with suppress(OSError):  # A frozen program may have no sources.
            digest.update(Path(__file__).with_name(name).read_bytes())
    return f"{processor.name}-{digest.hexdigest()[:16]}"


class Store:
    """The folder inside a package, which all its users read, and the user's own, which all installs share."""

    def __init__(self, package: str, processor: machine.Processor) -> None:
        self._edition = _edition(processor)
        homes = list(getattr(sys.modules.get(package), "__path__", ()))
        self.installed = Path(homes[0], FOLDER, self._edition) if homes else None

    @property
    def personal(self) -> Path | None:
        if chosen := os.environ.get("CVCF_CACHE"):
            return Path(chosen, self._edition).expanduser().absolute()
        with suppress(RuntimeError):
            if (usual := platformdirs.user_cache_path("cvcf", appauthor=False)).is_absolute():
                return usual / "kernels" / self._edition
        return None  # A user without a home. Never run code from the working directory.

    def read(self, key: str) -> bytes | None:
        return self.read_from(self.installed, key) or self.read_from(self.personal, key)

    def read_from(self, folder: Path | None, key: str) -> bytes | None:
        if folder:
            with suppress(OSError):
                content = (folder / f"{key}.kernel").read_bytes()
                seal, build = content[:32], content[32:]
                return build if seal == self._seal(key, build) else None
        return None

    def write(self, key: str, build: bytes) -> None:
        """Wherever it can. A full disk only costs the next process a compilation."""
        for folder in self.writable():
            draft = folder / f"{key}.kernel.{os.urandom(8).hex()}"
            with suppress(OSError):
                try:
                    draft.write_bytes(self._seal(key, build) + build)
                    draft.replace(folder / f"{key}.kernel")
                finally:
                    draft.unlink(missing_ok=True)

    def writable(self) -> list[Path]:
        is_bundled = getattr(sys, "frozen", False)  # A bundle may be temporary, or signed.
        folders = list(filter(None, [None if is_bundled else self.installed, self.personal]))
        for folder in folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
        return [folder for folder in folders if os.access(folder, os.W_OK)]

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Spares processes that start together the same work. Files are sound without it."""
        with ExitStack() as held:
            for folder in self.writable()[-1:]:
                with suppress(OSError):  # Which a timeout is too.
                    held.enter_context(filelock.FileLock(folder / "lock", timeout=_PATIENCE_SECONDS))
            yield

    def prune(self, current: Container[str]) -> None:
        """Remove the package's outdated kernels, and the user's that nobody has read for a month."""
        with suppress(OSError):
            for file in self.installed.glob("*.kernel") if self.installed else ():
                if file.stem not in current:
                    file.unlink(missing_ok=True)
        with suppress(OSError):
            for file in self.personal.parent.glob("*/*.kernel") if self.personal else ():
                status = file.stat()
                if max(status.st_atime, status.st_mtime) < time.time() - _UNUSED_SECONDS:
                    file.unlink(missing_ok=True)

    def _seal(self, key: str, build: bytes) -> bytes:
        """Fails for a damaged file, and for a sound one that belongs elsewhere."""
        return hashlib.sha256(f"{self._edition}{key}".encode() + build).digest()
