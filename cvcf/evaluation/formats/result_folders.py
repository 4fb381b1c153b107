"""Find each sequence's trajectories in a folder that another tool, or an earlier run, wrote."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from cvcf.evaluation.datasets import name_key, otb_facts
from cvcf.evaluation.formats.export import protocol_folder
from cvcf.evaluation.formats.files import file_name
from cvcf.evaluation.formats.places import Places
from cvcf.evaluation.running.protocols import PROTOCOLS, Protocol
from cvcf.evaluation.sequence import Sequence

_SUFFIXES = (".txt", ".csv", ".tsv", ".mat")
_EXPERIMENTS = {"unsupervised", *map(protocol_folder, PROTOCOLS)}


def tracker_folders(folder: Path, sequences: list[Sequence]) -> dict[str, Path]:
    """By label: the folder itself, or its subfolders if each is one tracker's."""
    children = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    parts = {name_key(part) for sequence in sequences for part in _full_name(sequence)} | _EXPERIMENTS
    subfolders = [path for path in children if path.is_dir()]
    if (
        not subfolders
        or any(name_key(path.name) in parts for path in subfolders)
        or any(map(_is_result, children))
    ):
        named = folder.resolve()
        return {(named.parent if named.name in _EXPERIMENTS else named).name: folder}
    return {path.name: path for path in subfolders}


class ResultFolder:
    """One tracker's trajectory files for one protocol."""

    def __init__(self, folder: Path, label: str, sequences: list[Sequence], protocol: Protocol) -> None:
        self._folder, experiment = folder, _experiment_folder(folder, protocol)
        self._index, self._places = _index(experiment, label, sequences), Places(experiment)
        self._names = {sequence.short_name.casefold() for sequence in sequences}
        if not any(map(self._spelt, sequences)):
            raise ValueError(f"{folder} holds no text or .mat trajectory named after one of the sequences")

    def files(self, sequence: Sequence) -> list[Path]:
        """The text files of the sequence's runs, and then any `.mat` file."""
        return _files(self._spelt(sequence), sequence, self._places.find(sequence), self._folder)

    def _spelt(self, sequence: Sequence) -> list[_ByFolder]:
        return [self._index[name] for name in _spellings(sequence, self._names) if name in self._index]


type _ByFolder = dict[tuple[str, ...], list[Path]]
type _Index = dict[str, _ByFolder]
"""Files by lower-case sequence name, then by the folders above that name."""


def _full_name(sequence: Sequence) -> list[str]:
    """With the folder above, which the name lacks if only a part of a dataset is read."""
    above = sequence.source.parts[-4:-1] if sequence.source else ()
    return [*above, *sequence.name.split("/")]


def _is_result(path: Path) -> bool:
    is_named_so = path.suffix.lower() in _SUFFIXES or re.search(r"_video\d+$", path.name)  # ALOV: no suffix.
    return bool(is_named_so) and path.name[0] != "." and path.stem.lower() != "readme" and path.is_file()


def _experiment_folder(folder: Path, protocol: Protocol) -> Path:
    present = {
        path.name.casefold(): path for path in folder.iterdir() if path.name.casefold() in _EXPERIMENTS
    }
    one_pass = ["ope", "unsupervised", "alov", "tre"] if protocol in ("ope", "alov") else []
    for name in (protocol_folder(protocol), *one_pass):
        if name in present:
            return present[name]
    if present:
        raise ValueError(f"{folder} holds results for {', '.join(present)}, not for the protocol {protocol}")
    return folder


def _index(folder: Path, label: str, sequences: list[Sequence]) -> _Index:
    files = sorted(filter(_is_result, folder.rglob("*")))
    ending = _tracker_ending(files, folder, label, sequences)
    index: _Index = defaultdict(lambda: defaultdict(list))
    for path in files:
        *above, stem = path.relative_to(folder).with_suffix("").as_posix().casefold().split("/")
        if above and re.fullmatch(re.escape(above[-1]) + r"_\d{3}", stem):
            stem = above.pop()
        index[stem.removesuffix(ending)][tuple(above)].append(path)
    return dict(index)


def _tracker_ending(files: list[Path], folder: Path, label: str, sequences: list[Sequence]) -> str:
    """OTB names a file `sequence_tracker.mat`, and both names may hold underscores."""
    stems = [path.stem.casefold() for path in files]
    for name in (label, file_name(label), folder.name, folder.parent.name):
        if any(stem.endswith(f"_{name.casefold()}") for stem in stems):
            return f"_{name.casefold()}"
    names = {name_key(sequence.short_name) for sequence in sequences}
    endings = Counter(
        stem[cut.start() :]
        for stem, path in zip(stems, files, strict=True)
        for cut in re.finditer("_", stem)
        if path.suffix.lower() == ".mat" and name_key(stem[: cut.start()]) in names
    )
    # One tracker's files share an ending, though a sequence's name may be the start of another's.
    shortest = [end for end in endings if not any(end != other and end.endswith(other) for other in endings)]
    if len(shortest) > 1:
        trackers = ", ".join(sorted(end[1:] for end in shortest))
        raise ValueError(f"{folder} holds several trackers ({trackers}); choose one with LABEL=FOLDER")
    return shortest[0] if shortest else ""


def _spellings(sequence: Sequence, names: set[str]) -> list[str]:
    """Toolkits spell a video's target `Jogging.1`, `Jogging-1` or `Jogging_1`. `clip_1` is no `clip-1`."""
    name = sequence.short_name.casefold()
    match = re.fullmatch(r"(.+)([-_.])(\d+)", name)
    if not match or not (match[2] == "." or match[1] in otb_facts.TWO_TARGETS):
        others = [name.replace(".", "-")]  # As in our `.mat` files.
    else:
        others = [f"{match[1]}{sign}{match[3]}" for sign in ".-_"]
    others.append(otb_facts.OTHER_NAMES.get(name_key(name), name))
    return [name, *(other for other in others if other not in names)]


def _files(spellings: list[_ByFolder], sequence: Sequence, place: str | None, folder: Path) -> list[Path]:
    own = (place or sequence.name).casefold().split("/")[:-1]
    folders = {
        above
        for spelling in spellings
        for above in spelling
        if all(theirs == ours for theirs, ours in zip(reversed(above), reversed(own), strict=False))
    }
    if place:
        folders &= {tuple(own)}
    if len(folders) > 1:
        known = {part.casefold() for part in _full_name(sequence)}
        folders = {above for above in folders if known.issuperset(above)} or folders
    if not folders:
        raise ValueError(f"{folder} has no trajectory for it")
    files = []
    for wants_mat in (False, True):
        groups = (
            [
                path
                for above in sorted(folders)
                for path in spelling.get(above, ())
                if is_mat(path) == wants_mat
            ]
            for spelling in spellings
        )
        group = next(filter(None, groups), [])
        group = [path for path in group if path.name.startswith(sequence.short_name)] or group
        # Only `NAME/NAME_001.txt` and its like are several runs of one sequence.
        numbers = {path.stem[-3:] for path in group if path.stem[:-4] == group[0].parent.name}
        if len(group) > 1 and len(numbers) != len(group):
            raise ValueError(f"it could be any of {', '.join(map(str, group))}")
        files += group
    if len(folders) > 1:
        raise ValueError(
            f"it could be in any of {', '.join('/'.join(own) or '.' for own in sorted(folders))}"
        )
    return files


def is_mat(path: Path) -> bool:
    """Whether a file is the OTB toolkit's."""
    return path.suffix.lower() == ".mat"
