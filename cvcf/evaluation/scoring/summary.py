"""From trajectories to the figures of `summary.json`. Nothing here runs a tracker."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.scoring import longterm, metrics, vot
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Outcome, State, Trajectory

type Scores = dict[str, Any]


class _Curves(NamedTuple):
    success: np.ndarray
    precision: np.ndarray
    norm_precision: np.ndarray


_THRESHOLDS = metrics.OVERLAP_THRESHOLDS, metrics.DISTANCE_THRESHOLDS, metrics.NORMALISED_THRESHOLDS
_NO_HITS = _Curves(*(np.zeros(len(thresholds)) for thresholds in _THRESHOLDS))
_RANKS = ("accuracy_rank", "robustness_rank", "final_rank")
_VOT_SCORES = ("accuracy", "failures", "total_failures", "reliability", "eao", *_RANKS)


def score(
    sequences: list[Sequence], outcomes: dict[str, dict[str, Outcome]], protocol: Protocol
) -> dict[str, Scores]:
    """Each tracker's figures, from its outcomes by sequence name.

    A sequence that failed scores 0. VOT's figures have no such worst value, so they are withheld.
    """
    by_name = {sequence.name: sequence for sequence in sequences}
    summary = {label: _tracker_scores(by_name, own, protocol) for label, own in outcomes.items()}
    if protocol == "vot":
        _add_vot_scores(summary, sequences, outcomes)
        return summary
    for label, scores in summary.items():
        scored = {name: own for name, own in outcomes[label].items() if name not in scores["unlabelled"]}
        _add_longterm_scores(scores, by_name, scored)
        if protocol == "ope":
            _add_got10k_scores(scores, by_name, scored)
    return summary


def _tracker_scores(
    sequences: dict[str, Sequence], outcomes: dict[str, Outcome], protocol: Protocol
) -> Scores:
    rows: dict[str, Scores] = {}
    curves: dict[str, _Curves] = {}
    for name, outcome in sorted(outcomes.items()):
        if isinstance(outcome, str):
            curves[name] = _NO_HITS
        elif _can_be_scored(sequences[name]):
            sequence = sequences[name]
            normalised = metrics.normalised_curve(sequence, outcome)
            curves[name] = _Curves(*metrics.curves(sequence, outcome), normalised)
        rows[name] = _figures(curves[name]) if name in curves else {}
        if protocol == "alov" and name in curves:
            runs = [] if isinstance(outcome, str) else outcome
            rows[name]["f_score"] = _mean(metrics.f_score(sequences[name], run) for run in runs) or 0.0
        rows[name]["fps"] = None if isinstance(outcome, str) else _fps(outcome)

    averaged = ["auc", "op", "dp", "norm_dp", "norm_auc"] + ["f_score"] * (protocol == "alov")
    scores: Scores = {key: _mean(rows[name][key] for name in curves) for key in averaged}
    groups: dict[str, list[_Curves]] = {}
    for name in filter(sequences.__contains__, curves):
        for attribute in sequences[name].attributes:
            groups.setdefault(attribute, []).append(curves[name])
    return scores | {
        "fps": metrics.geometric_mean(row["fps"] for row in rows.values()) or _fps_while_lost(outcomes),
        "protocol": protocol,
        "layouts": sorted({sequence.layout for sequence in sequences.values()}),
        "failed": {name: outcome for name, outcome in sorted(outcomes.items()) if isinstance(outcome, str)},
        "unlabelled": [name for name in rows if name not in curves],
        "sequences": rows,
        "attributes": {
            attribute: {"count": len(group)} | _mean_curves(group)
            for attribute, group in sorted(groups.items())
        },
        **(_mean_curves(list(curves.values())) if curves else {}),
    }


def _can_be_scored(sequence: Sequence) -> bool:
    """A test split gives only the box to start from."""
    return bool(sequence.labelled.sum() > 1)


def _fps(runs: list[Trajectory]) -> float | None:
    seconds = metrics.mean_update_seconds(runs)
    return seconds and 1 / seconds


def _fps_while_lost(outcomes: dict[str, Outcome]) -> float | None:
    """The speed of a tracker that never found its target."""
    runs = [run for outcome in outcomes.values() if not isinstance(outcome, str) for run in outcome]
    seconds = _mean(time for run in runs for time in run.seconds[run.states == State.LOST] if time > 0)
    return seconds and 1 / seconds


def _mean(values: Iterable[float]) -> float | None:
    values = list(values)
    return float(np.mean(values)) if values else None


def _figures(curves: _Curves) -> Scores:
    normalised = metrics.normalised_scores(curves.norm_precision)
    return metrics.curve_scores(curves.success, curves.precision) | normalised


def _mean_curves(group: list[_Curves]) -> Scores:
    mean = _Curves(*(np.mean(curves, axis=0) for curves in zip(*group, strict=True)))
    return _figures(mean) | {name: curve.tolist() for name, curve in mean._asdict().items()}


def _add_longterm_scores(
    scores: Scores, sequences: dict[str, Sequence], outcomes: dict[str, Outcome]
) -> None:
    rows, everything = scores["sequences"], []
    for name, runs in outcomes.items():
        frames = None if isinstance(runs, str) else longterm.frames_of(sequences[name], runs)
        has_absence = name in sequences and sequences[name].absent.any()
        worst = {"wrong": 1.0, "missed": 1.0, "absent": 0.0 if has_absence else None}
        rows[name] |= (longterm.shares(frames) if frames else worst) | longterm.precision_recall([frames])
        everything.append(frames)
    for key in longterm.SHARES:
        scores[key] = _mean(rows[name][key] for name in outcomes if rows[name][key] is not None)
    scores |= longterm.precision_recall(everything) if everything else dict.fromkeys(longterm.FIGURES)


def _add_got10k_scores(scores: Scores, sequences: dict[str, Sequence], outcomes: dict[str, Outcome]) -> None:
    pooled = []
    for name, runs in outcomes.items():
        if (sequence := sequences.get(name)) and sequence.layout == "got10k":
            nothing = np.zeros(np.count_nonzero(~sequence.absent[1:]))
            pooled.append(nothing if isinstance(runs, str) else metrics.got10k_overlaps(sequence, runs))
            scores["sequences"][name] |= metrics.got10k_scores(pooled[-1])
    if pooled:
        figures = metrics.got10k_scores(np.concatenate(pooled))
        # A sequence that could not be read has an unknown weight in the pool.
        scores |= figures if outcomes.keys() <= sequences.keys() else dict.fromkeys(figures)


def _add_vot_scores(
    summary: dict[str, Scores], sequences: list[Sequence], outcomes: dict[str, dict[str, Outcome]]
) -> None:
    complete = {}
    for label, scores in summary.items():
        results = [
            vot.supervised(sequence, runs)
            for sequence in filter(_can_be_scored, sequences)
            if not isinstance(runs := outcomes[label][sequence.name], str)
        ]
        for result in results:
            row = scores["sequences"][result.sequence.name]
            row |= {"accuracy": result.accuracy, "failures": float(result.failures.mean())}
        scores |= dict.fromkeys(_VOT_SCORES) | {"tags": {}}
        if results and not scores["failed"]:
            scores |= vot.dataset_scores(results) | {"tags": vot.tag_scores(results)}
            complete[label] = results
    if complete:
        by_sequence = [vot.ranks(list(results)) for results in zip(*complete.values(), strict=True)]
        for label, pair in zip(complete, np.mean(by_sequence, axis=0), strict=True):
            summary[label] |= zip(_RANKS, (*pair.tolist(), float(pair.mean())), strict=True)
