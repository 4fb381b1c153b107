"""Carries a detected target along its course while another passes in front of it."""

from collections.abc import Mapping

import numpy as np

from cvcf.boxes import Box
from cvcf.multi.overlaps import coverage
from cvcf.multi.records import Record, boxes_of, colours_of
from cvcf.patches import Frame

_COVERED = 0.4  # The share of a box in another from which that one may hide it.
_OTHER_COLOURS = 0.5  # The likeness under which a covered box shows what is in front.
_KNOWN_COURSE = 2  # Hits.
_CARRIED_SCORE = 0.6


def move(records: Mapping[int, Record], found: Mapping[int, Box], frame: Frame) -> None:
    """Take the records into the next frame, in which trackers have ``found`` these boxes."""
    ids, boxes = list(found), np.array(list(found.values()), np.float64).reshape(-1, 4)
    held = dict(zip(ids, boxes, strict=True))
    covered = np.flatnonzero((coverage(boxes, boxes) > _COVERED).sum(axis=1) > 1)  # Each covers itself.
    for row, colours in zip(covered, colours_of(frame, boxes[covered]), strict=True):
        if (own := records[ids[row]].colours) is not None and own @ colours < _OTHER_COLOURS:
            del held[ids[row]]
    for target_id, record in records.items():
        if target_id in held:
            record.follow(held[target_id])
        else:
            record.coast()
    behind = coverage(boxes_of(records.values()), boxes_of(records[i] for i in held)) > _COVERED
    for record, is_behind in zip(records.values(), behind.any(axis=1).tolist(), strict=True):
        record.hidden = is_behind and not record.held and record.colours is not None


def carried_score(record: Record, frame: Frame) -> float:
    """The score of a box that no tracker holds."""
    return _CARRIED_SCORE if record.hidden and record.hits >= _KNOWN_COURSE and record.is_in(frame) else 0.0
