"""Digests of everything that a run depends on, so that a stored run is reused only if nothing changed."""

import hashlib
import inspect
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2

from cvcf.evaluation.running.opencv import OPENCV_NAMES
from cvcf.evaluation.running.trackers import TrackerSpec
from cvcf.evaluation.sequence import Sequence

_PACKAGE = Path(__file__).parents[2]
_RUNNING_MODULES = ("running/opencv", "running/protocols", "running/recorder", "regions", "trajectory")


def tracker_fingerprint(spec: TrackerSpec) -> str | None:
    """Covers settings, the files they name, and code. None if a tracker's state cannot be told.

    Makes the tracker once, so a wrong setting is raised here.
    """
    tracker = spec.create()
    settings = sorted(spec.all_settings.items())
    code = [_PACKAGE / "evaluation" / f"{module}.py" for module in _RUNNING_MODULES]
    try:
        if isinstance(spec.tracker, str):
            state: Any = (spec.tracker, settings)
        else:
            classes = [cls for cls in type(tracker).__mro__ if cls is not object]
            state = (tracker, settings, [_constants(cls) for cls in classes])
            code += [Path(inspect.getfile(cls)) for cls in classes]
        if spec.tracker not in OPENCV_NAMES:  # The user's own tracker may be built on ours.
            code += _tracking_code()
        named = [value for _, value in settings] + list(getattr(tracker, "__dict__", {}).values())
        files = [Path(value) for value in named if isinstance(value, str | Path) and _is_file(value)]
        sources = [path.read_bytes() for path in code]
        return _digest(pickle.dumps(state), cv2.__version__, _stamps(files), *sources)
    except pickle.PicklingError, TypeError, AttributeError, OSError:
        return None


def sequence_fingerprint(sequence: Sequence) -> str:
    """Covers the labels, and the size and time of each frame file."""
    files = sequence.image_paths or filter(None, [sequence.source])
    return _digest(sequence.name, sequence.regions.tobytes(), sequence.first_frame, _stamps(files))


def _tracking_code() -> list[Path]:
    files = sorted(_PACKAGE.rglob("*.py"))
    return [path for path in files if path.relative_to(_PACKAGE).parts[0] not in ("cli", "evaluation")]


def _constants(cls: type) -> list[tuple[str, Any]]:
    """Settings kept on a class, which pickling an instance leaves out."""
    plain = int | float | str | tuple | list | dict | Path | None
    return [(key, value) for key, value in vars(cls).items() if key[:2] != "__" and isinstance(value, plain)]


def _is_file(name: str | Path) -> bool:
    try:
        return Path(name).is_file()
    except OSError:  # Too long for a file name.
        return False


def _stamps(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    return [(path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in files]


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return digest.hexdigest()[:20]
