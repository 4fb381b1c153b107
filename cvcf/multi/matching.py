"""Decides from a detector's boxes which targets are corrected, started, retired and recalled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from cvcf._numeric.arrays import Floats
from cvcf.boxes import Box
from cvcf.multi.detections import NO_CLASS, Detections
from cvcf.multi.overlaps import centres, overlaps
from cvcf.multi.records import Record, boxes_of, colours_of
from cvcf.patches import Frame
from cvcf.settings import Checked, number

# The overlaps above which a box is on another's object: for a confirmed target, and for a doubtful one.
_SAME_OBJECT, _LIKELY_SAME = 0.6, 0.4
_SAME_COLOURS = 0.55  # The likeness from which a detection shows a target that was out of sight.
_PROBATION = _LAPSE = 10  # Frames.
_MISSES = 2  # Rounds without a detection that retire a target, once its patience is over.
# How far a target may stray from its course: at once, and further with each frame.
_REACH = (0.5, 1 / 40)  # In box sides.
_GROWTH = (0.35, 1 / 150)  # As the logarithm of its size.


@dataclass(frozen=True, kw_only=True)
class Matching(Checked):
    """How detections start, confirm and retire targets."""

    start_score: float = number(
        0.5, -np.inf, np.inf, "The detector's score that starts a target. Weaker detections only confirm one."
    )
    min_overlap: float = number(0.3, 0.01, 1, "The intersection over union from which a detection matches.")
    patience: int = number(30, 0, 10**9, "The frames that a confirmed target outlives its last detection.")
    memory: int = number(120, 0, 10**9, "The frames after its last detection in which it can be recalled.")


class Decisions(NamedTuple):
    """The outcome of one round of detections."""

    corrected: list[int]
    """Their records hold the new boxes."""
    forgotten: list[int]
    started: list[Record]


def decide(
    settings: Matching, records: Mapping[int, Record], detections: Detections, frame: Frame
) -> Decisions:
    """Match the ``records``, oldest first, and update them."""
    ids, known = list(records), list(records.values())
    seen, scores, classes = _usable(detections, frame.size)
    strong, colours = scores >= settings.start_score, colours_of(frame, seen)
    fits = _fit(np.array([record.class_id for record in known], np.int64), classes)
    overlap = fits * overlaps(boxes_of(known), seen)
    overlap[overlap < settings.min_overlap] = 0
    held = np.array([record.held for record in known], bool)[:, None]
    in_view = np.array([not (record.hidden or record.retired) for record in known], bool)[:, None]
    is_free = ~(overlap * held > _LIKELY_SAME).any(axis=0)
    likeness = fits * is_free * _likeness(known, seen, colours, frame)
    may_be_weak = np.array([not record.probation for record in known], bool)[:, None]
    # As in ByteTrack, weak detections are left for the targets that no strong one took.
    pairs = _assigned(
        overlap * held * strong,
        likeness * strong,
        overlap * in_view * strong,
        overlap * held * may_be_weak,
        likeness * may_be_weak,
    )
    corrected = []
    for row, record in enumerate(known):
        if (column := pairs.get(row)) is None:
            record.misses += 1
            continue
        if strong[column] or not record.held:
            record.correct(seen[column], colours[column])
            corrected.append(ids[row])
        record.frames_unconfirmed = record.misses = 0
        if record.class_id == NO_CLASS:
            record.class_id = int(classes[column])

    for record in known:
        if _is_overdue(record, settings.patience):
            record.retire()
    fresh = [
        Record(seen[column], int(classes[column]), colours[column], probation=_PROBATION)
        for column in np.flatnonzero(strong)
        if column not in pairs.values()
    ]
    shown = [record for record in known if record.held]
    _retire_twins(sorted(shown, key=_is_doubtful) + fresh)
    return Decisions(
        [i for i in corrected if not records[i].retired],
        [i for i, record in records.items() if record.retired and _is_overdue(record, settings.memory)],
        [record for record in fresh if not record.retired],
    )


def apart_from(detections: Detections, boxes: Sequence[Box]) -> Detections:
    """The detections that are on none of these boxes' objects."""
    if not boxes:
        return detections
    keep = overlaps(detections.xywh, np.array(boxes)).max(axis=1) <= _SAME_OBJECT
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


def _fit(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether each pair of classes can be one object's."""
    return (a[:, None] == b) | (a[:, None] == NO_CLASS) | (b == NO_CLASS)


def _likeness(records: Sequence[Record], seen: np.ndarray, colours: Floats, frame: Frame) -> np.ndarray:
    """Positive where a detection has the colours of a target that is not held, and is within its reach."""
    likeness = np.zeros((len(records), len(seen)))
    sides = np.sqrt(seen[:, 2:].prod(axis=1))
    for row, record in enumerate(records):
        if record.colours is not None and not record.held and record.is_in(frame):
            side, time = np.sqrt(record.box[2:].prod()), (1, record.frames_unconfirmed)
            distance = np.linalg.norm(centres(seen) - centres(record.box), axis=1) / np.sqrt(side * sides)
            near = (distance < np.dot(_REACH, time)) & (abs(np.log(sides / side)) < np.dot(_GROWTH, time))
            likeness[row] = near * (colours @ record.colours - _SAME_COLOURS).clip(0)
    return likeness


def _assigned(*stages: np.ndarray) -> dict[int, int]:
    """Columns by row. Each stage pairs what the earlier ones left, for its greatest total."""
    pairs: dict[int, int] = {}
    for gains in stages:
        gains[list(pairs)] = gains[:, list(pairs.values())] = 0
        chosen = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
        pairs |= {int(row): int(column) for row, column in chosen if gains[row, column]}
    return pairs


def _is_overdue(record: Record, frames: int) -> bool:
    """A target that was seldom detected is probably none, and gets less time."""
    if record.misses >= _MISSES * record.hits:
        return True
    return record.misses >= _MISSES and record.frames_unconfirmed > frames


def _is_doubtful(record: Record) -> bool:
    """It is new, or the detector has not merely blinked."""
    return record.probation > 0 or (record.misses > 0 and record.frames_unconfirmed >= _LAPSE)


def _retire_twins(records: list[Record]) -> None:
    """Retire each that is on an earlier one's object."""
    boxes, classes = boxes_of(records), np.array([record.class_id for record in records], np.int64)
    overlap = _fit(classes, classes) * overlaps(boxes, boxes)
    stays = np.zeros(len(records), bool)
    for index, record in enumerate(records):
        bar = _LIKELY_SAME if _is_doubtful(record) else _SAME_OBJECT
        stays[index] = not (overlap[index, stays] > bar).any()
        if not stays[index]:
            record.retire()
