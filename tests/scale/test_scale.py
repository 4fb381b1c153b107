import pytest

import cvcf
from tests.scenes import drifting, follow, overlap, scene


@pytest.mark.parametrize("growth", [0.99, 1.01])
def test_the_box_follows_the_targets_size(name, growth):
    frames, boxes = drifting(30, growth)
    assert follow(cvcf.create(name), frames, boxes[0])[-1][2][2:] == pytest.approx(boxes[-1][2:], rel=0.1)


def test_a_narrow_prior_resists_change_that_maximum_likelihood_follows():
    frames, boxes = drifting(15, 1.01)
    sizes = [
        follow(cvcf.create("kcf", **settings), frames, boxes[0])[-1][2][2]
        for settings in ({"scale": "fixed"}, {"scale_prior": 0.005}, {"scale": "ml"})
    ]
    assert sizes == [pytest.approx(44), pytest.approx(44), pytest.approx(boxes[-1][2], rel=0.06)]


def test_the_box_turns_with_the_target():
    box = (120, 100, 70, 36)
    run = follow(cvcf.create(), [scene(box, degrees=min(3 * i, 90)) for i in range(36)], box)
    assert overlap(run[-1][1], (137, 83, 36, 70)) > 0.8
