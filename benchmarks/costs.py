"""What a tracker costs beyond the usual update: by frame and box size, at start, and in memory.

python benchmarks/costs.py VIDEO [--tracker NAME ...] [--endurance]
python benchmarks/costs.py --start
"""

import argparse
import gc
import os
import pickle
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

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
tracker = cvcf.create(sys.argv[1]); tracker.init(frame, (100, 100, 60, 60))
box = tracker.update(numpy.roll(frame, 3, axis=1))
print(time.perf_counter() - began, box, tracker.box, tracker.getTrackingScore())
"""


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - began)


def first_box(command: list[Any], **options: Any) -> tuple[float, str, int]:
    """The seconds from the import, the result, and the number of lines on stderr."""
    done = subprocess.run(command, capture_output=True, check=True, text=True, **options)
    seconds, result = done.stdout.split(maxsplit=1)
    return float(seconds), result, len(done.stderr.splitlines())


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
        note("import to first box (s)", index, first_box([sys.executable, "-c", FIRST_BOX, name])[0])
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


def starts(scratch: Path) -> Iterator[tuple[str, list[tuple[float, str, int]]]]:
    """Each situation's runs, on real installs of the last commit and with the user's cache empty."""
    clone, installed, program = scratch / "clone", scratch / "installed", scratch / "program.py"
    compiled, cache = installed / "cvcf/_compiled", scratch / "cache"
    settings = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    settings |= {"CVCF_CACHE": str(cache), "PYTHONPATH": str(installed)}
    program.write_text(FIRST_BOX)
    script = [sys.executable, program]

    def python(*arguments: Any) -> None:
        subprocess.run(
            [sys.executable, *arguments], env=settings, cwd=scratch, capture_output=True, check=True
        )

    def run(count: int = 1, at_once: int = 1, home: Path = installed, by: Any = script) -> list[Any]:
        shutil.rmtree(cache, ignore_errors=True)
        environment = settings | {"PYTHONPATH": str(home)}
        with ThreadPoolExecutor(at_once) as threads:
            return list(threads.map(lambda _: first_box([*by, "fast"], env=environment), range(count)))

    subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], clone], check=True)
    python("-m", "pip", "install", "--no-deps", "--target", scratch / "editable", "-e", clone)
    python("-m", "pip", "install", "--no-deps", "--target", installed, f"git+{clone.as_uri()}")
    yield "First start after `pip install -e .`", run(home=clone)
    yield "First start after an install from a git URL", run()
    yield "Later starts", run(7)
    if os.geteuid() == 0:
        scratch.chmod(0o755)
        nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        yield "Installed by root, run read-only by another user", run(7, by=[*nobody, *script])
    if find_spec("PyInstaller"):
        python("-m", "PyInstaller", "--exclude-module", "torch", program)
        first, second = run(2, by=[scratch / "dist/program/program"])
        yield "A PyInstaller folder, first launch", [first]
        yield "Its second launch", [second]
    os.truncate(max(compiled.rglob("*.kernel"), key=lambda file: file.stat().st_size), 1000)
    yield "The largest kernel's file is truncated", run()
    shutil.rmtree(compiled)
    yield "No usable cache", run()
    shutil.rmtree(compiled)
    yield "Eight processes at once, with no usable cache", run(8, at_once=8)
    yield "The next start after those", run()


def print_starts() -> None:
    print("| Situation | Import to first box (s) | Lines on stderr | Same box and score |\n|---|---|---|---|")
    expected = None
    with tempfile.TemporaryDirectory() as scratch:
        for situation, runs in starts(Path(scratch)):
            seconds, results, lines = zip(*runs, strict=True)
            expected = expected or results[0]
            same = "yes" if set(results) == {expected} else "NO"
            print(f"| {situation} | {median(seconds):.2f} | {max(lines)} | {same} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path, nargs="?", help="its first frame is the scene")
    parser.add_argument("--tracker", action="append", choices=cvcf.TRACKER_NAMES, help="repeat for more")
    parser.add_argument("--endurance", action="store_true", help="measure memory over a long run instead")
    parser.add_argument(
        "--start", action="store_true", help="measure the first box in each situation instead"
    )
    arguments = parser.parse_args()
    if arguments.start:
        print_starts()
        return
    if not arguments.video:
        parser.error("give a video, or --start")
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
