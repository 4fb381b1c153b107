"""Read benchmarks as they are downloaded."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from cvcf.evaluation.datasets.discovery import Reader, find_sequences
from cvcf.evaluation.formats.tables import read_lines
from cvcf.evaluation.sequence import Sequence


def load_dataset(path: str | Path, sequences: Iterable[str] = ()) -> list[Sequence]:
    """Read one sequence or a tree of them; `sequences` chooses some, as in `choose`.

    Raises ValueError at the first one that is damaged.
    """
    readers = find_sequences(Path(path))
    return [read_sequence(name, readers[name]) for name in choose(readers, sequences)]


def read_sequence(name: str, reader: Reader) -> Sequence:
    """Call a reader, and refuse a sequence that no tracker could start on."""
    sequence = reader(name)
    if not sequence.labelled.any():
        raise ValueError(f"{name} has no label with an area")
    return sequence


def choose(names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """The names that match a pattern and no `!pattern`; without a pattern, all.

    A pattern is a name, the end of one, a folder, or a wildcard, in any letter case: `otb/Jogging.1`,
    `jogging`, `otb`, `Car*`. One that matches nothing is an error.
    """
    names = list(names)
    wanted: set[str] = set()
    unwanted: set[str] = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        key = pattern.removeprefix("!").strip("/").casefold()
        matches = {name for name in names if _matches(name.casefold(), key)}
        matches = matches or {name for name in names if _matches(name_key(name), name_key(key))}
        if not matches:
            raise ValueError(f"no sequence matches {pattern!r}; the names are like {', '.join(names[:3])}")
        (unwanted if pattern.startswith("!") else wanted).update(matches)
    chosen = [name for name in names if (name in wanted or not wanted) and name not in unwanted]
    if not chosen:
        raise ValueError("every sequence is excluded")
    return chosen


def read_names(path: Path) -> list[str]:
    """The first word of each line, as in a benchmark's list of a subset."""
    names = [line.split()[0] for line in read_lines(path) if line.strip() and not line.startswith("#")]
    if not names:
        raise ValueError(f"{path} names no sequence")
    return names


def name_key(name: str) -> str:
    """Toolkits spell one target `Jogging.1`, `Jogging-1` and `jogging_1`."""
    return re.sub(r"[-_.](?=\d+$)", ".", name.casefold())


def _matches(name: str, pattern: str) -> bool:
    return any(
        f"/{pattern}/" in f"/{spelling}/" or fnmatchcase(f"/{spelling}", f"*/{pattern}")
        for spelling in (name, re.sub(r"\.\d+$", "", name))
    )
