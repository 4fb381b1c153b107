"""Read one file of trajectories: text, or the OTB toolkit's `.mat`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
lazy from scipy.io import loadmat

from cvcf.evaluation.formats.export import value_path
from cvcf.evaluation.formats.labels import Labels, parse_labels, read_label_table
from cvcf.evaluation.formats.tables import Table, read_lines, read_values
from cvcf.evaluation.regions import box_overlap, is_box
from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.sequence import Sequence, origin_of
from cvcf.evaluation.trajectory import State, Trajectory


def read_mat(path: Path, sequence: Sequence) -> list[Trajectory]:
    """The runs in one of the OTB toolkit's files."""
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
    """One run, from any form of label file, ALOV's or VOT's trajectories, or the CSV of `cvcf track`."""
    table = read_label_table(path)
    if not table.header and len(table.rows[0]) == 5 and (protocol == "alov" or sequence.layout == "alov"):
        return with_values(_read_alov(table, sequence), path)
    written_by_track = {"frame", "target", "found"} <= {*table.header}  # It counts from 0 on any dataset.
    origin = 0 if written_by_track else origin_of(sequence.layout)
    labels = parse_labels(table, origin, (lambda: sequence.frame_size) if sequence.source else None)
    if protocol == "vot":
        codes = np.array([_code(row) for row in table.rows], np.int8)
        if State.STARTED not in codes:
            raise ValueError(f"{path} has no line `1` for a start, so it is not from VOT's protocol")
        run = Trajectory(labels.boxes, codes, _read_seconds(path, len(codes)), labels.polygons)
        return with_values(run, path)
    if State.FAILED in map(_code, table.rows):
        raise ValueError(f"{path} has restarts after failures: score it with the protocol vot")
    labels = _own_target(labels, sequence)
    if written_by_track:
        labels = _own_frames(labels, sequence)
    run = _one_pass(labels.boxes, _read_seconds(path, len(labels.boxes)))
    return with_values(replace(run, scores=labels.columns.get("score")), path)


def with_values(run: Trajectory, path: Path) -> Trajectory:
    """The run with the scores and losses that lie beside its text file, if any."""
    if (lost := _read_per_frame(value_path(path, "lost"), len(run))) is not None:
        run.states[(lost == 1) & (run.states == State.FOUND)] = State.LOST
    scores = _read_per_frame(value_path(path, "confidence"), len(run))
    return run if scores is None else replace(run, scores=scores)


def part(run: Trajectory, span: slice) -> Trajectory:
    """Some of a run's frames."""
    return replace(run, **{name: rows[span] for name, rows in vars(run).items() if rows is not None})


def _own_target(labels: Labels, sequence: Sequence) -> Labels:
    """Of several targets in one file, the one that starts on the sequence's first label."""
    if len(labels.targets) < 2:
        return labels.of_target(None).by_frame()
    first = int(sequence.labelled.argmax())
    targets = [labels.of_target(target).by_frame() for target in labels.targets]
    overlaps = [box_overlap(own.boxes[is_box(own.boxes)][:1], sequence.boxes[[first]])[0] for own in targets]
    if max(overlaps) < 0.5:
        raise ValueError(f"none of the {len(targets)} targets in {labels.path} starts on the first label")
    return targets[np.argmax(overlaps)]


def _own_frames(labels: Labels, sequence: Sequence) -> Labels:
    """`cvcf track` numbers the frames of the whole source, and may have covered more or less of it."""
    frames = labels.columns["frame"]
    start = sequence.first_frame + int(sequence.labelled.argmax())
    stop = sequence.first_frame + len(sequence)
    if frames[0] == 0 and len(frames) == len(sequence):  # It ran on a copy of just these frames.
        return labels
    wanted = (frames >= start) & (frames < stop) & ~labels.unknown
    if wanted.sum() != stop - start:
        raise ValueError(
            f"{labels.path} has only {wanted.sum()} of the frames {start} to {stop - 1} of {sequence.name}"
        )
    return labels.rows(wanted)


def _read_per_frame(path: Path, count: int) -> np.ndarray | None:
    """VOT's toolkit leaves a line empty where a frame has no value."""
    if not path.is_file():
        return None
    try:
        values = np.array([float(line.strip() or "nan") for line in read_lines(path)])
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if len(values) > count:
        raise ValueError(f"{path} has {len(values)} values for {count} boxes")
    return np.pad(values, (0, count - len(values)), constant_values=np.nan)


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
