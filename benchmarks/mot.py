"""HOTA for MultiTracker, the same logic on cv2.TrackerKCF, and ByteTrack, given the same detections.

python benchmarks/mot.py SEQUENCE [--every 1=30 10=20] [--parts whole reversed] [--contenders fast]

SEQUENCE holds det/det.txt, gt/gt.txt, and img1/ or video.mp4. It needs `pip install trackeval trackers`.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import HOTA
lazy import supervision
lazy import trackers

import cvcf
from cvcf.boxes import Box, pixel_box
from cvcf.multi.foreign import Foreign
from cvcf.video import open_source

type Answer = tuple[np.ndarray, np.ndarray]  # Ids, and boxes as x, y, w, h.
type Contender = Callable[[np.ndarray, cvcf.Detections | None], Answer]

# By the frames between rounds, for MOTChallenge 2015's detector, whose scores reach about 130.
START_SCORES = frozendict({1: 30.0, 10: 20.0})
PIECES = ("DetA", "AssA", "LocA")
PARTS = ("first", "second", "whole", "reversed")


class OpenCVKcf:
    """cv2.TrackerKCF cannot be corrected, so it starts again."""

    def init(self, image: np.ndarray, box: Box) -> None:
        """Start on a box."""
        kcf = cv2.TrackerKCF.create()
        kcf.init(image, pixel_box(box, (image.shape[1], image.shape[0])))
        kcf.update(image)  # It first trains here.
        self._kcf = kcf

    correct = init

    def update(self, image: np.ndarray) -> Any:
        """Whether it is found, and the box."""
        return self._kcf.update(image)


class OpenCVTargets(cvcf.MultiTracker):
    """Our matching around OpenCV's trackers."""

    def _new_tracker(self, image: Any, box: Any) -> Foreign:
        return Foreign(OpenCVKcf(), image, box)


def following(targets: cvcf.MultiTracker) -> Contender:
    """A MultiTracker as a contender."""

    def step(image: np.ndarray, detections: cvcf.Detections | None) -> Answer:
        targets.update(image, detections)
        found = targets.arrays()
        return found.tracker_id, found.xywh

    return step


def bytetrack(start_score: float) -> Contender:
    """Scores are scaled so that it starts targets where we do. Between rounds its boxes stand."""
    tracker = trackers.ByteTrackTracker()
    scale = tracker.track_activation_threshold / start_score
    answer: Answer = np.empty(0, int), np.empty((0, 4))

    def step(image: np.ndarray, detections: Any) -> Answer:
        nonlocal answer
        if detections is not None:
            scores = np.clip(detections.confidence * scale, 0, 1)
            tracked: Any = tracker.update(supervision.Detections(detections.xyxy, confidence=scores))
            tracked = tracked[tracked.tracker_id >= 0]
            answer = tracked.tracker_id, cvcf.Detections(xyxy=tracked.xyxy).xywh
        return answer

    return step


def contender(name: str, start_score: float) -> Contender:
    """ByteTrack, cv2.KCF or one of our trackers."""
    if name == "ByteTrack":
        return bytetrack(start_score)
    matching = cvcf.Matching(start_score=start_score)
    is_ours = name != "cv2.KCF"
    return following(
        cvcf.MultiTracker(name, matching=matching) if is_ours else OpenCVTargets(matching=matching)
    )


def hota(labels: Sequence[Answer], answers: Sequence[Answer]) -> dict[str, float]:
    """HOTA and its pieces. MOTChallenge 2015 has no distractor classes, so no box is left out."""
    data: dict[str, Any] = {}
    for kind, frames in (("gt", labels), ("tracker", answers)):
        every = np.concatenate([ids for ids, _ in frames])
        unique = np.unique(every)
        data[f"{kind}_ids"] = [np.searchsorted(unique, ids) for ids, _ in frames]
        data[f"num_{kind}_ids"], data[f"num_{kind}_dets"] = len(unique), len(every)
    overlaps = MotChallenge2DBox._calculate_box_ious
    data["similarity_scores"] = [overlaps(a, b) for (_, a), (_, b) in zip(labels, answers, strict=True)]
    scores = HOTA().eval_sequence(data)
    return {name: float(scores[name].mean()) for name in ("HOTA", *PIECES)}


def run(folder: Path, part: str, entries: Sequence[tuple[Contender, int]]) -> list[dict[str, float]]:
    """Scores and milliseconds a frame for each contender, with detections on every so many frames."""
    seen, truth = (np.loadtxt(folder / kind / f"{kind}.txt", delimiter=",") for kind in ("det", "gt"))
    for table in (seen, truth):
        table[:, [0, 2, 3]] -= 1
    truth = truth[truth[:, 6] != 0]
    labels: list[Answer] = []
    answers: list[list[Answer]] = [[] for _ in entries]
    seconds = np.zeros(len(entries))
    with closing(
        open_source(folder / "img1" if (folder / "img1").is_dir() else folder / "video.mp4")
    ) as video:
        last = video.length() - 1
        ends = ((0, last // 2), (last // 2 + 1, last), (0, last), (last, 0))[PARTS.index(part)]
        for count, picture in enumerate(video.between(*ends)):
            image, rows, own = picture.image, *(t[t[:, 0] == picture.index] for t in (seen, truth))
            detections = cvcf.Detections(xywh=rows[:, 2:6], confidence=rows[:, 6])
            labels.append((own[:, 1], own[:, 2:6]))
            for index, (step, every) in enumerate(entries):
                began = time.perf_counter()
                answers[index].append(step(image, None if count % every else detections))
                seconds[index] += time.perf_counter() - began
    return [
        hota(labels, own) | {"ms": 1000 * s / len(labels)} for own, s in zip(answers, seconds, strict=True)
    ]


def warm_up(name: str) -> None:
    """Load the compiled loops and the solver, which are no part of a frame's time."""
    step = contender(name, 0.5)
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    for image in (noise, noise, noise[::-1], noise[:, ::-1]):
        step(image.copy(), cvcf.Detections(xywh=[(80, 80, 40, 40)], confidence=[1]))


def schedule(text: str) -> tuple[int, float]:
    """The frames between rounds, and the start score."""
    every, score = text.split("=")
    return int(every), float(score)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sequence", type=Path)
    usual = list(START_SCORES.items())
    parser.add_argument("--every", type=schedule, nargs="+", default=usual, metavar="FRAMES=START_SCORE")
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    names = ("ByteTrack", "cv2.KCF", *cvcf.TRACKER_NAMES)
    parser.add_argument("--contenders", nargs="+", default=["fast", "ByteTrack"], choices=names)
    arguments = parser.parse_args()
    parts = arguments.parts
    detailed = "whole" if "whole" in parts else parts[0]
    head = ["Tracker", "Every", "Start score", *map(str.capitalize, parts), *PIECES, "ms"]
    print("|", " | ".join(head), "|\n" + "|---" * len(head) + "|")
    for name in arguments.contenders:
        warm_up(name)
    rows = [(name, *pair) for name in arguments.contenders for pair in arguments.every]
    columns = {
        part: run(arguments.sequence, part, [(contender(name, score), every) for name, every, score in rows])
        for part in parts
    }
    for row, (name, every, score) in enumerate(rows):
        detail = columns[detailed][row]
        figures = [*(columns[part][row]["HOTA"] for part in parts), *(detail[piece] for piece in PIECES)]
        cells = " | ".join(f"{figure:.3f}".lstrip("0") for figure in figures)
        print(f"| `{name}` | {every} | {score:g} | {cells} | {detail['ms']:.1f} |")


if __name__ == "__main__":
    main()
