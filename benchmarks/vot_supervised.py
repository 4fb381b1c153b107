"""Accuracy and failures under VOT's supervised protocol, run and scored by the official toolkit.

python benchmarks/vot_supervised.py DATASET --models FOLDER
python benchmarks/vot_supervised.py DATASET --models FOLDER --measure failures --tracker fusion
python benchmarks/vot_supervised.py DATASET --tracker fast --measure overhead
python benchmarks/vot_supervised.py DATASET --tracker fast --measure start
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, compress, product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from vot_overhead import server_overhead

import cvcf
from cvcf.cli.eval import TRACKER_SYNTAX, parse_tracker
from cvcf.evaluation import Sequence, TrackerSpec, load_dataset
from cvcf.evaluation.regions import pixel_overlap, polygon_area, upright_boxes
from cvcf.evaluation.running.executors import local_processes
from cvcf.evaluation.running.recorder import box_of
from vot_integration.registry import identifier
from vot_integration.server import mask_box
from vot_integration.stacks import STACK_FILE
from vot_integration.workspace import write_workspace

type Rows = list[list[str]]

BASELINES = ["cv2.KCF", "cv2.CSRT"]
CLIP_FRAMES, CLIP_SPACING, ROTATED_EXCESS = 50, 5, 1.2
STARTS, RESTART_DELAY, BURN_IN = 5, 5, 10


def run_toolkit(workspace: Path, *arguments: str) -> str:
    # Without certificates its check for updates ends before it connects.
    environment = os.environ | {"REQUESTS_CA_BUNDLE": str(workspace / "missing")}
    command = [sys.executable, "-m", "vot", *arguments]
    return subprocess.run(command, cwd=workspace, env=environment, capture_output=True, text=True).stderr


def toolkit_scores(specs: list[TrackerSpec], sequences: list[Sequence], workspace: Path) -> Rows:
    names = write_workspace(sequences, workspace, trackers=specs)
    stack = yaml.safe_load((workspace / STACK_FILE).read_text())
    analyses = [{"type": "supervised_average_ar"}, {"type": "failures"}]
    stack["experiments"]["baseline"] |= {"repetitions": 1, "analyses": analyses}
    (workspace / STACK_FILE).write_text(yaml.safe_dump(stack))
    rows = [["Tracker", "Accuracy", "Failures", *names]]
    for spec in specs:
        print(f"Running {spec.label}", file=sys.stderr)
        name = identifier(spec)
        log = run_toolkit(workspace, "evaluate", name)
        log += run_toolkit(workspace, "analysis", name, "--name", name)
        report = workspace / "analysis" / f"{name}.json"
        results = json.loads(report.read_text())["results"]["baseline"]["results"] if report.exists() else []
        if len(results) != len(analyses) or not all(results):  # The toolkit's exit status says nothing.
            raise ValueError(f"the toolkit did not score {spec.label}:\n{log}")
        [[accuracy, *_]], per_sequence = results
        failures = [count for count, _ in per_sequence]
        rows.append([spec.label, f"{accuracy:.3f}", *(f"{count:g}" for count in [sum(failures), *failures])])
    return rows


class Supervision:
    """One tracker under the supervised protocol, by direct calls, with the boxes that the server sends."""

    def __init__(self, spec: TrackerSpec, sequence: Sequence, start: int) -> None:
        self._spec, self._sequence, self._start = spec, sequence, start
        self._tracker: Any = None
        self.failures = 0
        self.overlaps: list[tuple[float, float]] = []  # Of the upright box and of the rotated one.

    def step(self, index: int, frame: np.ndarray) -> None:
        sequence, tracker = self._sequence, self._tracker
        if tracker is None:
            if index >= self._start and sequence.labelled[index]:
                self._tracker, self._start, self._box = self._spec.create(), index, sequence.boxes[index]
                self._tracker.init(frame, tuple(self._box.tolist()))
            return
        self._box = _answer(tracker, frame, self._box)
        if not sequence.labelled[index]:
            return
        overlap = partial(pixel_overlap, other=sequence.regions[index], frame_size=sequence.frame_size)
        if not (upright := overlap(self._box)):
            self._tracker, self._start, self.failures = None, index + RESTART_DELAY, self.failures + 1
        elif index >= self._start + BURN_IN:
            rotated = getattr(tracker, "rotated_box", None)
            self.overlaps.append((upright, overlap(cv2.boxPoints(rotated)) if rotated else upright))


def mean_failures(specs: list[TrackerSpec], sequences: list[Sequence], _: Path) -> Rows:
    """Means over runs that start on each of the first five frames. Every frame is decoded once."""
    runs = [
        [[Supervision(spec, own, start) for own in sequences] for start in range(STARTS)] for spec in specs
    ]
    for place, sequence in enumerate(sequences):
        for index, frame in enumerate(sequence.frames()):
            for by_sequence in chain.from_iterable(runs):
                by_sequence[place].step(index, frame)
    rows = [["Tracker", "Accuracy", "As polygons", "Failures", "From each start", "Where"]]
    for spec, by_start in zip(specs, runs, strict=True):
        overlaps = [pair for run in chain.from_iterable(by_start) for pair in run.overlaps]
        failures = np.array([[run.failures for run in by_sequence] for by_sequence in by_start])
        totals, failed = failures.sum(axis=1), compress(sequences, failures.any(axis=0))
        accuracies = (f"{mean:.3f}" for mean in np.reshape(overlaps, (-1, 2)).mean(axis=0))
        details = ", ".join(map(str, totals)), ", ".join(sequence.name for sequence in failed)
        rows.append([spec.label, *accuracies, f"{totals.mean():.1f}", *details])
    return rows


def _answer(tracker: Any, frame: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Our best guess, or the last box that another's tracker found."""
    found = box_of(tracker.update(frame))
    return np.array(getattr(tracker, "box", last if found is None else found), float)


