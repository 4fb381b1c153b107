"""Read one file of trajectories: text, or the OTB toolkit's `.mat`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
lazy from scipy.io import loadmat

from cvcf.evaluation.formats.labels import column_names, parse_labels, read_label_table
from cvcf.evaluation.formats.tables import Table, read_values
from cvcf.evaluation.regions import is_box
from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.sequence import Sequence, origin_of
from cvcf.evaluation.trajectory import State, Trajectory


def read_mat(path: Path, sequence: Sequence) -> list[Trajectory]:
    try:
        results = loadmat(path, simplify_cells=True, variable_names=["results"])["results"]
        structs = [results] if isinstance(results, dict) else list(results)
        runs = [(str(run.get("type", "rect")), np.array(run["res"], float, ndmin=2), run) for run in structs]
    except Exception as error:  # SciPy raises many kinds on a damaged file.
        raise ValueError(f"{path} is damaged, or holds no OTB `results` ({error!r})") from None
    origin, trajectories = origin_of(sequence.layout), []
    for kind, boxes, struct in runs:
        if kind != "rect" or boxes.shape[1:] != (4,):
            raise ValueError(f"{path} holds results of type {kind!r}; only 'rect' is supported")
        fps = np.ravel(struct.get("fps", np.nan))
        seconds = 1 / fps[0] if fps.size == 1 and fps[0] > 0 else np.nan
        trajectories.append(_one_pass(boxes - (origin, origin, 0, 0), np.full(len(boxes), seconds)))
    return trajectories


def read_text(path: Path, sequence: Sequence, protocol: Protocol) -> Trajectory:
    table = read_label_table(path)
    if not table.header and len(table.rows[0]) == 5 and (protocol == "alov" or sequence.layout == "alov"):
        return _read_alov(table, sequence)
    written_by_track = "found" in (column_names(table) or ())  # `cvcf track` counts from 0 on any dataset.
    boxes, polygons = parse_labels(table, 0 if written_by_track else origin_of(sequence.layout))
    seconds = _read_seconds(path, len(boxes))
    codes = np.array([_code(row) for row in table.rows], np.int8)
    if protocol == "vot":
        if State.STARTED not in codes:
            raise ValueError(f"{path} has no line `1` for a start, so it is not from VOT's protocol")
        return Trajectory(boxes, codes, seconds, polygons)
    if State.FAILED in codes:
        raise ValueError(f"{path} has restarts after failures: score it with the protocol vot")
    return _one_pass(boxes, seconds)


def later_part(run: Trajectory, start: int) -> Trajectory:
    polygons = None if run.polygons is None else run.polygons[start:]
    return replace(
        run,
        boxes=run.boxes[start:],
        states=run.states[start:],
        seconds=run.seconds[start:],
        polygons=polygons,
    )


def _code(row: list[float]) -> float:
    """The toolkits of 2013 and 2014 wrote a code as `NaN,NaN,NaN,-1`."""
    is_code = np.isnan(row[:-1]).all() if row[0] != row[0] else len(row) == 1
    return abs(row[-1]) if is_code and abs(row[-1]) in (0, 1, 2) else State.FOUND


def _read_alov(table: Table, sequence: Sequence) -> Trajectory:
    """Rows of `frame x y w h`; a frame without a row is a reported loss."""
    boxes = np.full((len(sequence), 4), np.nan)
    origin = origin_of(sequence.layout)
    for index, row in enumerate(table.rows):
        if len(row) != 5 or not row[0].is_integer():
            raise table.error(index, "expected a frame number and x y w h")
        if 0 <= (frame := int(row[0]) - 1 - sequence.first_frame) < len(sequence):
            boxes[frame] = np.subtract(row[1:], (origin, origin, 0, 0))
    first = int(sequence.labelled.argmax())
    boxes[first] = sequence.boxes[first]
    return _one_pass(boxes[first:], np.full(len(boxes) - first, np.nan))


def _read_seconds(path: Path, count: int) -> np.ndarray:
    """From the VOT or GOT-10k toolkit's file of times, if there is one with a value for each frame."""
    for name in (f"{path.stem}_time.value", f"{path.stem.removesuffix('_001')}_time.txt"):
        times = path.with_name(name)
        if times.is_file() and times.stat().st_size and len(seconds := read_values(times)) == count:
            return seconds
    return np.full(count, np.nan)


def _one_pass(boxes: np.ndarray, seconds: np.ndarray) -> Trajectory:
    """A row that is no box is a loss, during which the last box stands."""
    found = is_box(boxes)
    states = np.where(found, State.FOUND, State.LOST).astype(np.int8)
    states[0] = State.STARTED
    return Trajectory(boxes[np.maximum.accumulate(found * np.arange(len(boxes)))], states, seconds)
