"""One video as several runs: as it is, mirrored, reversed, and from a later frame."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from disturbances import Boxes, Image

from cvcf.evaluation import Sequence, load_dataset

FOLDS = 3
REPLAYS = ("plain", "mirrored", "reversed", "later")
_SAME_SCENE = ("_ir", "_rgb", "_full")  # Endings of the names of two clips of one scene.


def replay(kind: str, frames: list[Image], truth: Boxes) -> tuple[list[Image], Boxes]:
    """It starts at a label. The later start is a quarter of the way in."""
    if kind == "mirrored":
        frames, truth = [cv2.flip(frame, 1) for frame in frames], truth.copy()
        truth[:, 0] = frames[0].shape[1] - truth[:, 0] - truth[:, 2]
    elif kind == "reversed":
        frames, truth = frames[::-1], truth[::-1]
    start = len(frames) // 4 if kind == "later" else 0
    start += int(np.isfinite(truth[start:, 0]).argmax())
    return frames[start:], truth[start:]


def decoded(sequence: Sequence, most: int | None) -> tuple[list[Image], Boxes]:
    return list(islice(sequence.frames(), most)), sequence.boxes[:most]


def scene_of(sequence: Sequence) -> str:
    """Targets of one scene stay together when videos are split into folds."""
    name = sequence.short_name.partition(".")[0]
    for ending in _SAME_SCENE:
        name = name.removesuffix(ending)
    return f"{sequence.name.rpartition('/')[0]}/{name}"


def load_all(datasets: Iterable[Path]) -> list[Sequence]:
    return [sequence for dataset in datasets for sequence in load_dataset(dataset)]


def folds_of(sequences: list[Sequence]) -> list[int]:
    scenes = sorted(set(map(scene_of, sequences)))
    return [scenes.index(scene_of(sequence)) % FOLDS for sequence in sequences]
