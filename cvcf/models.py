"""Pretrained files, pinned to one revision on the Hugging Face hub and checked by their SHA-256."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

# No token, and none of what the hub's client would report about this machine and its packages.
_ANONYMOUS: dict[str, Any] = {"token": False, "headers": {"user-agent": "cvcf"}}


class DownloadError(OSError):
    """A pinned file is not on this machine, and the hub did not deliver it."""


def models_folder() -> Path | None:
    """The folder that the environment variable ``CVCF_MODELS`` names, if it is set."""
    name = os.environ.get("CVCF_MODELS")
    return Path(name).expanduser().absolute() if name else None


@dataclass(frozen=True, kw_only=True)
class HubFile:
    """One version of one file in a repository of the hub."""

    repository: str
    filename: str
    revision: str
    """The full hash of a commit."""
    sha256: str
    local_name: str = ""
    """Its name in ``CVCF_MODELS``, where many repositories share a ``filename``."""

    @property
    def name(self) -> str:
        """What to call the file in ``CVCF_MODELS``."""
        return self.local_name or self.filename

    def path(self) -> Path:
        """The checked file: from ``CVCF_MODELS``, or else the hub's cache, or else a download to that cache.

        Raises:
            ValueError: if ``CVCF_MODELS`` holds other content under the file's name.
            DownloadError: if it must be downloaded and cannot be. The message says what to put where.
        """
        if folder := models_folder():
            if self._is_at(folder / self.name):
                return folder / self.name
            if (folder / self.name).exists():
                raise ValueError(
                    f"{folder / self.name} is damaged or is another file: its SHA-256 is not {self.sha256}. "
                    f"Delete it, or replace it with {self._url}"
                )
            if self._is_at(folder / self.filename):  # As a browser saves it.
                return folder / self.filename
        # The cache's documented layout. Asking the hub's client would first import its HTTP library.
        repository = Path(constants.HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}")
        cached = repository / "snapshots" / self.revision / self.filename
        return cached if self._is_at(cached) else self._download(replacing=cached.exists())

    @property
    def _url(self) -> str:
        return hf_hub_url(self.repository, self.filename, revision=self.revision)

    def _is_at(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    def _download(self, *, replacing: bool) -> Path:
        try:
            # This fails at once without a connection, where the download would retry for half a minute.
            size = get_hf_file_metadata(self._url, timeout=30, **_ANONYMOUS).size or 0
            print(f"Downloading {self.name} ({size / 1e6:.1f} MB), once.", file=sys.stderr)
            path = hf_hub_download(
                self.repository, self.filename, revision=self.revision, force_download=replacing, **_ANONYMOUS
            )
        except Exception as error:  # The hub's client and its HTTP library raise unrelated types.
            raise self._failure(" ".join(str(error).split()) or type(error).__name__) from error
        if not self._is_at(Path(path)):
            raise self._failure(f"what arrived does not have the SHA-256 {self.sha256}")
        return Path(path)

    def _failure(self, cause: str) -> DownloadError:
        folder = models_folder()
        place = (
            folder / self.name if folder else f"{self.name} in a folder, and set CVCF_MODELS to that folder"
        )
        return DownloadError(
            f"{self.name} is not on this machine and could not be downloaded. "
            f"Fetch {self._url} and save it as {place}. The cause: {cause}"
        )
