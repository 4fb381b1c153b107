import numpy as np
import pytest

from cvcf.pipeline.rows import Estimate
from cvcf.pipeline.targets.combining import combine

TRUTH = np.array([(10 + 4 * n, 50 + 20 * np.sin(n / 5), 20, 30) for n in range(41)])


def estimates(boxes, lost=()):
    return [Estimate(tuple(box), n not in lost, 0.1 if n in lost else 0.95) for n, box in enumerate(boxes)]


def boxes(path):
    return np.array([estimate.box for estimate in path])


def test_steady_drift_is_taken_out():
    along = np.linspace(0, 1, 41)[:, None]
    path = combine(estimates(TRUTH + along * (8, -6, 0, 0)), estimates(TRUTH + (1 - along) * (5, 9, 0, 0)))
    np.testing.assert_allclose(boxes(path), TRUTH, atol=1e-6)


@pytest.mark.parametrize("slip", [3, 20, 36])
def test_a_pass_that_misses_the_keyframe_gives_way_to_one_that_hits_it(slip):
    astray = TRUTH + (np.arange(41) >= slip)[:, None] * (0, 100, 0, 0)
    path = combine(estimates(astray), estimates(TRUTH))
    np.testing.assert_allclose(boxes(path), TRUTH, atol=1e-6)
    assert all(estimate.found and estimate.score > 0.8 for estimate in path)


def test_each_pass_covers_its_side_of_a_loss():
    forward = estimates(np.where(np.arange(41)[:, None] < 30, TRUTH, TRUTH[29]), lost=range(30, 41))
    backward = estimates(np.where(np.arange(41)[:, None] > 33, TRUTH, TRUTH[34]), lost=range(34))
    path = combine(forward, backward)
    found = np.array([estimate.found for estimate in path])
    assert np.flatnonzero(~found).tolist() == [30, 31, 32, 33]
    np.testing.assert_allclose(boxes(path)[found], TRUTH[found], atol=1e-6)


def test_passes_that_never_meet_leave_the_middle_in_doubt():
    path = combine(estimates([TRUTH[0]] * 41), estimates([TRUTH[-1]] * 41))
    assert path[20].score < 0.5 and not path[20].found
    np.testing.assert_allclose(boxes(path)[[1, -2]], TRUTH[[0, -1]])
