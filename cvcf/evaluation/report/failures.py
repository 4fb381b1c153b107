"""Where trackers failed: overlap and score against time, and pictures of each first failure."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from cvcf.evaluation.regions import box_overlap, is_box
from cvcf.evaluation.running.executors import usable_cores
from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.scoring.longterm import WRONG_OVERLAP
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import State, Trajectory
from cvcf.video import to_bgr

_WIDTH, _HEIGHT = 1000, 100  # The template's units for a chart.
_BINS = 300
_THUMBNAIL = np.array([240, 160])
_CONTEXT = 1.8


@dataclass
class Thumbnail:
    """A part of one frame. The boxes are in the frame's pixels, and NaN if there is none."""

    tracker: str | None
    """None for the start."""
    frame: int
    event: str
    label: np.ndarray
    box: np.ndarray
    view: tuple[float, ...] = ()
    """The part of the frame that `jpeg` shows: x, y, w, h."""
    jpeg: bytes = b""

    @property
    def outlines(self) -> dict[str, list[float]]:
        """The boxes that there are, as `label` and `box`."""
        boxes = {"label": self.label, "box": self.box}
        return {name: box.round(1).tolist() for name, box in boxes.items() if is_box(box)}


class Timeline(NamedTuple):
    """One sequence's first runs. The strings are SVG paths; those in dicts are by tracker."""

    length: int
    absent: str
    overlaps: dict[str, str]
    scores: dict[str, str]
    losses: dict[str, str]
    thumbnails: list[Thumbnail]


def timelines(
    sequences: list[Sequence], trajectories: dict[str, dict[str, list[Trajectory]]], protocol: Protocol
) -> dict[str, Timeline]:
    """By name, for each sequence that was run and has labels to compare with."""

    def timeline(sequence: Sequence) -> Timeline | None:
        runs = {label: own[sequence.name][0] for label, own in trajectories.items() if sequence.name in own}
        return _timeline(sequence, runs, protocol) if runs and sequence.labelled.sum() > 1 else None

    ordered = sorted(sequences, key=lambda sequence: sequence.name.casefold())
    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:  # The time goes into decoding.
        made = zip(ordered, pool.map(timeline, ordered), strict=True)
        return {sequence.name: own for sequence, own in made if own}


def _timeline(sequence: Sequence, runs: dict[str, Trajectory], protocol: Protocol) -> Timeline:
    length, first, no_box = len(sequence), int(sequence.labelled.argmax()), np.full(4, np.nan)
    start = Thumbnail(None, first, "start", sequence.boxes[first], no_box)
    timeline = Timeline(length, _bars(sequence.absent, length), {}, {}, {}, [start])
    for label, run in runs.items():
        offset = length - len(run)
        present, absent = sequence.labelled[offset:], sequence.absent[offset:]
        overlaps = box_overlap(run.scored_boxes(sequence.boxes), sequence.boxes[offset:])
        timeline.overlaps[label] = _line(overlaps, present, absent, length)
        timeline.losses[label] = _bars(~run.found, length)
        if run.scores is not None and (scored := np.isfinite(run.scores)).any():
            low, high = min(run.scores[scored].min(), 0), max(run.scores[scored].max(), 1)
            timeline.scores[label] = _line((run.scores - low) / (high - low), scored, ~scored, length)
        events = {
            "off the target": run.found & present & (overlaps < WRONG_OVERLAP),
            "lost, with the target in view": ~run.found & present,
            "found, with the target absent": run.found & absent,
        }
        if protocol == "vot":
            events = {"no overlap": run.states == State.FAILED}
        if firsts := [(int(frames.argmax()), event) for event, frames in events.items() if frames.any()]:
            index, event = min(firsts)
            box = run.boxes[index - 1 if protocol == "vot" else index]  # A failure's own box is not kept.
            timeline.thumbnails.append(
                Thumbnail(label, offset + index, event, sequence.boxes[offset + index], box)
            )
    with suppress(ValueError, OSError):  # Finished trajectories are scored without the frames.
        _add_pictures(sequence, timeline.thumbnails)
    return timeline


def _line(values: np.ndarray, shown: np.ndarray, breaks: np.ndarray, length: int) -> str:
    """The shown values, with a gap at each break. A long run keeps the extremes of each stretch."""
    frames = np.flatnonzero(shown)
    offset, path = length - len(values), []
    for piece in np.split(frames, np.flatnonzero(np.diff(breaks.cumsum()[frames])) + 1):
        bins = np.split(piece, np.flatnonzero(np.diff(piece * _BINS // length)) + 1)
        kept = sorted({own[pick(values[own])] for own in bins for pick in (np.argmin, np.argmax)})
        points = (f"{(offset + i + 0.5) * _WIDTH / length:.0f} {(1 - values[i]) * _HEIGHT:.0f}" for i in kept)
        path.append(f"M{' '.join(points)}h0")
    return "".join(path)


def _bars(flags: np.ndarray, length: int) -> str:
    """A rectangle of height 1 over each run of set flags, which end with the sequence."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)) + length - len(flags)
    spans = edges.reshape(-1, 2) * _WIDTH / length
    return "".join(f"M{start:.1f} 0H{max(stop, start + 1):.1f}V1H{start:.1f}z" for start, stop in spans)


def _add_pictures(sequence: Sequence, thumbnails: list[Thumbnail]) -> None:
    wanted = sorted({thumbnail.frame for thumbnail in thumbnails})
    if sequence.image_paths:
        frames = ((index, sequence.frame(index)) for index in wanted)
    else:
        frames = (pair for pair in zip(range(wanted[-1] + 1), sequence.frames(), strict=False))
    for index, frame in frames:
        for thumbnail in thumbnails:
            if thumbnail.frame == index:
                _crop(to_bgr(frame), thumbnail)


def _crop(frame: np.ndarray, thumbnail: Thumbnail) -> None:
    """Both boxes with their surroundings, as far as the frame reaches."""
    boxes, limit = np.array(list(thumbnail.outlines.values())), np.array(frame.shape[1::-1])
    low, high = np.clip([boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)], 0, limit)
    zoom = max(*(_CONTEXT * (high - low) / _THUMBNAIL), 0.5)
    size = np.minimum(zoom * _THUMBNAIL, limit).astype(int)
    (x, y), (w, h) = np.clip((low + high - size) / 2, 0, limit - size).astype(int).tolist(), size.tolist()
    shrunk = np.maximum(size / max(*(size / _THUMBNAIL), 1), 1).astype(int).tolist()
    picture = cv2.resize(frame[y : y + h, x : x + w], shrunk, interpolation=cv2.INTER_AREA)
    thumbnail.view = x, y, w, h
    thumbnail.jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
