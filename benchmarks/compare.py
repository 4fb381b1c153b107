"""Accuracy and speed of cvcf's trackers beside OpenCV's, in one run on one thread.

python benchmarks/compare.py DATASET --models FOLDER --json figures.json --plot figures.svg
python benchmarks/compare.py --from-json figures.json --plot figures.png
"""

import argparse
import json
import sys
from collections.abc import Iterator
from copy import replace
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

import cvcf
from cvcf.cli.eval import TRACKER_SYNTAX, parse_tracker
from cvcf.evaluation import Sequence, TrackerSpec, load_dataset
from cvcf.evaluation.running.executors import local_processes
from cvcf.evaluation.running.protocols import starts
from cvcf.evaluation.running.recorder import Recorder
from cvcf.evaluation.scoring.metrics import curve_scores, curves, geometric_mean, mean_update_seconds
from cvcf.evaluation.trajectory import Trajectory
lazy from cvcf.evaluation.report.plots import speed_plot

DEFAULT_TRACKERS = [*cvcf.TRACKER_NAMES, "cv2.MOSSE", "cv2.KCF", "cv2.CSRT"]
TRACKERS_WITH_MODELS = ["cv2.Vit", "cv2.Nano"]
BASELINES = ["cv2.MOSSE", "cv2.KCF", "cv2.CSRT", "cv2.Nano"]
BATCH_BYTES = 256 << 20


@dataclass
class TargetFigures:
    auc: float
    ms: float | None
    """The mean successful update; None if there was none."""
    is_otb: bool
    all_ms: float | None = None
    """The mean of all updates, lost ones too."""


@dataclass
class TrackerFigures:
    targets: dict[str, TargetFigures]
    p99_ms: float | None

    def auc(self, otb_only: bool = False) -> float | None:
        scores = [target.auc for target in self.targets.values() if target.is_otb or not otb_only]
        return float(np.mean(scores)) if scores else None

    @property
    def ms(self) -> float | None:
        return geometric_mean(target.ms for target in self.targets.values())

    def speed_over(self, other: TrackerFigures) -> float | None:
        """Over the targets on which both were timed."""
        pairs = ((other.targets[name].ms, target.ms) for name, target in self.targets.items())
        return geometric_mean(theirs / ours for theirs, ours in pairs if theirs and ours)


def batches(frames: Iterator[np.ndarray]) -> Iterator[list[np.ndarray]]:
    batch = []
    for frame in frames:
        batch.append(frame)
        if len(batch) * frame.nbytes >= BATCH_BYTES:
            yield batch
            batch = []
    yield batch


def run_side_by_side(specs: list[TrackerSpec], sequence: Sequence) -> list[Trajectory]:
    """Decode once; the trackers take turns on each batch of frames, so they meet the same machine load."""
    [(start, box)] = starts("ope", sequence)
    recorders = [Recorder(spec.create, len(sequence) - start) for spec in specs]
    frames = sequence.frames(start)
    first = next(frames)
    for recorder in recorders:
        recorder.start(first, box)
    for batch in batches(frames):
        for recorder in recorders:
            for frame in batch:
                recorder.update(frame)
    return [recorder.trajectory for recorder in recorders]


def measure(specs: list[TrackerSpec], sequences: list[Sequence]) -> dict[str, TrackerFigures]:
    if len({spec.label for spec in specs}) < len(specs):
        raise ValueError("two trackers have the same label")
    with local_processes(1) as one_thread:
        runs = [
            one_thread.submit(run_side_by_side, specs, sequence).result()
            for sequence in track(sequences, "Tracking", console=Console(stderr=True), auto_refresh=False)
        ]
    by_tracker = zip(*runs, strict=True)
    return {spec.label: summarise(sequences, list(own)) for spec, own in zip(specs, by_tracker, strict=True)}


