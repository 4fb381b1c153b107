"""How well trackers report a loss and find the target again, on real video with known disturbances.

python benchmarks/recovery.py DATASET --models FOLDER [--tracker NAME ...] [--suite losses|slow|camera]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, repeat
from pathlib import Path

import numpy as np
from disturbances import BEFORE, CAMERA, DISTURBANCES, EXITS, LENGTH, Boxes, Clip, Image, away

from cvcf.cli.eval import TRACKER_SYNTAX, parse_tracker
from cvcf.evaluation import Sequence, TrackerSpec, load_dataset
from cvcf.evaluation.regions import box_overlap
from cvcf.evaluation.running.executors import local_processes, usable_cores

DEFAULT_TRACKERS = ["fast", "kcf", "fusion", "cv2.KCF", "cv2.CSRT", "cv2.Vit", "cv2.Nano"]
RIGHT = 0.5  # The overlap above which a box is right.
NEAR, HELD = 0.3, 0.9  # A clip is held if so great an overlap is reported in this share of its frames.
DISSOLVE = 45  # Frames.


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
            counts += outcome(spec, EXITS["slide"](frames, truth, foreign), ["slide"])
    return counts


def count_camera(spec: TrackerSpec, sequence: Sequence, other: Sequence) -> Counter[str]:
    """Of the clips that are held undisturbed, those that are still held."""
    frames, truth = list(islice(sequence.frames(), LENGTH)), sequence.boxes[:LENGTH]

    def is_held(clip: Clip) -> bool:
        found, overlaps = follow(spec, clip.frames, clip.truth)
        return bool((found & (overlaps > NEAR)).mean() >= HELD)

    if not is_held(Clip(frames, truth, range(0))):
        return Counter()
    return Counter(
        {"cases": 1} | {kind: int(is_held(film(frames, truth, []))) for kind, film in CAMERA.items()}
    )


def count_slow(spec: TrackerSpec, sequence: Sequence, other: Sequence) -> Counter[str]:
    """Vanishings that take their time, and a long absence."""
    frames, foreign = (
        list(islice(sequence.frames(), BEFORE + DISSOLVE + 10)),
        list(islice(other.frames(), LENGTH)),
    )
    truth, counts = sequence.boxes[: len(frames)], Counter[str]()
    for kind, disturb in {"erased": EXITS["erased"], "exit": EXITS["exit"], "away": away}.items():
        counts += outcome(spec, disturb(frames[:LENGTH], truth[:LENGTH], foreign), [kind])
    clip = EXITS["dissolve"](frames, truth, foreign)
    return counts + outcome(spec, clip._replace(absent=clip.absent[-1:]), ["dissolve"])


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


def cell(counts: Counter[str], column: str) -> str:
    """For a vanishing, the percent of absent frames reported lost / of cases regained."""
    if column.endswith("cases"):
        return str(counts[column])
    if column == "false losses":
        return share(counts, column, "right")
    if column in CAMERA:
        return share(counts, column, "cases")
    reported = share(counts, f"{column} reported", f"{column} absent")
    returns = column not in ("exit", "dissolve")
    return f"{reported} / {share(counts, f'{column} regained', f'{column} cases')}" if returns else reported


SUITES: dict[str, tuple[Callable[..., Counter[str]], list[str]]] = {
    "losses": (count, ["all cases", "false losses", "all", *DISTURBANCES, "slide"]),
    "slow": (count_slow, ["away cases", "erased", "exit", "dissolve", "away"]),
    "camera": (count_camera, ["cases", *CAMERA]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder of annotated video")
    parser.add_argument("--tracker", action="append", metavar=TRACKER_SYNTAX, help="repeat for more")
    parser.add_argument("--models", type=Path, help="the folder of model files for cv2.Vit and cv2.Nano")
    parser.add_argument("--plain-frames", type=int, help="count false losses on only so many frames a video")
    parser.add_argument(
        "--starts", type=int, default=4, help="clips a target, spread from its first frame on"
    )
    parser.add_argument("--suite", choices=SUITES, default="losses", help="which disturbances")
    arguments = parser.parse_args()
    sequences = [s for s in load_dataset(arguments.dataset) if len(s) >= LENGTH and s.labelled[:LENGTH].all()]
    half = len(sequences) // 2
    others = sequences[half:] + sequences[:half]  # Neighbours by name are often the same scene.
    work, columns = SUITES[arguments.suite]
    if work is count:
        work = partial(count, plain_frames=arguments.plain_frames, starts=arguments.starts)
    print("| Tracker |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    with local_processes(usable_cores()) as pool:
        for name in arguments.tracker or DEFAULT_TRACKERS:
            spec = parse_tracker(name, arguments.models)
            counts = sum(pool.map(work, repeat(spec), sequences, others), Counter[str]())
            print(
                f"| `{spec.label}` |", " | ".join(cell(counts, column) for column in columns), "|", flush=True
            )


if __name__ == "__main__":
    main()
