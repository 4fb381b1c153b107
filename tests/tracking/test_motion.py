import itertools

import cv2
import numpy as np
import pytest

import cvcf
from cvcf.boxes import Pose
from cvcf.tracking.motion import Motion
from tests.scenes import follow, overlap, scene, texture


@pytest.mark.parametrize(
    ("xs", "expected"), [([0, 30, 60, 90], 120), ([0, 30, 0, 30], 30), ([0, 2, 4, 6], 6)]
)
def test_a_quick_steady_motion_is_continued_but_not_a_shake_or_a_slow_one(xs, expected):
    motion, poses = Motion(), [Pose(x, 5, 20, 20) for x in xs]
    for before, now in itertools.pairwise(poses):
        motion.observe(before, now)
    assert motion.predict(poses[-1]) == pytest.approx((expected, 5, 20, 20, 0))


@pytest.mark.parametrize("name", ["fast", "kcf"])
def test_a_ball_that_moves_three_of_its_widths_a_frame_is_followed(name):
    centres = [(500 - 36 * t, 60 + 5 * t + 2 * t * t) for t in range(13)]
    frames = [
        cv2.circle(np.full((480, 560, 3), 40, np.uint8), at, 5, (90, 220, 240), -1, cv2.LINE_AA)
        for at in centres
    ]
    boxes = [(x - 6.5, y - 6.5, 14, 14) for x, y in centres]
    run = follow(cvcf.create(name), frames, boxes[0])
    assert min(overlap(box, truth) for (_, box, *_), truth in zip(run, boxes[1:], strict=True)) > 0.5


@pytest.mark.parametrize("name", ["fast", "kcf"])
def test_a_small_marker_is_not_left_for_the_busy_background_around_it(name):
    wall = texture(5, 320, 240, grain=5)[..., :1].repeat(3, axis=2)
    centres = [(round(160 + 80 * np.cos(0.09 * t)), round(120 + 80 * np.sin(0.09 * t))) for t in range(30)]
    frames = [cv2.circle(wall.copy(), at, 5, (80, 185, 125), -1, cv2.LINE_AA) for at in centres]
    boxes = [(x - 8.5, y - 8.5, 18, 18) for x, y in centres]
    run = follow(cvcf.create(name, loss_threshold=0), frames, boxes[0])
    assert min(overlap(box, truth) for (_, box, *_), truth in zip(run, boxes[1:], strict=True)) > 0.4


def test_the_rotated_box_is_in_opencvs_convention():
    box, tracker = (120, 100, 70, 36), cvcf.create()
    follow(tracker, [scene(box, degrees=min(2 * i, 30)) for i in range(22)], box)
    turn = np.exp(1j * np.radians(30))
    corners = [155 + 118j + turn * complex(35 * u, 18 * v) for u, v in ((-1, 1), (-1, -1), (1, -1), (1, 1))]
    assert cv2.boxPoints(tracker.rotated_box) @ [1, 1j] == pytest.approx(corners, abs=3)
