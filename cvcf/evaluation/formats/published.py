"""Find each sequence's trajectories in a folder that another tool, or an earlier run, wrote."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import get_args

import numpy as np

from cvcf.evaluation.datasets import name_key, otb_facts
from cvcf.evaluation.formats.export import protocol_folder
from cvcf.evaluation.formats.files import file_name
from cvcf.evaluation.formats.trajectory_files import later_part, read_mat, read_text
from cvcf.evaluation.running.protocols import Protocol, starts
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Outcome, State, Trajectory, describe

_SUFFIXES = (".txt", ".csv", ".tsv", ".mat")
_EXPERIMENTS = {"unsupervised", *map(protocol_folder, get_args(Protocol))}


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


def read_published(
    label: str, folder: Path, sequences: list[Sequence], protocol: Protocol
) -> dict[str, Outcome]:
    index = _index(_experiment_folder(folder, protocol), label, sequences)
    if not any(_key(sequence, index) in index for sequence in sequences):
        raise ValueError(f"{folder} holds no text or .mat trajectory named after a sequence of the dataset")
    outcomes: dict[str, Outcome] = {}
    for sequence in sequences:
        try:
            outcomes[sequence.name] = _read(_files(index, sequence, folder), sequence, protocol)
        except (ValueError, OSError) as error:
            outcomes[sequence.name] = describe(error)
    return outcomes


_Index = dict[str, dict[tuple[str, ...], list[Path]]]
"""Files by sequence name, then by the folders above that name."""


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
        index[name_key(stem.removesuffix(ending))][tuple(above)].append(path)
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


def _key(sequence: Sequence, index: _Index) -> str:
    key = name_key(sequence.short_name)
    return key if key in index else otb_facts.OTHER_NAMES.get(key, key)


def _files(index: _Index, sequence: Sequence, folder: Path) -> list[Path]:
    own = sequence.name.casefold().split("/")[:-1]
    places = {
        above: files
        for above, files in index.get(_key(sequence, index), {}).items()
        if all(theirs == ours for theirs, ours in zip(reversed(above), reversed(own), strict=False))
    }
    if len(places) > 1:
        known = {part.casefold() for part in _full_name(sequence)}
        places = {above: files for above, files in places.items() if known.issuperset(above)} or places
    if not places:
        raise ValueError(f"{folder} has no trajectory for it")
    if len(places) > 1:
        raise ValueError(f"it could be any of {', '.join(str(files[0]) for files in places.values())}")
    return next(iter(places.values()))


def _read(files: list[Path], sequence: Sequence, protocol: Protocol) -> list[Trajectory]:
    mats = [path for path in files if path.suffix.lower() == ".mat"]
    if mats and protocol == "vot":
        raise ValueError(f"{mats[0]} is from OTB's protocols, not VOT's")
    runs = read_mat(mats[0], sequence) if mats else [read_text(path, sequence, protocol) for path in files]
    where = (mats or files)[0]
    if protocol == "vot":
        lengths = [len(sequence)] * len(runs)
    else:
        lengths = [len(sequence) - start for start, _ in starts(protocol, sequence)]
        if len(lengths) == 1 and len(runs) > 1 and len(runs[-1]) < len(runs[0]):
            runs = runs[:1]  # TRE's first run is the one pass.
        elif len(lengths) == 1 and not mats:
            lengths *= len(runs)  # Repetitions, which are pooled.
    if len(runs) != len(lengths):
        raise ValueError(f"{where} has {len(runs)} runs but the protocol {protocol} has {len(lengths)}")
    if protocol == "tre":  # OTB leaves out start frames by lists of its own.
        lengths[1:] = [min(len(run), len(sequence)) for run in runs[1:]]
    return [_fitted(run, length, sequence, where) for run, length in zip(runs, lengths, strict=True)]


def _fitted(run: Trajectory, length: int, sequence: Sequence, path: Path) -> Trajectory:
    """Check a run's length, and drop the rows from before the benchmark's first frame."""
    if len(run) not in (length, len(sequence), len(sequence) + sequence.skipped_labels):
        raise ValueError(f"{path} has {len(run)} boxes but {sequence.name} has {length} frames")
    if len(run) > length:
        run = later_part(run, len(run) - length)
        run.states[0] = State.STARTED
    # Where a start is only a code, the box that stands until the first answer is the label.
    run.boxes[np.isnan(run.boxes[:, 0]) & (run.states == State.LOST)] = sequence.boxes[-length]
    return run
