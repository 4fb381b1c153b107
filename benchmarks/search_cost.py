"""What a lost frame costs, in normal updates, on real video in which look-alikes are there to be tried.

python benchmarks/search_cost.py DATASET [--tracker NAME ...]
"""

import argparse
import copy
import time
from itertools import islice
from pathlib import Path

import numpy as np
from disturbances import ABSENT, occluder

import cvcf
from cvcf.evaluation import Sequence, load_dataset
from cvcf.evaluation.running.executors import local_processes

HELD = 100  # Frames; enough to fill much of the memory.
ROUNDS = 3


def seconds(tracker: cvcf.Tracker, frames: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's median time over copies of the tracker, and whether it found the target."""
    times, found = np.zeros((ROUNDS, len(frames))), np.zeros(len(frames), bool)
    for row, own in enumerate([*(copy.deepcopy(tracker) for _ in range(ROUNDS - 1)), tracker]):
        for index, stored in enumerate(frames):
            frame = stored.copy()  # In the cache, as a decoder leaves it.
            began = time.perf_counter()
            found[index] = own.update(frame)[0]
            times[row, index] = time.perf_counter() - began
    return np.median(times, axis=0), found


def costs(name: str, sequence: Sequence, other: Sequence) -> list[float] | None:
    """The frame of the loss, the mean later one and the slowest. None unless it is lost just when hidden."""
    frames, foreign = list(islice(sequence.frames(), HELD + ABSENT)), other.frame(0)
    tracker = cvcf.create(name)
    tracker.init(frames[0], sequence.boxes[0])
    usual, held = seconds(tracker, frames[1:HELD])
    hidden = [occluder(frames[i], sequence.boxes[i], foreign) for i in range(HELD, HELD + ABSENT)]
    times, found = seconds(tracker, hidden)
    if not held[-1] or found[:2].any():
        return None
    later = times[1:][~found[1:]]
    return [float(value / usual[held].mean()) for value in (times[0], later.mean(), later.max())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder of annotated video")
    parser.add_argument("--tracker", action="append", choices=cvcf.TRACKER_NAMES, help="repeat for more")
    arguments = parser.parse_args()
    length = HELD + ABSENT
    sequences = [s for s in load_dataset(arguments.dataset) if len(s) >= length and s.labelled[:length].all()]
    others = sequences[len(sequences) // 2 :] + sequences[: len(sequences) // 2]
    print("Mean updates of the same target: the median over targets / the worst target.")
    print(
        "| Tracker | Targets | Frame of the loss | Mean lost frame | Slowest lost frame |\n"
        + "|---" * 5
        + "|"
    )
    with local_processes(1) as one_thread:
        for name in arguments.tracker or ["fast", "kcf", "fusion"]:
            rows = [row for row in one_thread.map(costs, [name] * len(sequences), sequences, others) if row]
            cells = [f"{np.median(column):.1f} / {column.max():.1f}" for column in np.array(rows).T]
            print(f"| {name} | {len(rows)} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
