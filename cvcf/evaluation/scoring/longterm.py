"""How well a tracker knows whether it has its target."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cvcf.evaluation.regions import box_overlap
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Trajectory

SHARES = ("wrong", "missed", "absent")
FIGURES = ("tracking_precision", "tracking_recall", "tracking_f")
WRONG_OVERLAP = 0.1
_THRESHOLDS = 1000


class Frames(NamedTuple):
    """The frames of a sequence's runs in which the target is known to be present or absent."""

    present: np.ndarray
    found: np.ndarray
    overlaps: np.ndarray
    scores: np.ndarray
    """Infinite where the tracker gives none: such a box passes every threshold."""


def frames_of(sequence: Sequence, runs: Iterable[Trajectory]) -> Frames:
    """Pool the runs."""
    parts = []
    for run in runs:
        span = slice(-len(run), None)
        scores = np.full(len(run), np.nan) if run.scores is None else run.scores
        overlaps = box_overlap(run.scored_boxes(sequence.boxes), sequence.boxes[span])
        arrays = sequence.labelled[span], run.found, overlaps, np.where(np.isnan(scores), np.inf, scores)
        parts.append([array[(sequence.labelled | sequence.absent)[span]] for array in arrays])
    return Frames(*map(np.concatenate, zip(*parts, strict=True)))


def shares(frames: Frames) -> dict[str, float | None]:
    """The shares of all frames found in a wrong place, of present ones lost, and of absent ones lost."""
    present, found, overlaps, _ = frames
    return {
        "wrong": float((found & (overlaps < WRONG_OVERLAP)).mean()),
        "missed": float((~found[present]).mean()),
        "absent": None if present.all() else float((~found[~present]).mean()),
    }


def precision_recall(sequences: list[Frames | None]) -> dict[str, float]:
    """VOT's long-term figures, at the one threshold on the score that gives the best F.

    Precision and recall are averaged over the sequences first. One that failed, None, has 0 for both.
    """
    scores = [np.array([np.inf]), *(own.scores[own.found] for own in sequences if own)]
    thresholds = np.unique(np.concatenate(scores))
    thresholds = thresholds[np.linspace(0, len(thresholds) - 1, _THRESHOLDS).astype(int)]
    curves = [_curves(own, thresholds) if own else np.zeros((2, _THRESHOLDS)) for own in sequences]
    precision, recall = np.mean(curves, axis=0)
    f = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return {key: float(own[f.argmax()]) for key, own in zip(FIGURES, (precision, recall, f), strict=True)}


def _curves(frames: Frames, thresholds: np.ndarray) -> np.ndarray:
    scores, overlaps = frames.scores[frames.found], frames.overlaps[frames.found]
    order = np.argsort(-scores)
    counts = np.searchsorted(-scores[order], -thresholds, side="right")
    totals = np.append(0, overlaps[order].cumsum())[counts]
    return np.array([np.where(counts, totals / np.maximum(counts, 1), 1), totals / frames.present.sum()])
