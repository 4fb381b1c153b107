"""Fit the model that turns cues into the score, and write cvcf/confidence/model.json.

python benchmarks/fit_score.py DATASET [DATASET ...] --work FOLDER

What a tracker meets depends on its own verdicts, so the fit goes in rounds (DAgger): the trackers run with
the last round's model, and the next is fitted to all examples so far. FOLDER keeps the rounds and, for
honesty.py, a model fitted without each fold of the videos. Each video is run with the model that left it out.
"""

import argparse
import json
import pickle
import warnings
from itertools import repeat
from pathlib import Path

import numpy as np
from replays import FOLDS, folds_of, load_all, scene_of
from score_examples import Examples, Plan, collect
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from cvcf.confidence.model import INPUTS, MODEL_FILE
from cvcf.evaluation.running.executors import local_processes, usable_cores

_USUAL = [Plan("fast", 1, 400, 6), Plan("fast", 2, 250, 4), Plan("fast", 3, 250, 0), Plan("fast", 5, 100, 0)]
_SLOPPY = [Plan("fast", 1, 150, 0, 0.5), Plan("fast", 2, 100, 0, 0.5), Plan("fast", 2, 100, 0, 0.7)]
_DEEP = [Plan("fusion", 4, 80, 0), Plan("fusion", 2, 70, 0, 0.5), Plan("precise", 3, 70, 0, 0.3)]
ROUNDS = (
    [Plan("fast", 2, 200, 4), Plan("kcf", 2, 100, 2), _SLOPPY[1]],
    [*_USUAL[1:], *_SLOPPY[1:], Plan("dcf", 2, 120, 2), Plan("precise", 2, 90, 1)],
    [*_USUAL, *_SLOPPY, *_DEEP, Plan("kcf", 1, 200, 2), Plan("fusion", 2, 90, 2)],
    [*_USUAL, *_SLOPPY, *_DEEP, Plan("kcf", 3, 120, 2), Plan("precise", 1, 80, 1)],
    [Plan(name, 1, 90, 0, rare=True) for name in ("fast", "kcf", "fast", "kcf", "fast")],
    [plan._replace(forks=0) for plan in (*_USUAL * 2, *_SLOPPY, Plan("kcf", 2, 150, 0), _DEEP[2])],
)
ON_TARGET, CENTRED = 0.1, 0.3  # Overlaps.
_RUN_WEIGHT = 60  # In frames: a long video counts for no more than this.
# By kind of run. The rare scenes have one round only, and make up for it.
_WEIGHTS = {"real": 1.4, "scenery": 0.5, "flight": 0.75, "passage": 1.2, "experiment": 2, "covering": 4}
_DISTURBED = 1.5
_CAUTION = 1.8  # Divides the odds. Development sets are easier than users' video.
_EXAMPLES = 200_000  # Drawn for a fit.
_EPOCHS = 16
_MEMBERS, _UNITS, _DECAY = 4, 16, 0.5  # A few small perceptrons, whose log-odds are averaged.
# The first round needs some model: one unit that never switches off, on a guess of what matters.
_GUESS = {"response": 4, "palette_recent": 8, "thumbnail_last": 3, "shape_verifier": 2, "palette_verifier": 3}
_GUESS |= {"searching": -4, "nearness": 1, "bias": 15}


