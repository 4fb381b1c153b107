"""Examples to fit the score on: the model's inputs at each verdict, and whether the box was on the target."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from disturbances import (
    ABSENT,
    BEFORE,
    CAMERA,
    DISTURBANCES,
    EXITS,
    LENGTH,
    Boxes,
    Clip,
    Disturbance,
    Image,
    slide,
)
from replays import REPLAYS, decoded, replay

import cvcf
from cvcf.boxes import Pose
from cvcf.confidence.model import load_model
from cvcf.evaluation import Sequence
from cvcf.evaluation.regions import box_overlap

_FRAMES, _FORKS = 500, 5  # Of a video; disturbed continuations of each run.
_GRAY = 0.15  # The share of runs without colour, which the datasets have too few of.
_KINDS: dict[str, Disturbance] = {
    **DISTURBANCES,
    **EXITS,
    "slow slide": partial(slide, steps=12),
    **{kind: CAMERA[kind] for kind in ("gain up", "gain down", "dusk", "night mode")},
}


class Examples(NamedTuple):
    """Of one run. An overlap is NaN where the target is partly gone."""

    inputs: np.ndarray
    overlaps: np.ndarray


def collect(
    sequence: Sequence, other: Sequence, names: list[str], step: int, model: Path, seed: int
) -> list[Examples]:
    """Each named tracker runs on one replay of a video, and on a still scene cut from it.

    With a ``step`` above 1 it sees only some frames, undisturbed, so that the target changes more quickly.
    """
    cv2.setNumThreads(1)
    random, examples = np.random.default_rng(seed), []
    video, foreign = decoded(sequence, _FRAMES), (decoded(other, LENGTH)[0] * 3)[:LENGTH]
    for name, kind in zip(names, np.resize(random.permutation(REPLAYS), len(names)), strict=True):
        length = _FRAMES if kind == "plain" else _FRAMES // 2
        frames, truth = replay(kind, *video)
        first = random.choice(np.flatnonzero(np.isfinite(truth[: len(truth) // 2, 0]))) if step > 1 else 0
        frames, truth = frames[first::step][:length], truth[first::step][:length]
        if random.random() < _GRAY:
            frames = [np.broadcast_to(frame[..., 1:2], frame.shape) for frame in frames]
        plain = Clip(frames, truth, range(0))
        for clip, forks in (
            [(plain, 0)] if step > 1 else [(plain, _FORKS), (_scenery(frames, truth, random), 1)]
        ):
            times = (1 + random.random(forks) ** 2 * (len(clip.frames) - ABSENT)).astype(int)
            tracker = cvcf.create(name)
            tracker.init(clip.frames[0], clip.truth[0])
            tracker._loop.judge.model = load_model(model)

            def fork(
                now: int, tracker: cvcf.Tracker = tracker, clip: Clip = clip, times: np.ndarray = times
            ) -> None:
                if now in times and box_overlap(np.array(tracker.box), clip.truth[now - 1]) > 0.4:
                    for disturbed in _disturbed(clip, now, foreign, random):
                        examples.append(_run(copy.deepcopy(tracker), disturbed, BEFORE))

            examples.append(_run(tracker, clip, 1, fork))
    return [own for own in examples if len(own.inputs)]


def _run(
    tracker: cvcf.Tracker, clip: Clip, start: int, before: Callable[[int], None] = lambda _: None
) -> Examples:
    inputs, boxes, frames = [], [], []

    def observe(pose: Pose, own: np.ndarray) -> None:
        inputs.append(own[:-1])
        boxes.append(pose.to_box())
        frames.append(now)

    for now in range(start, len(clip.frames)):
        before(now)
        tracker._loop.judge.observer = observe
        tracker.update(clip.frames[now])
        tracker._loop.judge.observer = None
    overlaps = box_overlap(np.reshape(boxes, (-1, 4)), clip.truth[frames]) * ~np.isin(frames, clip.absent)
    overlaps[np.isin(frames, clip.unclear) & (overlaps >= 0.1)] = np.nan
    return Examples(np.array(inputs), overlaps)


def _disturbed(clip: Clip, now: int, foreign: list[Image], random: np.random.Generator) -> Iterator[Clip]:
    """A continuation from frame ``now``, which is its frame BEFORE. None if a label is missing."""
    kind = str(random.choice(list(_KINDS)))
    order = now - BEFORE + np.arange(LENGTH)
    if kind in ("blackout", "cut", "out of view"):  # These also stand for long absences.
        order[BEFORE + ABSENT :] += random.choice([0, 40, 105])
    order = np.clip(order, now, len(clip.frames) - 1)
    if np.isfinite(clip.truth[order]).all():
        shown = {index: np.ascontiguousarray(clip.frames[index]) for index in set(order.tolist())}
        if kind in ("occluder", "slide", "slow slide") and random.random() < 0.5:
            rows, columns = shown[now].shape[:2]  # Real occluders have the scene's colours.
            top, left = random.integers(0, (rows // 2, columns // 2))
            foreign = [shown[now][top : top + rows // 2, left : left + columns // 2][::-1].copy()] * LENGTH
        yield _KINDS[kind]([shown[index] for index in order.tolist()], clip.truth[order], foreign)


def _scenery(frames: list[Image], truth: Boxes, random: np.random.Generator) -> Clip:
    """Benchmarks' targets move against their background, but users also follow things that stand still.

    This is the target, or any other spot, in one picture that a noisy camera pans over or rests on.
    """
    at = random.choice(np.flatnonzero(np.isfinite(truth[:, 0])))
    size, sides = np.array(frames[at].shape[1::-1]), truth[at, 2:]
    centre = truth[at, :2] + sides / 2
    if random.random() < 0.5:
        centre, sides = random.uniform(0.2, 0.8, 2) * size, random.uniform(25, 90, 2)
    zoom, speed = min(60 / sides.max(), 1), random.choice([0, 1, 4])
    picture, sides = (
        cv2.resize(frames[at], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA),
        sides * zoom,
    )
    noise = random.normal(0, random.uniform(0.5, 4), (300, 320, 3)).round().astype(np.int8)
    path = (160, 120) + 12 * speed * np.sin(np.outer(np.arange(45), random.uniform(-0.12, 0.12, 2)))
    views = []
    for position in path:
        move = np.column_stack([np.eye(2), position - centre * zoom])
        view = cv2.warpAffine(picture, move, (320, 240), borderMode=cv2.BORDER_REPLICATE)
        views.append(cv2.add(view, noise[random.integers(60) :][:240], dtype=cv2.CV_8U))
    return Clip(views, np.column_stack([path - sides / 2, np.tile(sides, (len(path), 1))]), range(0))
