"""The scores of OTB and ALOV300++, and speed."""

from collections.abc import Iterable

import numpy as np

from cvcf.evaluation.regions import box_overlap, centre_error, polygon_overlap
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import State, Trajectory

OVERLAP_THRESHOLDS = np.arange(21) / 20
DISTANCE_THRESHOLDS = np.arange(51)
_OP_INDEX, _DP_INDEX = 10, 20
_HIT_OVERLAP = 0.5 - 1e-9  # An overlap of exactly one half counts, whatever the rounding.


def success_curve(overlaps: np.ndarray) -> np.ndarray:
    """The share of frames whose overlap is above each of OVERLAP_THRESHOLDS."""
    return (overlaps[:, None] > OVERLAP_THRESHOLDS).mean(axis=0)


def precision_curve(errors: np.ndarray) -> np.ndarray:
    """The share of frames whose centre error is at most each of DISTANCE_THRESHOLDS."""
    return (errors[:, None] <= DISTANCE_THRESHOLDS).mean(axis=0)


def curves(sequence: Sequence, runs: Iterable[Trajectory]) -> tuple[np.ndarray, np.ndarray]:
    """The success and precision curves over the labelled frames of all runs.

    A run's first frame is scored as the ground truth, as OTB does.
    """
    boxes, truths = [], []
    for run in runs:
        truth, labelled = sequence.boxes[-len(run) :], sequence.labelled[-len(run) :]
        boxes.append(np.where((run.states == State.STARTED)[:, None], truth, run.boxes)[labelled])
        truths.append(truth[labelled])
    pooled = np.concatenate(boxes), np.concatenate(truths)
    return success_curve(box_overlap(*pooled)), precision_curve(centre_error(*pooled))


def curve_scores(success: np.ndarray, precision: np.ndarray) -> dict[str, float]:
    """Area under the success curve, overlap precision at 0.5 and distance precision at 20 px."""
    return {"auc": float(success.mean()), "op": float(success[_OP_INDEX]), "dp": float(precision[_DP_INDEX])}


def f_score(sequence: Sequence, run: Trajectory) -> float:
    """ALOV's F-score. A wrong box is a false positive and a miss; a reported loss is only a miss."""
    labelled = sequence.labelled[-len(run) :]
    answered = labelled & np.isin(run.states, (State.STARTED, State.FOUND))
    boxes, regions = run.boxes[answered], sequence.regions[-len(run) :][answered]
    if sequence.polygons is None:
        overlaps = box_overlap(boxes, regions)
    else:
        overlaps = np.array([polygon_overlap(*pair) for pair in zip(boxes, regions, strict=True)])
    return float(2 * (overlaps >= _HIT_OVERLAP).sum() / (answered.sum() + labelled.sum()))


def mean_update_seconds(runs: Iterable[Trajectory]) -> float | None:
    """None if no successful update was timed."""
    seconds = np.concatenate([run.update_seconds for run in runs])
    return float(seconds.mean()) if seconds.size else None


def geometric_mean(values: Iterable[float | None]) -> float | None:
    """Of the values that are known."""
    known = [value for value in values if value is not None]
    return float(np.exp(np.log(known).mean())) if known else None
