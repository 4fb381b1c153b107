"""Fit the gate that says how much of a box refiner's box is taken, and write cvcf/scale/refiners/gate.json.

python benchmarks/fit_gate.py DATASET [DATASET ...] --work FOLDER

The trackers run with the present gate, and the next one gives their boxes the greatest mean overlap. FOLDER
gets a gate fitted without each fold of the videos, for honesty.py.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from replays import FOLDS, REPLAYS, decoded, folds_of, load_all, replay
from scipy.optimize import minimize
from scipy.special import expit

import cvcf
from cvcf.boxes import Pose
from cvcf.evaluation import Sequence
from cvcf.evaluation.regions import box_overlap
from cvcf.evaluation.running.executors import local_processes, usable_cores
from cvcf.evaluation.scoring.longterm import WRONG_OVERLAP
from cvcf.scale.refiners.blend import GATE_FILE, GATE_INPUTS, Blend, offsets

_FRAMES = 300
_RIDGE = 5e-4  # On the weights of standardised inputs.


class Examples(NamedTuple):
    """A row for each run of the refiner. Boxes are offsets from the one that the filters would have had."""

    inputs: np.ndarray
    network: np.ndarray
    truth: np.ndarray
    weights: np.ndarray


def blend_of(tracker: cvcf.Tracker) -> Blend:
    return cast(Blend, tracker._loop.follower.blend)


def collect(sequence: Sequence, kind: str) -> Examples | None:
    frames, truth = replay(kind, *decoded(sequence, _FRAMES))
    tracker, rows = cvcf.create("fast", refiner="vittrack"), []
    tracker.init(frames[0], truth[0])
    for frame, label in zip(frames[1:], truth[1:], strict=True):
        before = blend_of(tracker).disagreement
        found, _ = tracker.update(frame)
        pose, blend = tracker._loop.pose, blend_of(tracker)
        is_right = found and box_overlap(np.array(tracker.box), label) >= WRONG_OVERLAP
        if is_right and blend.disagreement is not before:
            true = offsets(Pose.from_box(label), pose.upright()) + blend.absorbed
            rows.append((blend.inputs, blend.disagreement, true, 1 / len(frames)))
    return Examples(*map(np.array, zip(*rows, strict=True))) if rows else None


def mean_overlap(examples: Examples, gate: np.ndarray) -> float:
    def boxes(rows: np.ndarray) -> np.ndarray:
        return np.hstack([rows[:, :2] - np.exp(rows[:, 2:]) / 2, np.exp(rows[:, 2:])])

    blended = expit(examples.inputs @ gate)[:, None] * examples.network
    return float(np.average(box_overlap(boxes(blended), boxes(examples.truth)), weights=examples.weights))


def fit(runs: list[Examples], path: Path) -> None:
    examples = Examples(*map(np.concatenate, zip(*runs, strict=True)))
    spread = examples.inputs.std(axis=0)
    gate = minimize(
        lambda gate: _RIDGE * np.sum((gate * spread) ** 2) - mean_overlap(examples, gate),
        np.zeros(len(GATE_INPUTS)),
        options={"gtol": 1e-6},
    ).x
    path.write_text(json.dumps(dict(zip(GATE_INPUTS, gate.round(3).tolist(), strict=True))) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", nargs="+", type=Path, help="folders of annotated video")
    parser.add_argument("--work", type=Path, required=True, help="the folder of fit_score.py")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    sequences = load_all(arguments.datasets)
    with local_processes(usable_cores()) as pool:
        each = pool.map(collect, sequences, np.resize(REPLAYS, len(sequences)).tolist())
        runs = [(fold, run) for fold, run in zip(folds_of(sequences), each, strict=True) if run]
    for fold in range(FOLDS):
        fit([run for own, run in runs if own != fold], arguments.work / f"gate-without-{fold}.json")
    fit([run for _, run in runs], GATE_FILE)


if __name__ == "__main__":
    main()
