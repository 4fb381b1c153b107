"""How well trackers report a loss and find the target again, on real video with known disturbances.

python benchmarks/recovery.py DATASET --models FOLDER [--tracker NAME ...]
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from itertools import islice, repeat
from pathlib import Path

import numpy as np
from disturbances import BEFORE, DISTURBANCES, LENGTH, Boxes, Clip, Image, slide

from cvcf.cli.eval import TRACKER_SYNTAX, parse_tracker
from cvcf.evaluation import Sequence, TrackerSpec, load_dataset
from cvcf.evaluation.regions import box_overlap
from cvcf.evaluation.running.executors import local_processes, usable_cores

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


def count(
    spec: TrackerSpec, sequence: Sequence, other: Sequence, plain_frames: int, starts: int
) -> Counter[str]:
    counts: Counter[str] = Counter()
    found, overlaps = follow(spec, islice(sequence.frames(), plain_frames), sequence.boxes)
    right = overlaps[1:] > RIGHT
    counts.update({"right": int(right.sum()), "false losses": int((right & ~found[1:]).sum())})
    foreign = list(islice(other.frames(), LENGTH))
    for start in np.unique(np.linspace(0, len(sequence) - LENGTH, starts).astype(int)).tolist():
        if sequence.labelled[start : start + LENGTH].all():
            frames, truth = (
                list(islice(sequence.frames(start), LENGTH)),
                sequence.boxes[start : start + LENGTH],
            )
            for name, disturb in DISTURBANCES.items():
                counts += outcome(spec, disturb(frames, truth, foreign), [name, "all"])
            counts += outcome(spec, slide(frames, truth, foreign), ["slide"])
    return counts


def outcome(spec: TrackerSpec, clip: Clip, kinds: list[str]) -> Counter[str]:
    found, overlaps = follow(spec, clip.frames, clip.truth)
    tally = {"clips": 1}
    # A target that was never held can be neither lost nor regained.
    if found[BEFORE - 1] and overlaps[BEFORE - 1] > RIGHT:
        regained = (found & (overlaps > RIGHT))[clip.absent.stop :].any()
        reported = (~found[clip.absent]).sum()
        tally.update(cases=1, absent=len(clip.absent), reported=int(reported), regained=int(regained))
    return Counter({f"{kind} {key}": value for kind in kinds for key, value in tally.items()})


def share(counts: Counter[str], part: str, whole: str) -> str:
    return f"{100 * counts[part] / counts[whole]:.1f}" if counts[whole] else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder of annotated video")
    parser.add_argument("--tracker", action="append", metavar=TRACKER_SYNTAX, help="repeat for more")
    parser.add_argument("--models", type=Path, help="the folder of model files for cv2.Vit and cv2.Nano")
    parser.add_argument("--plain-frames", type=int, help="count false losses on only so many frames a video")
    parser.add_argument(
        "--starts", type=int, default=4, help="clips a target, spread from its first frame on"
    )
    arguments = parser.parse_args()
    sequences = [s for s in load_dataset(arguments.dataset) if len(s) >= LENGTH and s.labelled[:LENGTH].all()]
    half = len(sequences) // 2
    others = sequences[half:] + sequences[:half]  # Neighbours by name are often the same scene.
    kinds = ["all", *DISTURBANCES, "slide"]
    print(f"{len(sequences)} targets. Percent of absent frames reported lost / of cases regained.")
    print("| Tracker | Cases | False losses |", " | ".join(kinds), "|\n" + "|---" * (len(kinds) + 3) + "|")
    with local_processes(usable_cores()) as pool:
        for name in arguments.tracker or DEFAULT_TRACKERS:
            spec = parse_tracker(name, arguments.models)
            options = (repeat(arguments.plain_frames), repeat(arguments.starts))
            each = pool.map(count, repeat(spec), sequences, others, *options)
            counts = sum(each, Counter[str]())
            cells = [
                f"{share(counts, f'{kind} reported', f'{kind} absent')} / "
                f"{share(counts, f'{kind} regained', f'{kind} cases')}"
                for kind in kinds
            ]
            false_losses = share(counts, "false losses", "right")
            print(
                f"| {spec.label} | {counts['all cases']} of {counts['all clips']} | {false_losses} |",
                " | ".join(cells),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
