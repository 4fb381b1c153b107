"""Write trajectories as each benchmark's own tools read them."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
lazy from scipy.io import savemat

from cvcf.evaluation.formats.files import file_name, write_whole
from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.sequence import Sequence, origin_of
from cvcf.evaluation.trajectory import State, Trajectory


def protocol_folder(protocol: str) -> str:
    """The folder of a protocol's trajectories. VOT's toolkit calls its experiment `baseline`."""
    return "baseline" if protocol == "vot" else protocol


def export(folder: Path, label: str, protocol: Protocol, sequence: Sequence, runs: list[Trajectory]) -> None:
    """Write a sequence's runs and, beside each text file, the scores and losses that it cannot hold."""
    files = dict(_files(folder / sequence.name, label, protocol, sequence, runs))
    texts = [path for path in files if path.suffix == ".txt"]
    for path, run in zip(texts, runs, strict=False):
        if run.scores is not None and not np.isnan(run.scores).all():
            files[value_path(path, "confidence")] = _lines(run.scores[:, None])
        if State.LOST in run.states:
            files[value_path(path, "lost")] = _lines((run.states == State.LOST)[:, None] * 1)
    for path, content in files.items():
        write_whole(path, content)


def value_path(trajectory: Path, name: str) -> Path:
    """Where VOT's toolkit keeps one more value for each frame of a trajectory."""
    return trajectory.with_name(f"{trajectory.stem}_{name}.value")


def remove_exported(folder: Path, label: str, sequence: Sequence) -> None:
    """Delete what `export` wrote for a sequence."""
    place = folder / sequence.name
    own = re.compile(re.escape(place.name) + r"_(\d{3}\.txt|\d{3}_\w+\.value|time\.txt)")
    numbered = [path for path in place.glob("*") if own.fullmatch(path.name)]
    values = [value_path(_text_path(place), name) for name in ("confidence", "lost")]
    for path in (_text_path(place), _mat_path(place, label), *numbered, *values):
        path.unlink(missing_ok=True)


def _files(
    place: Path, label: str, protocol: Protocol, sequence: Sequence, runs: list[Trajectory]
) -> Iterator[tuple[Path, bytes | str]]:
    origin = origin_of(sequence.layout)
    shifted = [run.boxes + np.array([origin, origin, 0, 0]) for run in runs]
    numbered = [f"{place.name}_{number:03d}" for number in range(1, len(runs) + 1)]
    if protocol == "vot" or (protocol == "ope" and sequence.layout == "vot"):
        for stem, run, boxes in zip(numbered, runs, shifted, strict=True):
            rows = [
                [state] if state <= State.FAILED else box
                for state, box in zip(run.states, boxes, strict=True)
            ]
            yield place / f"{stem}.txt", _lines(rows)
            yield place / f"{stem}_time.value", _lines(np.nan_to_num(run.seconds)[:, None])
    elif protocol in ("tre", "sre"):
        for stem, boxes in zip(numbered, shifted, strict=True):
            yield place / f"{stem}.txt", _lines(boxes)
    elif protocol == "alov" or sequence.layout == "alov":
        frames = sequence.first_frame + 1 + np.arange(len(sequence))[-len(runs[0]) :]
        yield (
            _text_path(place),
            _lines(np.column_stack([frames, shifted[0]])[runs[0].states != State.LOST], " "),
        )
    elif sequence.layout == "got10k":
        yield place / f"{numbered[0]}.txt", _lines(shifted[0])
        yield place / f"{place.name}_time.txt", _lines(runs[0].seconds[:, None])
    else:
        yield _text_path(place), _lines(shifted[0])
    if protocol in ("ope", "tre", "sre") and sequence.layout in ("otb", "uav123"):
        yield _mat_path(place, label), _mat(sequence, runs, shifted)


def _text_path(place: Path) -> Path:
    return place.with_name(f"{place.name}.txt")


def _mat_path(place: Path, label: str) -> Path:
    return place.with_name(f"{place.name.replace('.', '-')}_{file_name(label)}.mat")


def _lines(rows: np.ndarray | list, separator: str = ",") -> str:
    return "".join(separator.join(f"{value:.10g}" for value in row) + "\n" for row in rows)


def _mat(sequence: Sequence, runs: list[Trajectory], shifted: list[np.ndarray]) -> bytes:
    """The MATLAB toolkit's cell array, with one struct a run."""
    cells = np.empty((1, len(runs)), object)
    for index, (run, boxes) in enumerate(zip(runs, shifted, strict=True)):
        cells[0, index] = {
            "type": "rect",
            "res": boxes,
            "fps": 1 / run.update_seconds.mean() if run.update_seconds.size else np.nan,
            "len": float(len(run)),
            "annoBegin": float(sequence.first_frame - sequence.skipped_labels + 1),
            "startFrame": float(sequence.first_frame + len(sequence) - len(run) + 1),
        }
    buffer = io.BytesIO()
    savemat(buffer, {"results": cells})
    return buffer.getvalue()
