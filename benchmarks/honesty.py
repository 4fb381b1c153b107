"""Whether `found` and the score can be believed: wrong, missed and absent frames, and the reliability curve.

python benchmarks/honesty.py DATASET --held-out FOLDER [--tracker NAME ...] [--plot reliability.png]

With the FOLDER of fit_score.py, each video is tracked with a model that was fitted without it.
"""

import argparse
import json
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from disturbances import Boxes, Image
from matplotlib.figure import Figure
from replays import REPLAYS, decoded, replay, scene_of

from cvcf.cli.eval import TRACKER_SYNTAX, parse_tracker
from cvcf.confidence.model import load_model
from cvcf.evaluation import Sequence, TrackerSpec, load_dataset
from cvcf.evaluation.regions import box_overlap
from cvcf.evaluation.running.executors import local_processes, usable_cores
from cvcf.evaluation.scoring.longterm import WRONG_OVERLAP, Frames, shares
from cvcf.evaluation.scoring.metrics import success_curve
from cvcf.scale.refiners.blend import load_gate

SURE = 0.9
REPLAYED_FRAMES = 600  # The plain run takes all.
BINS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 1.001])


class Run(NamedTuple):
    frames: Frames
    on_target: np.ndarray
    """Whether the best guess was, reported or not."""


def follow(spec: TrackerSpec, frames: list[Image], truth: Boxes, model: Path | None) -> Run:
    tracker = spec.create()
    tracker.init(frames[0], tuple(truth[0]))
    if model and (loop := getattr(tracker, "_loop", None)):
        loop.judge.model = load_model(model)
        if loop.follower.blend:
            loop.follower.blend.gate = load_gate(model.with_name(f"gate-{model.name}"))
    found, boxes, guesses, scores = [True], [truth[0]], [truth[0]], [1.0]
    for frame in frames[1:]:
        ok, box = tracker.update(frame)
        found.append(ok)
        boxes.append(box if ok else boxes[-1])
        guesses.append(getattr(tracker, "box", boxes[-1]))
        scores.append(getattr(tracker, "getTrackingScore", lambda: np.nan)())
    overlaps, guessed = (box_overlap(np.array(own, float), truth) for own in (boxes, guesses))
    return Run(
        Frames(np.isfinite(truth[:, 0]), np.array(found), overlaps, np.array(scores)),
        guessed >= WRONG_OVERLAP,
    )


def runs_of(
    sequence: Sequence, specs: list[TrackerSpec], kinds: list[str], model: Path | None
) -> list[list[Run]]:
    """By tracker and kind of replay."""
    frames, truth = decoded(sequence, None)
    clips = [replay(k, frames[: (n := None if k == "plain" else REPLAYED_FRAMES)], truth[:n]) for k in kinds]
    return [[follow(spec, *clip, model) for clip in clips] for spec in specs]


def pooled(runs: list[Run]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every frame's score, whether it was on the target, and a weight by which each run counts alike."""
    weights = [np.full(len(run.on_target), 1 / len(run.on_target)) for run in runs]
    parts = ([run.frames.scores for run in runs], [run.on_target for run in runs], weights)
    scores, on_target, weight = map(np.concatenate, parts)
    return scores, on_target, weight


def cells(runs: list[Run]) -> list[str]:
    each = [shares(run.frames) for run in runs]
    wrong, missed, absent = (
        np.mean([own for row in each if (own := row[key]) is not None] or [np.nan]) for key in each[0]
    )
    auc = np.mean([success_curve(run.frames.overlaps[run.frames.present]).mean() for run in runs])
    scores, on_target, weights = pooled(runs)
    sure, both = weights[scores > SURE].sum() or np.nan, weights[(scores > SURE) & on_target].sum()
    percents = (
        wrong,
        wrong + missed,
        absent,
        both / sure,
        both / weights[on_target].sum() if sure > 0 else sure,
    )
    return [f"{auc:.3f}", *("-" if np.isnan(value) else f"{100 * value:.1f}" for value in percents)]


def reliability_plot(runs: dict[str, list[Run]]) -> Figure:
    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.add_subplot(
        xlabel="Score", ylabel="Share of frames on the target", xlim=(0, 1), ylim=(0, 1)
    )
    axes.plot([0, 1], [0, 1], color="lightgrey")
    for label, own in runs.items():
        scores, on_target, weights = pooled(own)
        total, x, y = (np.histogram(scores, BINS, weights=weights * v)[0] for v in (1, scores, on_target))
        if (filled := total > 0).any():
            axes.plot(x[filled] / total[filled], y[filled] / total[filled], "o-", label=label, clip_on=False)
    axes.legend()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder of annotated video")
    parser.add_argument("--tracker", action="append", metavar=TRACKER_SYNTAX, help="repeat for more")
    parser.add_argument("--models", type=Path, help="the folder of model files for cv2.Vit and cv2.Nano")
    parser.add_argument(
        "--held-out", type=Path, help="fit_score.py's folder; without it, the shipped model runs"
    )
    parser.add_argument(
        "--replays", action="store_true", help="also run mirrored, reversed and from later on"
    )
    parser.add_argument("--plot", type=Path, help="draw the reliability curve of all runs")
    arguments = parser.parse_args()
    sequences, kinds = load_dataset(arguments.dataset), list(REPLAYS if arguments.replays else REPLAYS[:1])
    specs = [parse_tracker(name, arguments.models) for name in arguments.tracker or ["fast", "kcf", "fusion"]]
    models: list[Path | None] = [None] * len(sequences)
    if folder := arguments.held_out:
        folds = json.loads((folder / "folds.json").read_bytes())
        models = [folder / f"without-{folds[scene_of(sequence)]}.json" for sequence in sequences]
    with local_processes(usable_cores()) as pool:
        results = list(pool.map(runs_of, sequences, repeat(specs), repeat(kinds), models))
    print("| Tracker | Runs | AUC | Wrong | Wrong or missed | Absent | Sure and right | Right and sure |")
    print("|---" * 8 + "|")
    every = {spec.label: [run for own in results for run in own[i]] for i, spec in enumerate(specs)}
    for label, runs in every.items():
        for name, chosen in {
            "plain": runs[:: len(kinds)],
            **({"all four": runs} if kinds[1:] else {}),
        }.items():
            print(f"| `{label}` | {name} |", " | ".join(cells(chosen)), "|")
    if arguments.plot:
        reliability_plot(every).savefig(arguments.plot, dpi=110)


if __name__ == "__main__":
    main()
