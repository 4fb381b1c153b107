"""Which sequence each trajectory in a results folder belongs to, where datasets share names."""

import hashlib
import json
from itertools import chain, count
from pathlib import Path

from cvcf.evaluation.formats.files import file_name, write_whole
from cvcf.evaluation.sequence import Sequence

_RECORD = ".sequences.json"


class Places:
    """A sequence's place is its name or, if another has that, its name below its dataset's folder name."""

    def __init__(self, folder: Path) -> None:
        self._record = folder / _RECORD
        try:
            self._places: dict[str, str] = dict(json.loads(self._record.read_bytes()))
        except FileNotFoundError:
            self._places = {}
        except ValueError, TypeError:
            raise ValueError(f"{self._record} is damaged; move its folder away") from None

    def find(self, sequence: Sequence) -> str | None:
        """None if this sequence, from this path, was never written here."""
        return self._places.get(_origin(sequence))

    def claim(self, sequence: Sequence) -> str:
        """The sequence's place, which is recorded if it is new."""
        if place := self.find(sequence):
            return place
        above = sequence.source.resolve().parts[1:-1] if sequence.source else ()
        outside = (part for part in reversed(above) if not f"/{sequence.name}".count(f"/{part}"))
        dataset = file_name(next(outside, "dataset"))
        folders = chain(["", f"{dataset}/"], (f"{dataset}-{number}/" for number in count(2)))
        taken = set(map(_key, self._places.values()))
        place = next(own for folder in folders if _key(own := folder + sequence.name) not in taken)
        self._places[_origin(sequence)] = place
        write_whole(self._record, json.dumps(self._places, indent=1))
        return place


def _origin(sequence: Sequence) -> str:
    """A digest, so that a results folder can be handed on without the user's paths."""
    source = sequence.source and str(sequence.source.resolve())
    return hashlib.sha256(repr((sequence.name, source)).encode()).hexdigest()[:20]


def _key(place: str) -> str:
    """Some file systems ignore case, and a `.mat` file's name has a hyphen for a dot."""
    return place.casefold().replace(".", "-")