def summarise(sequences: list[Sequence], runs: list[Trajectory]) -> TrackerFigures:
    targets = {}
    for sequence, run in zip(sequences, runs, strict=True):
        seconds = mean_update_seconds([run])
        targets[sequence.name] = TargetFigures(
            auc=curve_scores(*curves(sequence, [run]))["auc"],
            ms=seconds and 1000 * seconds,
            is_otb=sequence.layout == "otb" and bool(sequence.attributes),  # Others borrow OTB's layout.
            all_ms=1000 * float(run.seconds[1:].mean()) if len(run) > 1 else None,
        )
    updates = np.concatenate([run.update_seconds for run in runs])
    return TrackerFigures(targets, 1000 * float(np.percentile(updates, 99)) if updates.size else None)


def print_table(figures: dict[str, TrackerFigures]) -> None:
    targets = next(iter(figures.values())).targets.values()
    baselines, otb = [name for name in BASELINES if name in figures], sum(target.is_otb for target in targets)
    headings = ["Tracker", f"AUC, all {len(targets)}", *[f"AUC, {otb} OTB"] * bool(otb)]
    headings += ["ms", "with losses", "99th percentile", *(f"Over {name[4:]}" for name in baselines)]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    for label, own in figures.items():
        cells = [(own.auc(), "{:.3f}"), *[(own.auc(otb_only=True), "{:.3f}")] * bool(otb)]
        times = [own.ms, geometric_mean(target.all_ms for target in own.targets.values()), own.p99_ms]
        cells += [
            (value, "{:.2f}") for value in times + [own.speed_over(figures[name]) for name in baselines]
        ]
        print(
            f"| `{label}` |", " | ".join("-" if value is None else f.format(value) for value, f in cells), "|"
        )


def plot(figures: dict[str, TrackerFigures], path: Path) -> None:
    points = {label: (own.ms, own.auc() or 0.0) for label, own in figures.items() if own.ms}
    speed_plot(points).savefig(path, dpi=150)


def save(figures: dict[str, TrackerFigures], path: Path) -> None:
    path.write_text(json.dumps({label: asdict(own) for label, own in figures.items()}, indent=1) + "\n")


def load(path: Path) -> dict[str, TrackerFigures]:
    try:
        return {
            label: TrackerFigures(
                {name: TargetFigures(**t) for name, t in own["targets"].items()}, own["p99_ms"]
            )
            for label, own in json.loads(path.read_text()).items()
        }
    except KeyError, TypeError, AttributeError, json.JSONDecodeError:
        raise ValueError(f"{path} was not written by --json") from None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("dataset", nargs="?", type=Path, help="a folder of annotated video")
    source.add_argument("--from-json", type=Path, help="show saved figures instead of measuring")
    parser.add_argument("--tracker", action="append", metavar=TRACKER_SYNTAX, help="repeat for more")
    parser.add_argument("--sequence", action="append", default=[], help="a name, folder or wildcard")
    parser.add_argument("--frames", type=int, help="take only so many of each video")
    parser.add_argument("--models", type=Path, help="the folder of model files for cv2.Vit and cv2.Nano")
    parser.add_argument("--json", type=Path, help="save the figures of every target")
    parser.add_argument("--plot", type=Path, help="draw accuracy against speed, as .png or .svg")
    arguments = parser.parse_args()
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg"):
        parser.error("--plot takes a .png or .svg file")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # Its networks warn each time they load.
    for path in filter(None, (arguments.json, arguments.plot)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if arguments.from_json:
        figures = load(arguments.from_json)
    else:
        names = arguments.tracker or [
            *DEFAULT_TRACKERS,
            *(TRACKERS_WITH_MODELS if arguments.models else []),
        ]
        specs = [parse_tracker(name, arguments.models) for name in names]
        sequences = load_dataset(arguments.dataset, arguments.sequence)
        if most := arguments.frames:
            sequences = [
                replace(s, boxes=s.boxes[:most], polygons=None, reaches_end=False) for s in sequences
            ]
        figures = measure(specs, sequences)
    print_table(figures)
    if arguments.json:
        save(figures, arguments.json)
    if arguments.plot:
        plot(figures, arguments.plot)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, ImportError, cv2.error) as error:
        sys.exit(f"Error: {error}")
