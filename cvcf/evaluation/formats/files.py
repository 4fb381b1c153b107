"""Write output files whole or not at all."""

import os
import re
from pathlib import Path

_LONGEST_NAME = 100


def write_whole(path: Path, content: bytes | str) -> None:
    """The file appears under its name only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def file_name(label: str) -> str:
    """A label as one name that is safe on every file system."""
    return re.sub(r"[^\w.=,+-]|^\.|\.$", "_", label[:_LONGEST_NAME])
