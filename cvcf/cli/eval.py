"""`cvcf eval`: run and score trackers on a benchmark."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cvcf.cli.options import parse_settings

if TYPE_CHECKING:
    from cvcf.evaluation import TrackerSpec

TRACKER_SYNTAX = "[LABEL=]NAME[:KEY=VALUE,...]"
_TRACKER = re.compile(r"(?:(?P<label>[^=:]+)=)?(?P<name>[^=:]+)(?::(?P<settings>.*))?")


def parse_tracker(text: str, models: Path | None, shared: dict[str, Any] | None = None) -> "TrackerSpec":
    """One `--tracker` value. Its own settings win over the `shared` ones."""
    from cvcf.evaluation import TrackerSpec

    match = _TRACKER.fullmatch(text)
    if match is None:
        raise ValueError(f"--tracker takes {TRACKER_SYNTAX}, got {text!r}")
    # A comma separates settings only before a key, so that values may be tuples.
    own = parse_settings(re.split(r",(?=\s*\w+\s*=)", match["settings"]) if match["settings"] else ())
    label = match["label"] or TrackerSpec(match["name"].strip(), own).label
    return TrackerSpec(match["name"].strip(), (shared or {}) | own, label.strip(), models)
