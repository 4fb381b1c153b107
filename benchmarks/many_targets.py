"""cvcf.MultiTracker on one and on two threads, beside cv2.legacy.MultiTracker with KCF.

python benchmarks/many_targets.py VIDEO [--targets 32 ...] [--tracker NAME]

With one thread, the network's library is held to one thread too.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import cvcf
from cvcf.video import read_frames

FRAMES = 31
TURN = 5  # Frames that each contender runs before the next has its turn.


@contextmanager
def one_core() -> Iterator[None]:
    """torch takes its threads from OpenMP, and the ncnn engine from OpenCV."""
    usual = cv2.getNumThreads()
    cv2.setNumThreads(1)
    with threadpool_limits(1, "openmp"):
        yield
    cv2.setNumThreads(usual)


def seconds_each(name: str, frames: list[np.ndarray], count: int) -> list[float]:
    """For OpenCV, one thread and two threads. Boxes are 30 to 80 pixels a side, at seeded places."""
    rng = np.random.default_rng(0)
    room = np.array(frames[0].shape[1::-1]) - 80
    boxes = [
        (*rng.uniform(0, room).round().tolist(), *rng.integers(30, 81, 2).tolist()) for _ in range(count)
    ]
    legacy: Any = cv2.legacy
    theirs = legacy.MultiTracker_create()
    ours = [cvcf.MultiTracker(name, threads=threads) for threads in (1, 2)]
    for box in boxes:
        theirs.add(legacy.TrackerKCF_create(), frames[0], box)
        for multi in ours:
            multi.add(frames[0], box)
    totals = [0.0] * 3
    for start in range(1, len(frames), TURN):
        for index, multi in enumerate([theirs, *ours]):
            with one_core() if multi is ours[0] else nullcontext():
                began = time.perf_counter()
                for frame in frames[start : start + TURN]:
                    multi.update(frame)
                totals[index] += time.perf_counter() - began
    return [total / (len(frames) - 1) for total in totals]


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--targets", type=int, nargs="+", default=[32])
    parser.add_argument("--tracker", default="fast", choices=cvcf.TRACKER_NAMES)
    parser.add_argument("--rounds", type=int, default=5, help="figures are medians, with the range of ratios")
    arguments = parser.parse_args()
    frames = list(islice(read_frames(arguments.video), FRAMES))
    print("| Tracker | Targets | OpenCV | One thread | Two threads | Two over one | Two over OpenCV |")
    print("|---" * 7 + "|")
    for count in arguments.targets:
        opencv, one, two = (
            1000
            * np.array([seconds_each(arguments.tracker, frames, count) for _ in range(arguments.rounds)]).T
        )
        cells = [f"{np.median(times):.1f}" for times in (opencv, one, two)]
        cells += [f"{np.median(r):.2f} ({r.min():.2f} to {r.max():.2f})" for r in (one / two, opencv / two)]
        print(f"| `{arguments.tracker}` | {count} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
