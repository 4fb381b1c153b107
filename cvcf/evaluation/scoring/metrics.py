"""The scores of OTB, LaSOT, GOT-10k and ALOV300++, and speed."""

from collections.abc import Iterable

import numpy as np

from cvcf.evaluation.regions import box_overlap, centre_error, polygon_overlap
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Trajectory

OVERLAP_THRESHOLDS = np.arange(21) / 20
DISTANCE_THRESHOLDS = np.arange(51)
NORMALISED_THRESHOLDS = np.arange(51) / 100
_OP_INDEX, _DP_INDEX = 10, 20
_HIT_OVERLAP = 0.5 - 1e-9  # An overlap of exactly one half counts, whatever the rounding.


def success_curve(overlaps: np.ndarray) -> np.ndarray:
    """The share of frames whose overlap is above each of OVERLAP_THRESHOLDS."""
    return (overlaps[:, None] > OVERLAP_THRESHOLDS).mean(axis=0)


def precision_curve(errors: np.ndarray) -> np.ndarray:
    """The share of frames whose centre error is at most each of DISTANCE_THRESHOLDS."""
    return (errors[:, None] <= DISTANCE_THRESHOLDS).mean(axis=0)


def curves(sequence: Sequence, runs: Iterable[Trajectory]) -> tuple[np.ndarray, np.ndarray]:
    """The success and precision curves over all runs, by the rules of the sequence's benchmark."""
    overlaps, errors, _ = _frame_errors(sequence, runs)
    return success_curve(overlaps), precision_curve(errors)


def normalised_curve(sequence: Sequence, runs: Iterable[Trajectory]) -> np.ndarray:
    """LaSOT's precision at each of NORMALISED_THRESHOLDS: errors are in the label's widths and heights."""
    return (_frame_errors(sequence, runs)[2][:, None] <= NORMALISED_THRESHOLDS).mean(axis=0)


def _frame_errors(sequence: Sequence, runs: Iterable[Trajectory]) -> np.ndarray:
    """(3, frames that count): overlap, centre error and normalised centre error."""
    # Two toolkits want four positive numbers, 1-based. Any other label gets -1 for overlap and error.
    is_positive = (sequence.boxes[:, :2] > -1).all(axis=1)
    invalid = ~is_positive & ~sequence.absent & (sequence.layout in ("otb", "lasot"))
    missed = sequence.absent & (sequence.layout == "lasot")
    counted = sequence.labelled | invalid | missed
    parts = []
    for run in runs:
        span = slice(-len(run), None)
        boxes, truth = run.scored_boxes(sequence.boxes), sequence.boxes[span]
        errors = np.array(
            [box_overlap(boxes, truth), centre_error(boxes, truth), centre_error(boxes, truth, truth[:, 2:])]
        )
        errors[:, invalid[span]] = -1
        errors[1:, missed[span]] = np.inf
        parts.append(errors[:, counted[span]])
    return np.concatenate(parts, axis=1)


def normalised_scores(curve: np.ndarray) -> dict[str, float]:
    """Normalised precision at 0.2, and the area under its curve."""
    return {"norm_dp": float(curve[_DP_INDEX]), "norm_auc": float(curve.mean())}


def got10k_overlaps(sequence: Sequence, runs: Iterable[Trajectory]) -> np.ndarray:
    """The overlaps that GOT-10k pools: of the visible frames after the first, inside the image."""

    def clipped(boxes: np.ndarray) -> np.ndarray:
        corner = np.clip(boxes[:, :2], 0, sequence.frame_size)  # The toolkit moves a box in, then cuts it.
        return np.hstack([corner, np.clip(boxes[:, 2:], 0, sequence.frame_size - corner)])

    truth, counted = clipped(sequence.boxes), ~sequence.absent
    parts = [box_overlap(clipped(run.boxes), truth[-len(run) :])[1:] for run in runs]
    return np.concatenate([part[counted[len(counted) - len(part) :]] for part in parts])


def got10k_scores(overlaps: np.ndarray) -> dict[str, float]:
    """Average overlap, and the success rates at 0.5 and 0.75."""
    return {
        "ao": float(overlaps.mean()),
        "sr50": float((overlaps > 0.5).mean()),
        "sr75": float((overlaps > 0.75).mean()),
    }


def curve_scores(success: np.ndarray, precision: np.ndarray) -> dict[str, float]:
    """Area under the success curve, overlap precision at 0.5 and distance precision at 20 px."""
    return {"auc": float(success.mean()), "op": float(success[_OP_INDEX]), "dp": float(precision[_DP_INDEX])}


def f_score(sequence: Sequence, run: Trajectory) -> float:
    """ALOV's F-score. A wrong box is a false positive and a miss; a reported loss is only a miss."""
    labelled = sequence.labelled[-len(run) :]
    answered = labelled & run.found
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
