"""Where an update's time goes, by the part of cvcf that spends it.

python benchmarks/stages.py VIDEO --box X,Y,W,H [--tracker NAME ...]
"""

import argparse
import cProfile
import pstats
from collections import defaultdict
from pathlib import Path
from typing import Any

import cvcf
from cvcf.boxes import Box
from cvcf.cli.track import parse_box
from cvcf.evaluation.running.executors import local_processes
from cvcf.video import read_frames

# The first stage with a word in a function's file or name gets its time.
STAGES = {
    "Network": ("networks", "torch", "ncnn", "conv.py"),
    "Cropping": ("patches.py", "resampling.py"),
    "Features, PCA and transform": ("hog.py", "colour_names.py", "stack.py"),
    "Peak and colours": ("localiser.py", "fourier.py"),
    "The score": ("judge.py", "exemplars.py"),
    "Filters": ("filters", "transforms.py"),
    "Size and rotation, less their crop": ("shape_filter.py", "pyramid.py"),
    "Distractors and search": ("memory.py", "redetection"),
    "The rest": ("",),
}


def shares(name: str, video: Path, box: Box) -> dict[str, float]:
    frames, tracker, profile = read_frames(video), cvcf.create(name), cProfile.Profile()
    tracker.init(next(frames), box)
    for frame in frames:
        profile.runcall(tracker.update, frame)
    statistics: Any = pstats.Stats(profile)
    seconds: dict[str, float] = defaultdict(float)
    for (file, _, function), (_, _, own, *_) in statistics.stats.items():
        place = file + function
        seconds[next(stage for stage, words in STAGES.items() if any(word in place for word in words))] += own
    return {stage: seconds[stage] / statistics.total_tt for stage in STAGES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--box", type=parse_box, required=True)
    parser.add_argument("--tracker", action="append", choices=cvcf.TRACKER_NAMES, help="repeat for more")
    arguments = parser.parse_args()
    names = arguments.tracker or ["fast", "kcf", "fusion"]
    with local_processes(1) as one_thread:
        columns = [one_thread.submit(shares, name, arguments.video, arguments.box).result() for name in names]
    print("| Percent of an update |", " | ".join(names), "|\n" + "|---" * (len(names) + 1) + "|")
    for stage in STAGES:
        print(f"| {stage} |", " | ".join(f"{100 * column[stage]:.0f}" for column in columns), "|")


if __name__ == "__main__":
    main()
