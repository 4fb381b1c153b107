"""Accuracy and failures under VOT's supervised protocol, run and scored by the official toolkit.

python benchmarks/vot_supervised.py DATASET --models FOLDER
python benchmarks/vot_supervised.py DATASET --tracker fast --measure overhead
python benchmarks/vot_supervised.py DATASET --tracker fast --measure start
"""

import argparse
import json
import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any

import cv2
import numpy as np
import yaml
from rich.console import Console
from rich.table import Column, Table
lazy from vot.region import Rectangle
lazy from vot.tracker import ObjectStatus
lazy from vot.workspace import Workspace

import cvcf
from cvcf.cli.eval import TRACKER_SYNTAX, parse_tracker
from cvcf.evaluation import Sequence, TrackerSpec, load_dataset
from cvcf.evaluation.regions import pixel_overlap, polygon_area, upright_boxes
from cvcf.evaluation.running.executors import local_processes
from cvcf.video import read_image
from vot_integration.registry import identifier
from vot_integration.server import mask_box
from vot_integration.stacks import STACK_FILE
from vot_integration.workspace import write_workspace

BASELINES = ["cv2.KCF", "cv2.CSRT"]
CLIP_FRAMES, CLIP_SPACING, ROTATED_EXCESS = 50, 5, 1.2
# The least that a tracker in another process can do: wake on a byte, work, and answer with a byte.
BARE_LOOP = """
import os, pickle, sys
from cvcf.video import read_image
spec, paths, box = pickle.load(sys.stdin.buffer)
tracker = spec.create()
tracker.init(read_image(paths[0]), box)
for path in paths[1:]:
    os.write(1, b"\\n")
    os.read(0, 1)
    tracker.update(read_image(path))
os.write(1, b"\\n")
"""

Rows = list[list[str]]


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


def server_overhead(specs: list[TrackerSpec], sequences: list[Sequence], workspace: Path) -> Rows:
    """Median milliseconds a frame: of direct calls, and what each way to another process adds to them."""
    write_workspace(sequences, workspace, trackers=specs)
    toolkit = Workspace.load(str(workspace))
    rows = [["Tracker", "Frames", "Direct", "+ bare pipe", "+ server", "+ toolkit's client"]]
    for spec in specs:
        entry = toolkit.registry[identifier(spec)]
        times = 1000 * np.concatenate([_time_frames(spec, entry, sequence) for sequence in toolkit.dataset])
        steps = np.median(np.diff(times, prepend=0), axis=0)
        rows.append([spec.label, str(len(times)), *(f"{ms:.2f}" for ms in steps)])
    return rows


def _time_frames(spec: TrackerSpec, entry: Any, sequence: Any) -> np.ndarray:
    """Four copies of a tracker get each frame in random order, so that all meet the same machine load."""
    first = Rectangle.convert(sequence.groundtruth(0))
    box = tuple(map(round, (first.x, first.y, first.width, first.height)))
    frames = list(sequence)
    paths = [Path(frame.filename()) for frame in frames]
    tracker = spec.create()
    tracker.init(read_image(paths[0]), box)
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with (
        start([sys.executable, "-c", BARE_LOOP]) as bare,
        start(shlex.split(entry.describe()["command"])) as server,
        entry.runtime() as runtime,
    ):
        _ask(bare, pickle.dumps((spec, paths, box)))
        _ask(server, b"")
        _ask(server, f'@@TRAX:initialize "{",".join(map(str, box))}"\n'.encode() + _request(paths[0]))
        runtime.initialize(frames[0], [ObjectStatus(Rectangle(*box), {})])
        ways = (
            lambda index: tracker.update(read_image(paths[index])),
            lambda index: _ask(bare, b"\n"),
            lambda index: _ask(server, _request(paths[index])),
            lambda index: runtime.update(frames[index], []),
        )
        seconds, shuffler = np.zeros((len(frames), len(ways))), np.random.default_rng(0)
        for index in range(1, len(frames)):
            for way in shuffler.permutation(len(ways)):
                began = perf_counter()
                ways[way](index)
                seconds[index, way] = perf_counter() - began
    return seconds[1:]


def _request(path: Path) -> bytes:
    return f'@@TRAX:frame "file://{path}"\n'.encode()


def _ask(process: Any, message: bytes) -> None:
    process.stdin.write(message)
    process.stdin.flush()
    if not process.stdout.readline():
        raise OSError("a timed process ended early")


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
                found, shown = tracker.update(frame)
                box = np.array(getattr(tracker, "box", shown if found else box), float)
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


MEASURES = {"scores": toolkit_scores, "overhead": server_overhead, "start": start_boxes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder of annotated video")
    parser.add_argument("--tracker", action="append", metavar=TRACKER_SYNTAX, help="repeat for more")
    parser.add_argument("--sequence", action="append", default=[], help="a name, folder or wildcard")
    parser.add_argument("--models", type=Path, help="the folder of model files; adds cv2.Nano")
    parser.add_argument("--measure", choices=MEASURES, default="scores")
    arguments = parser.parse_args()
    names = arguments.tracker or [*cvcf.TRACKER_NAMES, *BASELINES, *["cv2.Nano"] * bool(arguments.models)]
    specs = [parse_tracker(name, arguments.models) for name in names]
    sequences = load_dataset(arguments.dataset, arguments.sequence)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # Its networks warn each time they load.
    with tempfile.TemporaryDirectory() as folder, local_processes(1) as one_thread:
        head, *rows = one_thread.submit(MEASURES[arguments.measure], specs, sequences, Path(folder)).result()
    table = Table(head[0], *(Column(heading, justify="right") for heading in head[1:]), box=None)
    for row in rows:
        table.add_row(*row)
    Console(width=10_000, markup=False, emoji=False, highlight=False).print(table)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"Error: {error}")
