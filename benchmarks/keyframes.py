"""What a second keyframe gains: the first label alone, against the first and the last.

python benchmarks/keyframes.py DATASET
"""

from pathlib import Path

import numpy as np
import typer

from cvcf.evaluation import Sequence, load_dataset
from cvcf.evaluation.regions import box_overlap
from cvcf.pipeline import Keyframe, track_video

THRESHOLDS = np.linspace(0, 1, 21)


def figures(sequence: Sequence, given: list[int], last: int, tracker: str) -> list[float]:
    """Success AUC, and the shares of frames found in a wrong place and of labelled frames reported lost."""
    assert sequence.source
    offset, truth = sequence.first_frame, sequence.boxes[given[0] : last + 1]
    keyframes = [Keyframe(tuple(sequence.boxes[frame]), offset + frame, target=0) for frame in given]
    rows = track_video(
        sequence.source, keyframes, start=offset + given[0], end=offset + last, tracker=tracker
    ).rows
    found, labelled = np.array([row.found for row in rows]), np.isfinite(truth).all(1)
    standing = np.maximum.accumulate(np.arange(len(rows)) * found)  # During a loss the last box is scored.
    overlaps = np.nan_to_num(box_overlap(np.array([row.box for row in rows])[standing], truth))
    success = overlaps[labelled, None] > THRESHOLDS
    return [success.mean(), np.mean(found & (overlaps < 0.1)), np.mean(~found[labelled])]


def main(dataset: Path, tracker: str = "fast", frames: int = 600) -> None:
    """Print means over the targets, each cut to its first `frames` frames."""
    results = []
    for sequence in load_dataset(dataset):
        first, last = np.flatnonzero(sequence.labelled[:frames])[[0, -1]].tolist()
        results.append([figures(sequence, given, last, tracker) for given in ([first], [first, last])])
    table = np.array(results)
    print("| Keyframes | Success AUC | Found in a wrong place | Reported lost |\n|---|---|---|---|")
    for given, (auc, wrong, missed) in zip(("label", "and the last"), table.mean(0), strict=True):
        print(f"| The first {given} | {auc:.3f} | {wrong:.1%} | {missed:.1%} |")
    gains = table[:, 1, 0] - table[:, 0, 0]
    print(f"Of {len(gains)} targets, {np.sum(gains > 0.02)} gain and {np.sum(gains < -0.02)} lose over .02")


if __name__ == "__main__":
    typer.run(main)
