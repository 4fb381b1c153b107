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
    Clip,
    Disturbance,
    Image,
    slide,
)
from replays import REPLAYS, decoded, replay
from staged import covering, experiment, flight, generated, passage, scenery

import cvcf
from cvcf.boxes import Pose
from cvcf.confidence.model import load_model
from cvcf.evaluation import Sequence
from cvcf.evaluation.regions import box_overlap

_FRAMES = 900  # Of a video.
_STAGED = 0.6  # The share of disturbed runs that staged scenes follow.
_GRAY = 0.15  # The share of runs without colour, which the datasets have too few of.
_RARE = (experiment, covering, passage)
_KINDS: dict[str, Disturbance] = {
    **DISTURBANCES,
    **EXITS,
    # These are the hardest to tell, and are drawn twice as often.
    **{f"{kind} again": (DISTURBANCES | EXITS)[kind] for kind in ("erased", "dissolve", "jump")},
    "slow slide": partial(slide, steps=12),
    **{kind: CAMERA[kind] for kind in ("halt", "gain up", "gain down", "dusk", "night mode")},
}


class Plan(NamedTuple):
    """One run on each video."""

    tracker: str
    step: int
    """Above 1 it sees only some frames, so that the target changes more quickly."""
    length: int
    forks: int
    """Disturbed continuations."""
    slack: float = 0.0
    """Each edge of the first box lies up to so many sides too far out. The background then draws it."""
    rare: bool = False
    """The run is in gray, and further scenes are staged."""


class Examples(NamedTuple):
    """Of one run. An overlap is NaN where the target is partly gone."""

    inputs: np.ndarray
    overlaps: np.ndarray
    kind: str
    """``real``, or the name of a disturbance or a staged scene."""


def collect(sequence: Sequence, other: Sequence, plans: list[Plan], model: Path, seed: int) -> list[Examples]:
    """Each plan's tracker runs on one replay of a video, and perhaps on scenes staged from it."""
    cv2.setNumThreads(1)
    random, examples = np.random.default_rng(seed), []
    video, foreign = decoded(sequence, _FRAMES), (decoded(other, LENGTH)[0] * 3)[:LENGTH]
    for (name, step, length, forks, slack, rare), kind in zip(
        plans, np.resize(random.permutation(REPLAYS), len(plans)), strict=True
    ):
        first = random.integers(len(video[1]) // 3) if step > 2 or slack else 0
        span = slice(first, first + step * (length * 4 // 3), step)
        frames, truth = replay(kind, video[0][span], video[1][span])
        frames, truth = frames[:length], truth[:length]
        clips = [(scene.__name__, scene(frames, truth, foreign, random), 0) for scene in _RARE * rare]
        clips += [(scene.__name__, scene(*generated(random), random), 0) for scene in _RARE[1:] * rare]
        if random.random() < _GRAY or rare:
            frames = [cv2.merge([cv2.extractChannel(frame, 1)] * 3) for frame in frames]
        clips.append(("real", Clip(frames, truth, range(0)), forks))
        if forks and random.random() < _STAGED:
            clips.append(("scenery", scenery(frames, truth, random), 3))
            clips += [
                (scene.__name__, scene(frames, truth, foreign, random), 0) for scene in (passage, flight)
            ]
        for source, clip, count in clips:
            times = (1 + random.random(count) ** 2 * max(len(clip.frames) - ABSENT, 1)).astype(int)
            tracker = cvcf.create(name)
            margins = random.uniform(-slack / 4, slack, (2, 2)) * clip.truth[0, 2:]
            tracker.init(clip.frames[0], clip.truth[0] + (*-margins[0], *margins.sum(axis=0)))
            tracker._loop.judge.model = load_model(model)

            def fork(
                now: int, tracker: cvcf.Tracker = tracker, clip: Clip = clip, times: np.ndarray = times
            ) -> None:
                if now in times and box_overlap(np.array(tracker.box), clip.truth[now - 1]) > 0.4:
                    for disturbance, disturbed in _disturbed(clip, now, foreign, random):
                        examples.append(
                            Examples(*_run(copy.deepcopy(tracker), disturbed, BEFORE), disturbance)
                        )

            examples.append(Examples(*_run(tracker, clip, 1, fork), source))
    return [own for own in examples if len(own.inputs)]


def _run(
    tracker: cvcf.Tracker, clip: Clip, start: int, before: Callable[[int], None] = lambda _: None
) -> tuple[np.ndarray, np.ndarray]:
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
    return np.array(inputs), overlaps


def _disturbed(
    clip: Clip, now: int, foreign: list[Image], random: np.random.Generator
) -> Iterator[tuple[str, Clip]]:
    """A continuation from frame ``now``, which is its frame BEFORE. None if a label is missing."""
    kind = str(random.choice(list(_KINDS)))
    order = (
        now
        - BEFORE
        + np.arange(LENGTH + (random.integers(40) if kind.startswith(("dissolve", "halt")) else 0))
    )
    if kind in ("blackout", "cut", "out of view"):  # These also stand for long absences.
        order[BEFORE + ABSENT :] += random.choice([0, 40, 105])
    order = np.clip(order, now, len(clip.frames) - 1)
    if np.isfinite(clip.truth[order]).all():
        shown = clip.frames
        if kind in ("occluder", "slide", "slow slide") and random.random() < 0.5:
            rows, columns = shown[now].shape[:2]  # Real occluders have the scene's colours.
            top, left = random.integers(0, (rows // 2, columns // 2))
            foreign = [shown[now][top : top + rows // 2, left : left + columns // 2][::-1].copy()] * LENGTH
        yield kind, _KINDS[kind]([shown[index] for index in order.tolist()], clip.truth[order], foreign)