def weighted(runs: list[Examples]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, labels and weights. A candidate that only grazes the target is neither right nor wrong."""
    inputs = np.concatenate([run.inputs for run in runs])
    overlaps = np.concatenate([run.overlaps for run in runs])
    searches = [run.inputs[:, INPUTS.index("searching")] > 0 for run in runs]
    counts = np.concatenate([np.where(own, own.sum(), (~own).sum()) for own in searches])
    labels = overlaps >= ON_TARGET
    known = np.isfinite(overlaps) & ~(np.concatenate(searches) & labels & (overlaps < CENTRED))
    weights = np.minimum(_RUN_WEIGHT / counts, 1) * known
    weights *= np.concatenate([np.full(len(run.inputs), _WEIGHTS.get(run.kind, _DISTURBED)) for run in runs])
    chances = np.minimum(weights * _EXAMPLES / weights.sum() * np.where(labels, 1, 1.5), 1)
    drawn = np.random.default_rng(0).random(len(chances)) < chances
    weights = weights[drawn] / chances[drawn]
    return inputs[drawn], labels[drawn], weights / weights.mean()


def fit(runs: list[Examples], path: Path) -> None:
    inputs, labels, weights = weighted(runs)
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    hidden, output, bias = [], [], -np.log(_CAUTION)
    for seed in range(_MEMBERS):
        member = MLPClassifier(
            (_UNITS,),
            alpha=_DECAY,
            batch_size=512,
            learning_rate_init=2e-3,
            max_iter=_EPOCHS,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            member.fit((inputs - mean) / deviation, labels, sample_weight=weights)
        first = member.coefs_[0] / deviation[:, None]
        hidden.append(np.vstack([first, member.intercepts_[0] - mean @ first]))
        output += (member.coefs_[1][:, 0] / _MEMBERS).tolist()
        bias += member.intercepts_[1][0] / _MEMBERS
    write(np.hstack(hidden), [*output, bias], path)


def write(hidden: np.ndarray, output: list[float], path: Path) -> None:
    def row(values: np.ndarray | list[float]) -> str:
        return json.dumps([round(float(value), 4) + 0.0 for value in values])

    lines = ",\n".join(f'  "{name}": {row(own)}' for name, own in zip((*INPUTS, "bias"), hidden, strict=True))
    path.write_text(f'{{"hidden": {{\n{lines}\n}},\n"output": {row(output)}}}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", nargs="+", type=Path, help="folders of annotated video")
    parser.add_argument(
        "--work", type=Path, required=True, help="a run resumes from the rounds in this folder"
    )
    parser.add_argument("--rounds", type=int, default=len(ROUNDS), help="stop after so many")
    arguments = parser.parse_args()
    work, sequences = arguments.work, load_all(arguments.datasets)
    work.mkdir(parents=True, exist_ok=True)
    folds, runs = folds_of(sequences), []
    (work / "folds.json").write_text(json.dumps(dict(zip(map(scene_of, sequences), folds, strict=True))))
    models = [work / f"guess-{fold}.json" for fold in range(FOLDS)]
    for model in models:
        write(np.array([[_GUESS.get(name, 0)] for name in (*INPUTS, "bias")]), [1, -20], model)
    with local_processes(usable_cores()) as pool:
        for number, plans in enumerate(ROUNDS[: arguments.rounds]):
            if not (stored := work / f"round-{number}.pickle").exists():
                others = [
                    sequences[(i + (number + 2) * len(folds) // 7) % len(folds)] for i in range(len(folds))
                ]
                seeds = range(number * len(folds), (number + 1) * len(folds))
                each = pool.map(collect, sequences, others, repeat(plans), [models[f] for f in folds], seeds)
                stored.write_bytes(pickle.dumps(list(each)))
            runs += [
                (f, run)
                for f, own in zip(folds, pickle.loads(stored.read_bytes()), strict=True)
                for run in own
            ]
            models = [work / f"round-{number}-without-{fold}.json" for fold in range(FOLDS)]
            subsets = [[run for own, run in runs if own != fold] for fold in range(FOLDS)]
            for future in [
                pool.submit(fit, *job) for job in zip(subsets, models, strict=True) if not job[1].exists()
            ]:
                future.result()
            print(f"Round {number}: {sum(len(run.inputs) for _, run in runs)} examples", flush=True)
    for fold, model in enumerate(models):
        model.copy(work / f"without-{fold}.json")
    fit([run for _, run in runs], MODEL_FILE)


if __name__ == "__main__":
    main()
