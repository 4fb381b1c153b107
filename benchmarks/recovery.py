"""How well trackers report a loss and find the target again, on real video with known disturbances.

python benchmarks/recovery.py DATASET --models FOLDER [--tracker NAME ...]
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from itertools import islice, repeat
from pathlib import Path

import numpy as np
from disturbances import BEFORE, DISTURBANCES, LENGTH, Boxes, Image

from cvcf.cli.eval import TRACKER_SYNTAX, parse_tracker
from cvcf.evaluation import Sequence, TrackerSpec, load_dataset
from cvcf.evaluation.executors import local_processes, usable_cores
from cvcf.evaluation.regions import box_overlap

DEFAULT_TRACKERS = ["fast", "kcf", "fusion", "cv2.KCF", "cv2.CSRT", "cv2.Vit", "cv2.Nano"]
RIGHT = 0.5  # The overlap above which a box is right.


def follow(spec: TrackerSpec, frames: Iterable[Image], truth: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, whether the target was reported, and the overlap of the best guess.

    OpenCV's trackers give no guess while lost, so their last box stands.
    """
    tracker, stream = spec.create(), iter(frames)
    tracker.init(next(stream), tuple(truth[0]))
    found, boxes = [True], [truth[0]]
    for frame in stream:
        ok, box = tracker.update(frame)
        found.append(ok)
        boxes.append(getattr(tracker, "box", box if ok else boxes[-1]))
    return np.array(found), box_overlap(np.array(boxes, float), truth[: len(boxes)])


def count(spec: TrackerSpec, sequence: Sequence, other: Sequence, plain_frames: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    found, overlaps = follow(spec, islice(sequence.frames(), plain_frames), sequence.boxes)
    right = overlaps[1:] > RIGHT
    counts.update({"right": int(right.sum()), "false losses": int((right & ~found[1:]).sum())})
    frames, foreign = (list(islice(source.frames(), LENGTH)) for source in (sequence, other))
    for name, disturb in DISTURBANCES.items():
        clip = disturb(frames, sequence.boxes[:LENGTH], foreign)
        found, overlaps = follow(spec, clip.frames, clip.truth)
        if not (found[BEFORE - 1] and overlaps[BEFORE - 1] > RIGHT):
            continue  # A target that was never held can be neither lost nor regained.
        regained = (found & (overlaps > RIGHT))[clip.absent.stop :].any()
        for key in (name, "all"):
            counts[f"{key} absent"] += len(clip.absent)
            counts[f"{key} reported"] += int((~found[clip.absent]).sum())
            counts[f"{key} cases"] += 1
            counts[f"{key} regained"] += int(regained)
    return counts


def share(counts: Counter[str], part: str, whole: str) -> str:
    return f"{100 * counts[part] / counts[whole]:.1f}" if counts[whole] else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder of annotated video")
    parser.add_argument("--tracker", action="append", metavar=TRACKER_SYNTAX, help="repeat for more")
    parser.add_argument("--models", type=Path, help="the folder of model files for cv2.Vit and cv2.Nano")
    parser.add_argument("--plain-frames", type=int, help="count false losses on only so many frames a video")
    arguments = parser.parse_args()
    sequences = [s for s in load_dataset(arguments.dataset) if len(s) >= LENGTH and s.labelled[:LENGTH].all()]
    half = len(sequences) // 2
    others = sequences[half:] + sequences[:half]  # Neighbours by name are often the same scene.
    kinds = ["all", *DISTURBANCES]
    print(f"{len(sequences)} targets. Percent of absent frames reported lost / of cases regained.")
    print("| Tracker | Cases | False losses |", " | ".join(kinds), "|\n" + "|---" * (len(kinds) + 3) + "|")
    with local_processes(usable_cores()) as pool:
        for name in arguments.tracker or DEFAULT_TRACKERS:
            spec = parse_tracker(name, arguments.models)
            each = pool.map(count, repeat(spec), sequences, others, repeat(arguments.plain_frames))
            counts = sum(each, Counter[str]())
            cells = [
                f"{share(counts, f'{kind} reported', f'{kind} absent')} / "
                f"{share(counts, f'{kind} regained', f'{kind} cases')}"
                for kind in kinds
            ]
            false_losses = share(counts, "false losses", "right")
            print(
                f"| {spec.label} | {counts['all cases']} | {false_losses} |",
                " | ".join(cells),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
