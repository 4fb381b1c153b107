"""What a tracker costs beyond the usual update: by frame and box size, at start, and in memory.

python benchmarks/costs.py VIDEO [--tracker NAME ...] [--endurance]
"""

import argparse
import gc
import pickle
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import cv2
import numpy as np

import cvcf
from cvcf.evaluation.running.executors import local_processes
from cvcf.video import read_frames

FRAMES = 40
CASES = {
    "8 px, 240p": (8, (320, 240)),
    "60 px, 480p": (60, (640, 480)),
    "60 px, 4K": (60, (3840, 2160)),
    "600 px, 4K": (600, (3840, 2160)),
    "1000 px, 4K": (1000, (3840, 2160)),
}
USUAL = "60 px, 480p"
FIRST_BOX = """
import time; began = time.perf_counter()
import sys, cvcf, numpy
frame = numpy.random.default_rng(0).integers(0, 256, (480, 640, 3), numpy.uint8)
tracker = cvcf.create(sys.argv[1]); tracker.init(frame, (100, 100, 60, 60)); tracker.update(frame)
print(time.perf_counter() - began)
"""


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - began)


def panned(
    picture: np.ndarray, size: tuple[int, int], side: int
) -> tuple[list[np.ndarray], tuple[float, ...]]:
    """Frames of a real picture, enlarged and slowly panned, and a box in their middle."""
    frame = cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)
    frames = [np.roll(frame, round(i * side / 40), axis=1) for i in range(FRAMES)]
    return frames, ((size[0] - side) / 2, (size[1] - side) / 2, side, side)


def mean_update(tracker: cvcf.Tracker, frames: list[np.ndarray]) -> float:
    return float(np.mean([milliseconds(tracker.update, frame) for frame in frames]))


def measure(names: list[str], video: Path) -> dict[str, list[str]]:
    """Rows of the table. Each figure is the median of five rounds, in which the trackers take turns."""
    picture = next(read_frames(video))
    trackers = [cvcf.create(name) for name in names]
    rounds: dict[str, list[list[float]]] = {}

    def note(row: str, index: int, value: float) -> None:
        rounds.setdefault(row, [[] for _ in names])[index].append(value)

    for case, (side, size) in CASES.items():
        frames, box = panned(picture, size, side)
        for index, tracker in list(enumerate(trackers)) * 5:
            init = milliseconds(tracker.init, frames[0], box)
            note(f"update, {case} (ms)", index, mean_update(tracker, frames[1:]))
            if case == USUAL:
                note("init (ms)", index, init)
                note("pickled (MB)", index, len(pickle.dumps(tracker)) / 1e6)
    for index, name in list(enumerate(names)) * 3:
        printed = subprocess.run(
            [sys.executable, "-c", FIRST_BOX, name], capture_output=True, check=True
        ).stdout
        note("import to first box (s)", index, float(printed))
    return {row: [f"{median(values):.2f}" for values in columns] for row, columns in rounds.items()}


def endure(video: Path) -> str:
    """The growth of peak memory, after a warm-up, over 100,000 updates and then 10,000 trackers."""
    frames, box = panned(next(read_frames(video)), (320, 240), 40)
    tracker = cvcf.create()
    tracker.init(frames[0], box)
    gc.disable()
    peaks = []
    for updates, trackers in ((1000, 100), (100_000, 0), (0, 10_000)):
        for frame in islice(cycle([*frames, frames[0] * 0, *frames[::-1]]), updates):
            tracker.update(frame)
        for _ in range(trackers):
            cvcf.create().init(frames[0], box)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return f"Peak memory (kB on Linux) after the warm-up, the updates and the trackers: {peaks}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path, help="its first frame is the scene")
    parser.add_argument("--tracker", action="append", choices=cvcf.TRACKER_NAMES, help="repeat for more")
    parser.add_argument("--endurance", action="store_true", help="measure memory over a long run instead")
    arguments = parser.parse_args()
    names = arguments.tracker or ["fast", "kcf"]
    with local_processes(1) as one_thread:
        if arguments.endurance:
            print(one_thread.submit(endure, arguments.video).result())
            return
        rows = one_thread.submit(measure, names, arguments.video).result()
    for heading, cells in {"": names, "---": ["---"] * len(names), **rows}.items():
        print("|", " | ".join([heading, *cells]), "|")


if __name__ == "__main__":
    main()
