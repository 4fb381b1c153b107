"""One tracker's finished runs in an output folder."""

import io
import uuid
import zipfile
from copy import replace
from pathlib import Path

import numpy as np

from cvcf.evaluation.formats.export import export, protocol_folder, remove_exported
from cvcf.evaluation.formats.files import file_name, write_whole
from cvcf.evaluation.formats.places import Places
from cvcf.evaluation.running.fingerprints import sequence_fingerprint
from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Trajectory

_ARRAYS = ("boxes", "states", "seconds", "scores")
_MARKER = ".fingerprint"


class Store:
    """Runs are resumed from checksummed archives in `cache/`; the files in `results/` are copies."""

    def __init__(self, output: Path, label: str, fingerprint: str | None, protocol: Protocol) -> None:
        self._label, self._protocol = label, protocol
        self._results = output / "results" / file_name(label) / protocol_folder(protocol)
        self._cache = output / "cache" / f"{fingerprint}-{protocol}" if fingerprint else None
        self._archives: dict[str, Path] = {}
        self._claim_results(output / "superseded" / file_name(label), fingerprint or uuid.uuid4().hex[:20])
        self._places = Places(self._results)

    def load(self, sequence: Sequence) -> list[Trajectory] | None:
        """The stored runs, or None if there are none or they are damaged."""
        path = self._archive(sequence)
        if path is None:
            return None
        try:
            with path.open("rb") as file, np.load(file) as archive:
                runs = [
                    Trajectory(**{name: archive[f"{name}{index}"] for name in _ARRAYS})
                    for index in range(archive["count"])
                ]
        except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
            return None
        self._export(sequence, runs)
        return runs

    def forget(self, sequence: Sequence) -> None:
        """Before a new run: if it fails, the old one must not pass for its result."""
        remove_exported(self._results, self._label, self._placed(sequence))
        if path := self._archive(sequence):
            path.unlink(missing_ok=True)

    def save(self, sequence: Sequence, runs: list[Trajectory]) -> None:
        """Store finished runs, and write them in the benchmark's format."""
        if path := self._archive(sequence):
            arrays = {
                f"{name}{index}": getattr(run, name) for index, run in enumerate(runs) for name in _ARRAYS
            }
            buffer = io.BytesIO()
            np.savez(buffer, count=len(runs), **arrays)
            write_whole(path, buffer.getvalue())
        self._export(sequence, runs)

    def _placed(self, sequence: Sequence) -> Sequence:
        return replace(sequence, name=self._places.claim(sequence))

    def _export(self, sequence: Sequence, runs: list[Trajectory]) -> None:
        sequence = self._placed(sequence)
        remove_exported(self._results, self._label, sequence)
        export(self._results, self._label, self._protocol, sequence, runs)

    def _archive(self, sequence: Sequence) -> Path | None:
        """Fixed at the first call, so frames that change during a run do not vouch for its result."""
        if self._cache and sequence.name not in self._archives:
            self._archives[sequence.name] = self._cache / f"{sequence_fingerprint(sequence)}.npz"
        return self._archives.get(sequence.name)

    def _claim_results(self, superseded: Path, fingerprint: str) -> None:
        """Keep the trajectories of other settings, but out of this folder."""
        marker = self._results / _MARKER
        if any(self._results.glob("[!.]*")):
            if not marker.exists():
                raise ValueError(
                    f"{self._results} holds files that cvcf did not write; choose another output"
                )
            if marker.read_text() != fingerprint:
                superseded.mkdir(parents=True, exist_ok=True)
                number = len(list(superseded.iterdir())) + 1
                while (place := superseded / f"{self._results.name}-{number}").exists():
                    number += 1
                self._results.rename(place)
        write_whole(marker, fingerprint)
