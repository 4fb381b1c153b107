import cv2
import numpy as np
import pytest

from cvcf.evaluation import Sequence, State, Trajectory
from cvcf.evaluation.regions import box_overlap, corners, polygon_overlap
from cvcf.evaluation.scoring.metrics import curve_scores, curves, f_score


def run_of(boxes, states):
    return Trajectory(np.array(boxes, float), np.array(states), np.ones(len(boxes)))


def test_a_perfect_run_scores_twenty_of_twenty_one():
    boxes = np.random.default_rng(0).uniform(1, 99, (200, 4))
    scores = curve_scores(*curves(Sequence("a", "otb", boxes), [run_of(boxes, [State.FOUND] * 200)]))
    assert scores == pytest.approx({"auc": 20 / 21, "op": 1, "dp": 1})


def test_overlap_must_exceed_its_threshold_but_distance_may_equal_it():
    truth = np.array([[0, 0, 60, 10]] * 3 + [[np.nan] * 4], float)
    run = run_of([[500, 0, 1, 1], [20, 0, 60, 10], [21, 0, 60, 10], [0, 0, 9, 9]], [1, 3, 3, 3])
    scores = curve_scores(*curves(Sequence("a", "otb", truth), [run]))
    assert scores == pytest.approx({"auc": (20 + 10 + 10) / 63, "op": 1 / 3, "dp": 2 / 3})


def test_f_score_counts_a_wrong_box_twice_and_a_loss_once():
    truth = np.array([[0, 0, 60, 10]] * 4, float)
    run = run_of([[0, 0, 60, 10], [20, 0, 60, 10], [30, 0, 60, 10], [0, 0, 60, 10]], [1, 3, 3, State.LOST])
    for polygons in (None, corners(truth)):
        assert f_score(Sequence("a", "alov", truth, polygons), run) == pytest.approx(2 * 2 / (2 * 2 + 1 + 2))


def test_polygon_overlap_agrees_with_opencv_and_with_boxes():
    rng = np.random.default_rng(1)
    for _ in range(200):
        box, other = rng.uniform(5, 40, (2, 4))
        assert polygon_overlap(box, corners(other)) == pytest.approx(box_overlap(box[None], other[None])[0])
        turned = cv2.boxPoints((other[:2], other[2:], rng.uniform(0, 180)))
        shared = cv2.intersectConvexConvex(np.float32(corners(box)), turned)[0]
        expected = shared / (box[2:].prod() + other[2:].prod() - shared)
        assert polygon_overlap(box, turned.astype(float)) == pytest.approx(expected, abs=1e-4)
