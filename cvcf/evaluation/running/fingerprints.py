"""Digests of everything that a run depends on, so that a stored run is reused only if nothing changed."""

import hashlib
import os
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2

from cvcf.evaluation.running.identity import identity
from cvcf.evaluation.running.opencv import OPENCV_NAMES
from cvcf.evaluation.running.trackers import TrackerSpec
from cvcf.evaluation.sequence import Sequence

_PACKAGE = Path(__file__).parents[2]
_RUNNING_MODULES = ("running/opencv", "running/protocols", "running/recorder", "regions", "trajectory")
_LIBRARIES = ("numpy", "scipy", "numba", "torch", "torchvision")


def tracker_fingerprint(spec: TrackerSpec) -> str | None:
    """Covers state, settings, the files they name, code and libraries. None if that may not be all.

    Makes the tracker once, so a wrong setting is raised here.
    """
    tracker = spec.create()
    known = identity(spec.tracker if spec.is_built_in else tracker, sorted(spec.all_settings.items()))
    if known is None:
        return None
    code = [_PACKAGE / "evaluation" / f"{module}.py" for module in _RUNNING_MODULES]
    # The user's own tracker may be built on ours.
    code += _files_of(["video"] if spec.tracker in OPENCV_NAMES else _tracking_parts())
    versions = [own.version for name in _LIBRARIES for own in metadata.distributions(name=name)]
    variables = sorted(pair for pair in os.environ.items() if pair[0].startswith("CVCF_"))
    sources = (path.read_bytes() for path in code)
    return _digest(known.content, _stamps(known.files), cv2.__version__, versions, variables, *sources)


def sequence_fingerprint(sequence: Sequence) -> str:
    """Covers the labels, and the size and time of each frame file."""
    files = sequence.image_paths or filter(None, [sequence.source])
    return _digest(sequence.name, sequence.regions.tobytes(), sequence.first_frame, _stamps(files))


def _tracking_parts() -> list[str]:
    return sorted({path.name for path in _PACKAGE.iterdir()} - {"cli", "evaluation"})


def _files_of(parts: list[str]) -> list[Path]:
    """Source and data files, without what is compiled from them."""
    files = (path for part in parts for path in (_PACKAGE / part, *sorted((_PACKAGE / part).rglob("*"))))
    return [path for path in files if path.is_file() and "__pycache__" not in path.parts]


def _stamps(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    return [(path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in files]


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return digest.hexdigest()[:20]
