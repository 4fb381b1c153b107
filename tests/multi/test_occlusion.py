import pickle

import cv2
import numpy as np
import pytest

from cvcf import Detections, Matching, MultiTracker
from tests.scenes import overlap

RNG = np.random.default_rng(2)
GROUND = cv2.resize(RNG.integers(90, 130, (16, 36, 3), np.uint8), (360, 160))
WALL = (150, 30, 70, 100)


def painted(tint, size):
    return cv2.resize((RNG.uniform(0.3, 1, (8, 5, 1)) * tint).astype(np.uint8), size)


RED, BLUE, GREEN = (
    painted((30, 30, 250), (30, 50)),
    painted((250, 60, 30), (30, 50)),
    painted((0, 250, 0), WALL[2:]),
)


def walker(index):
    return (60 + 4 * index, 55, 30, 50)


def picture(*things):
    frame = GROUND.copy()
    for look, (x, y, w, h) in things:
        frame[y : y + h, x : x + w] = look
    return frame


def walk(multi, indices, every=5, detects_wall=True, look=RED):
    """The walker is partly behind the wall from frame 16 to 39, and wholly from 23 to 32."""
    for index in indices:
        boxes = [walker(index)] * (not 17 < index < 39) + [WALL] * detects_wall
        frame = picture((look, walker(index)), (GREEN, WALL))
        yield multi.update(frame, None if index % every else Detections(xywh=boxes))


@pytest.mark.parametrize("every", [1, 5])
def test_a_target_is_carried_on_behind_another_and_keeps_its_id(every):
    states = list(walk(MultiTracker(), range(50), every))
    assert all(list(targets) == [0, 1] for targets in states)
    for index in (*range(23, 33), *range(40, 50)):
        assert states[index][0].found and overlap(states[index][0].box, walker(index)) > 0.4
    assert all(overlap(targets[1].box, WALL) > 0.8 for targets in states)


def test_behind_something_unknown_or_under_a_high_threshold_it_is_lost():
    *_, alone = walk(MultiTracker(), range(29), detects_wall=False)
    *_, strict = walk(MultiTracker(loss_threshold=0.7), range(29))
    assert not alone[0].found and not strict[0].found and strict[0].box == (0, 0, 0, 0)


def test_a_hidden_target_takes_the_callers_correction():
    multi, elsewhere = MultiTracker(), (280, 90, 30, 50)
    list(walk(multi, range(28)))
    frame = picture((RED, elsewhere), (GREEN, WALL))
    multi[0].correct(frame, elsewhere)
    assert overlap(multi.update(frame)[0].box, elsewhere) > 0.9


@pytest.mark.parametrize(
    ("look", "memory", "ids"),
    [(RED, 120, [0]), (BLUE, 120, [1]), (RED, 0, [1])],
    ids=["same", "other", "off"],
)
def test_a_retired_target_is_recalled_by_its_colours(look, memory, ids):
    multi = MultiTracker(matching=Matching(patience=5, memory=memory))
    *_, gone = walk(multi, range(30), 1, detects_wall=False)
    assert not gone and not multi.ids
    multi = pickle.loads(pickle.dumps(multi))
    *_, back = walk(multi, range(30, 44), 1, detects_wall=False, look=look)
    assert list(back) == ids and overlap(back[ids[0]].box, walker(43)) > 0.8


def test_a_twin_out_of_reach_is_a_new_target():
    multi = MultiTracker(matching=Matching(patience=5))
    list(walk(multi, range(30), 1, detects_wall=False))
    far = (320, 5, 30, 50)
    assert list(multi.update(picture((RED, far), (GREEN, WALL)), Detections(xywh=far))) == [1]
