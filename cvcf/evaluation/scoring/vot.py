"""The scores of VOT2015: accuracy, failures, expected average overlap, and ranks."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
lazy from scipy.stats import mannwhitneyu, rankdata, wilcoxon

from cvcf.evaluation.regions import pixel_overlap
from cvcf.evaluation.running.protocols import VOT_REPETITIONS
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import State, Trajectory

_BURN_IN = 10
_SENSITIVITY = 30
_EAO_LENGTHS = slice(108, 372)
_SIGNIFICANCE = 0.05


class Supervised(NamedTuple):
    """A tracker's repetitions on one sequence; arrays are (repetitions, frames)."""

    sequence: Sequence
    states: np.ndarray
    overlaps: np.ndarray
    counted: np.ndarray
    """The frames that accuracy is made of."""

    @property
    def accuracy(self) -> float:
        """The mean overlap of the counted frames, averaged over the repetitions."""
        totals = (self.overlaps * self.counted).sum(axis=1)
        return float((totals / np.maximum(self.counted.sum(axis=1), 1)).mean())

    @property
    def failures(self) -> np.ndarray:
        """The number in each repetition."""
        return (self.states == State.FAILED).sum(axis=1)

    @property
    def frame_overlaps(self) -> np.ndarray:
        """Averaged over the repetitions; NaN where none counts."""
        with np.errstate(invalid="ignore"):
            return (self.overlaps * self.counted).sum(axis=0) / self.counted.sum(axis=0)


def supervised(sequence: Sequence, runs: list[Trajectory]) -> Supervised:
    """Measure the runs of VOT's protocol on one sequence."""
    states = np.array([run.states for run in runs])
    counted = (states > State.FAILED) & sequence.labelled
    overlaps = np.zeros(states.shape)
    for index, run in enumerate(runs):
        regions = run.boxes if run.polygons is None else run.polygons
        for frame in np.flatnonzero(counted[index]):
            overlaps[index, frame] = pixel_overlap(
                regions[frame], sequence.regions[frame], sequence.frame_size
            )
    for repetition, start in np.argwhere(states == State.STARTED):
        counted[repetition, start : start + _BURN_IN] = False
    return Supervised(sequence, states, overlaps, counted)


def dataset_scores(results: list[Supervised]) -> dict[str, float | None]:
    """Accuracy and failures are weighted by sequence length, as in the toolkit."""
    lengths = [len(result.sequence) for result in results]
    counts = [result.failures.mean() for result in results]
    failures = float(np.average(counts, weights=lengths))
    expected = expected_overlaps(results)[_EAO_LENGTHS]
    return {
        "accuracy": float(np.average([result.accuracy for result in results], weights=lengths)),
        "failures": failures,
        "total_failures": float(np.sum(counts)),
        "reliability": float(np.exp(-_SENSITIVITY * failures / np.mean(lengths))),
        "eao": float(expected.mean()) if expected.size else None,
    }


def tag_scores(results: list[Supervised]) -> dict[str, dict[str, float | None]]:
    """Accuracy and the number of failures over all frames that bear each tag."""
    scores: dict[str, dict[str, float | None]] = {}
    for tag in sorted({tag for result in results for tag, on in result.sequence.tags.items() if on.any()}):
        tagged = [(result, result.sequence.tags[tag]) for result in results if tag in result.sequence.tags]
        overlaps = np.concatenate([result.frame_overlaps[on] for result, on in tagged])
        failures = sum((result.states[:, on] == State.FAILED).mean(axis=0).sum() for result, on in tagged)
        accuracy = float(np.nanmean(overlaps)) if np.isfinite(overlaps).any() else None
        scores[tag] = {"accuracy": accuracy, "failures": float(failures)}
    return scores


def expected_overlaps(results: list[Supervised]) -> np.ndarray:
    """Element n is the expected mean overlap of the n frames after a start.

    A piece that failed goes on with overlap 0; one that reached the end of its sequence drops out there.
    """
    longest = max(len(result.sequence) for result in results)
    totals, weights = np.zeros(longest), np.zeros(longest)
    for result in results:
        weight = 1 / len(result.states)  # A sequence counts once, however often it was repeated.
        for states, overlaps in zip(result.states, result.overlaps, strict=True):
            failures = np.flatnonzero(states == State.FAILED)
            for start in np.flatnonzero(states == State.STARTED):
                end = failures[failures > start].min(initial=len(states))
                piece = overlaps[start:end][result.sequence.labelled[start:end]]
                if end < len(states):
                    piece = np.pad(piece, (0, longest - len(piece)))
                totals[: len(piece)] += weight * piece.cumsum() / np.maximum(np.arange(len(piece)), 1)
                weights[: len(piece)] += weight
    return totals[weights > 0] / weights[weights > 0]


def ranks(results: list[Supervised]) -> np.ndarray:
    """(trackers, 2): the accuracy and robustness ranks of several trackers on one sequence.

    A tracker gets the mean rank of all those that the tests cannot tell from it.
    """
    criteria = (
        ([-result.accuracy for result in results], _equally_accurate),
        ([result.failures.mean() for result in results], _equally_robust),
    )
    columns = []
    for costs, equivalent in criteria:
        alike = np.eye(len(results))
        for first, second in combinations(range(len(results)), 2):
            alike[first, second] = alike[second, first] = equivalent(results[first], results[second])
        columns.append(alike @ rankdata(costs) / alike.sum(axis=1))
    return np.column_stack(columns)


def _equally_accurate(first: Supervised, second: Supervised) -> bool:
    differences = first.frame_overlaps - second.frame_overlaps
    shared = np.isfinite(differences)
    if not shared.any():
        return first.accuracy == second.accuracy
    if not differences[shared].any():
        return True
    practical = first.sequence.practical
    if practical is not None and (known := shared & (practical > 0)).any():  # noqa: SIM102
        if abs(np.mean(differences[known] / practical[known])) < 1:
            return True
    return bool(wilcoxon(differences[shared], method="approx").pvalue >= _SIGNIFICANCE)


def _equally_robust(first: Supervised, second: Supervised) -> bool:
    # Repetitions that were cut short because they were identical stand for all fifteen.
    samples = [
        counts if np.ptp(counts) else np.full(VOT_REPETITIONS, counts[0])
        for counts in (first.failures, second.failures)
    ]
    if not np.ptp(np.concatenate(samples)):
        return True
    return bool(mannwhitneyu(*samples, method="asymptotic").pvalue >= _SIGNIFICANCE)