def start_boxes(specs: list[TrackerSpec], sequences: list[Sequence], _: Path) -> Rows:
    """Short runs by direct calls. As in VOT's expected overlap, frames after a failure count as 0."""
    rules = {"enclosing box": _enclosing, "polygon, equal area": upright_boxes, "mask, equal area": _as_mask}
    runs: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
    for frames, polygons in _rotated_clips(sequences):
        for spec, (label, rule) in product(specs, rules.items()):
            tracker, overlaps = spec.create(), np.zeros(len(frames) - 1)
            box = rule(polygons[0])
            tracker.init(frames[0], box)
            for index, (frame, polygon) in enumerate(zip(frames[1:], polygons[1:], strict=True)):
                box = _answer(tracker, frame, box)
                overlaps[index] = pixel_overlap(box, polygon, frame.shape[1::-1])
                if not overlaps[index]:
                    break
            runs[spec.label, label].append(overlaps)
    if not runs:
        raise ValueError("the dataset has no rotated boxes")
    rows = [["Tracker", "Start", "Runs", "Failed", "Mean overlap"]]
    for names, own in runs.items():
        rows.append([*names, str(len(own)), str(sum(not run[-1] for run in own)), f"{np.mean(own):.3f}"])
    return rows


def _rotated_clips(sequences: list[Sequence]) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
    """The frames and labels of clips that begin with a label far from upright."""
    for sequence in sequences:
        if sequence.polygons is None:
            continue
        window: deque[np.ndarray] = deque(maxlen=CLIP_FRAMES)
        for start, frame in enumerate(sequence.frames(), 1 - CLIP_FRAMES):
            window.append(frame)
            span = slice(start, start + CLIP_FRAMES)
            if start >= 0 and start % CLIP_SPACING == 0 and sequence.labelled[span].all():
                first = sequence.polygons[start]
                if _enclosing(first)[2:].prod() > ROTATED_EXCESS * polygon_area(first):
                    yield list(window), sequence.polygons[span]


def _enclosing(polygon: np.ndarray) -> np.ndarray:
    return np.concatenate([polygon.min(axis=0), np.ptp(polygon, axis=0)])


def _as_mask(polygon: np.ndarray) -> np.ndarray:
    corner = np.floor(polygon.min(axis=0))
    points = np.round(polygon - corner).astype(np.int32)
    mask = cv2.fillPoly(np.zeros(points.max(axis=0)[::-1] + 1, np.uint8), [points], (1,))
    return mask_box(mask) + np.array([*corner, 0, 0])


MEASURES = {
    "scores": toolkit_scores,
    "failures": mean_failures,
    "overhead": server_overhead,
    "start": start_boxes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder of annotated video")
    parser.add_argument("--tracker", action="append", metavar=TRACKER_SYNTAX, help="repeat for more")
    parser.add_argument("--sequence", action="append", default=[], help="a name, folder or wildcard")
    parser.add_argument("--models", type=Path, help="the folder of model files, ours too; adds cv2.Nano")
    parser.add_argument("--measure", choices=MEASURES, default="scores")
    arguments = parser.parse_args()
    names = arguments.tracker or [*cvcf.TRACKER_NAMES, *BASELINES]
    if arguments.models:
        os.environ["CVCF_MODELS"] = str(arguments.models.absolute())
        names = list(dict.fromkeys([*names, "cv2.Nano"]))
    specs = [parse_tracker(name, arguments.models) for name in names]
    sequences = load_dataset(arguments.dataset, arguments.sequence)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # Its networks warn each time they load.
    with tempfile.TemporaryDirectory() as folder, local_processes(1) as one_thread:
        head, *rows = one_thread.submit(MEASURES[arguments.measure], specs, sequences, Path(folder)).result()
    for row in (head, ["---"] * len(head), *rows):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"Error: {error}")
