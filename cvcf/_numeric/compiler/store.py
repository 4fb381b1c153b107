"""Machine code on disk: one file a kernel, in one folder for each processor and set of versions."""

import hashlib
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
lazy import filelock
lazy import platformdirs

import cvcf
from cvcf._numeric.compiler import machine
from cvcf._numeric.compiler.kernels import Kernel

FOLDER = "_compiled"
_GENERATORS = ("translation.py", "entry.py", "generation.py", "machine.py")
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
    def personal(self) -> Path:
        return Path(
            os.environ.get("CVCF_CACHE") or platformdirs.user_cache_path("cvcf") / "kernels", self._edition
        )

    def read(self, kernel: Kernel) -> bytes | None:
        return self.read_installed(kernel) or self._read(self.personal, kernel)

    def read_installed(self, kernel: Kernel) -> bytes | None:
        return self._read(self.installed, kernel) if self.installed else None

    def write(self, kernel: Kernel, build: bytes) -> None:
        """Wherever it can. A full disk only costs the next process a compilation."""
        for folder in self.writable():
            with suppress(OSError):
                self._write(folder, kernel, build)

    def writable(self) -> list[Path]:
        folders = [self.personal]
        if self.installed and not getattr(sys, "frozen", False):  # A bundle may be temporary, or signed.
            folders.insert(0, self.installed)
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

    def prune(self) -> None:
        """Remove what has not been read for a month from the user's folder."""
        for file in self.personal.parent.glob("*/*.kernel*"):
            with suppress(OSError):
                status = file.stat()
                if max(status.st_atime, status.st_mtime) < time.time() - _UNUSED_SECONDS:
                    file.unlink()

    def _read(self, folder: Path, kernel: Kernel) -> bytes | None:
        try:
            content = (folder / f"{kernel.name}-{kernel.key}.kernel").read_bytes()
        except OSError:
            return None
        seal, build = content[:32], content[32:]
        return build if seal == self._seal(kernel, build) else None

    def _write(self, folder: Path, kernel: Kernel, build: bytes) -> None:
        file = folder / f"{kernel.name}-{kernel.key}.kernel"
        draft = file.with_name(f"{file.name}.{os.urandom(8).hex()}")
        try:
            draft.write_bytes(self._seal(kernel, build) + build)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
        if folder == self.installed:
            for outdated in set(folder.glob(f"{kernel.name}-*.kernel")) - {file}:
                outdated.unlink(missing_ok=True)

    def _seal(self, kernel: Kernel, build: bytes) -> bytes:
        """Fails for a damaged file, and for a sound one that belongs elsewhere."""
        return hashlib.sha256(f"{self._edition}{kernel.key}".encode() + build).digest()
