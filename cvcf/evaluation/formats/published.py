"""Read the trajectories that another tool, or an earlier run, wrote."""

from pathlib import Path

import numpy as np

from cvcf.evaluation.formats.result_folders import ResultFolder, is_mat
from cvcf.evaluation.formats.trajectory_files import part, read_mat, read_text, with_values
from cvcf.evaluation.running.protocols import Protocol, starts
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Outcome, State, Trajectory, describe


def read_published(
    label: str, folder: Path, sequences: list[Sequence], protocol: Protocol
) -> dict[str, Outcome]:
    """Each sequence's runs, or why they cannot be read."""
    results = ResultFolder(folder, label, sequences, protocol)
    outcomes: dict[str, Outcome] = {}
    for sequence in sequences:
        try:
            outcomes[sequence.name] = _read(results.files(sequence), sequence, protocol)
        except (ValueError, OSError) as error:
            outcomes[sequence.name] = describe(error)
    return outcomes


def _read(files: list[Path], sequence: Sequence, protocol: Protocol) -> list[Trajectory]:
    mats, texts = list(filter(is_mat, files)), [path for path in files if not is_mat(path)]
    if mats and protocol == "vot":
        raise ValueError(f"{mats[0]} is from OTB's protocols, not VOT's")
    runs = read_mat(mats[0], sequence) if mats else [read_text(path, sequence, protocol) for path in texts]
    if mats and len(texts) == len(runs):
        runs = list(map(with_values, runs, texts, strict=True))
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
    if sequence.layout == "lasot":  # Its toolkit cuts extra rows, which published results have.
        run = part(run, slice(len(sequence)))
    if len(run) not in (length, len(sequence), len(sequence) + sequence.skipped_labels):
        raise ValueError(f"{path} has {len(run)} boxes but {sequence.name} has {length} frames")
    if len(run) > length:
        run = part(run, slice(-length, None))
        run.states[0] = State.STARTED
    # Where a start is only a code, the box that stands until the first answer is the label.
    run.boxes[np.isnan(run.boxes[:, 0]) & (run.states == State.LOST)] = sequence.boxes[-length]
    return run
