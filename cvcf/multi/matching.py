"""Decides from a detector's boxes which targets are corrected, started and retired."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import linear_sum_assignment

from cvcf.boxes import Box
from cvcf.multi.detections import NO_CLASS, Detections, corners
from cvcf.settings import Checked, number

_SAME_OBJECT = 0.6  # The overlap above which two boxes are on one object.
_LEAST_PULL = 0.1  # Of the way from a found target's box to a strong detection's.
_MISSES = 2  # Rounds without a detection that retire a target, once its patience is over.


@dataclass(frozen=True, kw_only=True)
class Matching(Checked):
    """How detections start, confirm and retire targets."""

    start_score: float = number(
        0.5, -np.inf, np.inf, "The detector's score that starts a target. Weaker detections only confirm one."
    )
    min_overlap: float = number(0.3, 0.01, 1, "The intersection over union from which a detection matches.")
    patience: int = number(30, 0, 10**9, "The frames that a confirmed target outlives its last detection.")


@dataclass(slots=True)
class Record:
    """What the detector has said of one target."""

    class_id: int = NO_CLASS
    frames_unconfirmed: int = 0
    hits: int = 1
    """Its first box, and the detections that have matched it."""
    misses: int = 0
    """Rounds of detections in a row that had none for it."""


class Decisions(NamedTuple):
    """The outcome of one round of detections."""

    corrected: dict[int, Box]
    retired: list[int]
    started: list[tuple[Box, int]]
    """Each with its class."""


def decide(
    settings: Matching,
    records: Mapping[int, Record],
    targets: Mapping[int, tuple[Box, bool]],
    detections: Detections,
    frame_size: tuple[int, int],
) -> Decisions:
    """Match ``targets``, each a box and whether it is found, oldest first, and update their ``records``."""
    ids = list(targets)
    boxes = np.array([box for box, _ in targets.values()], np.float64).reshape(-1, 4)
    found = np.array([found for _, found in targets.values()], bool)
    seen, scores, seen_classes = _usable(detections, frame_size)
    strong = scores >= settings.start_score

    classes = np.array([records[i].class_id for i in ids], np.int64)
    overlap = _overlaps(boxes, classes, seen, seen_classes)
    overlap[overlap < settings.min_overlap] = 0
    # As in ByteTrack, weak detections are left for the targets that no strong one took.
    pairs = _assigned(overlap * strong)
    waiting = found.copy()
    waiting[list(pairs)] = False
    pairs |= _assigned(overlap * ~strong * waiting[:, None])

    for row, target in enumerate(ids):
        record = records[target]
        if (column := pairs.get(row)) is None:
            record.misses += 1
            continue
        record.hits += 1
        # A detector's boxes jitter more than a tracker's drift, so they are averaged over many rounds.
        pull = max(1 / record.hits, _LEAST_PULL) if found[row] else 1
        boxes[row] += strong[column] * pull * (seen[column] - boxes[row])
        record.frames_unconfirmed = record.misses = 0
        if record.class_id == NO_CLASS:
            record.class_id = classes[row] = int(seen_classes[column])

    # Targets and then new detections claim their places, the best attested first.
    fresh = [column for column in np.flatnonzero(strong) if column not in pairs.values()]
    held = [row for row, i in enumerate(ids) if not _expired(records[i], settings.patience)]
    shown = sorted((row for row in held if found[row] or row in pairs), key=lambda row: row not in pairs)
    keeps = _apart(np.vstack([boxes[shown], seen[fresh]]), np.hstack([classes[shown], seen_classes[fresh]]))
    kept = set(held) - {row for row, keep in zip(shown, keeps, strict=False) if not keep}
    new = [column for column, keep in zip(fresh, keeps[len(shown) :], strict=True) if keep]
    return Decisions(
        {ids[row]: tuple(boxes[row].tolist()) for row in pairs if row in kept and strong[pairs[row]]},
        [target for row, target in enumerate(ids) if row not in kept],
        [(tuple(seen[column].tolist()), int(seen_classes[column])) for column in new],
    )


def apart_from(detections: Detections, boxes: Sequence[Box]) -> Detections:
    """The detections that are on none of these boxes' objects."""
    if not boxes:
        return detections
    classless = np.full(len(detections), NO_CLASS), np.full(len(boxes), NO_CLASS)
    keep = _overlaps(detections.xywh, classless[0], np.array(boxes), classless[1]).max(axis=1) <= _SAME_OBJECT
    scores, classes = (None if c is None else c[keep] for c in (detections.confidence, detections.class_id))
    return Detections(xywh=detections.xywh[keep], confidence=scores, class_id=classes)


def _usable(detections: Detections, frame_size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The boxes, scores and classes of the detections that have a pixel in the frame, best first."""
    count, xyxy = len(detections), detections.xyxy
    scores = np.full(count, np.inf) if detections.confidence is None else detections.confidence
    classes = np.full(count, NO_CLASS) if detections.class_id is None else detections.class_id
    inside = np.minimum(xyxy[:, 2:], frame_size) - np.maximum(xyxy[:, :2], 0)
    order = np.argsort(-scores, kind="stable")
    order = order[(inside[order] >= 1).all(axis=1)]
    return detections.xywh[order], scores[order], classes[order]


def _overlaps(a: np.ndarray, a_classes: np.ndarray, b: np.ndarray, b_classes: np.ndarray) -> np.ndarray:
    """The intersection over union of every pair; 0 between classes."""
    one, other = corners(a)[:, None], corners(b)
    sides = np.minimum(one[..., 2:], other[:, 2:]) - np.maximum(one[..., :2], other[:, :2])
    shared = sides.clip(0).prod(axis=2)
    fit = (a_classes[:, None] == b_classes) | (a_classes[:, None] == NO_CLASS) | (b_classes == NO_CLASS)
    return fit * shared / (a[:, 2:].prod(axis=1)[:, None] + b[:, 2:].prod(axis=1) - shared)


def _assigned(overlap: np.ndarray) -> dict[int, int]:
    """Columns by row, for the greatest total overlap."""
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return {int(row): int(column) for row, column in zip(rows, columns, strict=True) if overlap[row, column]}


def _expired(record: Record, patience: int) -> bool:
    """A target that was seldom detected is probably none, and gets less patience."""
    if record.misses >= _MISSES * record.hits:
        return True
    return record.misses >= _MISSES and record.frames_unconfirmed > patience


def _apart(boxes: np.ndarray, classes: np.ndarray) -> NDArray[np.bool_]:
    """Which boxes are on no earlier box's object."""
    same = _overlaps(boxes, classes, boxes, classes) > _SAME_OBJECT
    keeps = np.ones(len(boxes), bool)
    for index in range(len(boxes)):
        keeps[index] = not (same[index, :index] & keeps[:index]).any()
    return keeps
