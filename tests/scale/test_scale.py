from itertools import islice

import numpy as np
import pytest

import cvcf
from cvcf.evaluation import load_dataset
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


def test_the_deep_filter_keeps_the_size_of_a_crumpling_bag(data):
    [bag] = load_dataset(data / "vot/bag")
    frames = list(islice(bag.frames(), 90))

    def mean_overlap(**settings):
        run = follow(cvcf.create("fusion", **settings), frames, bag.boxes[0])
        return np.mean(
            [overlap(box, truth) for (_, box, *_), truth in zip(run, bag.boxes[1:90], strict=True)]
        )

    assert mean_overlap() > mean_overlap(size_gain=0) + 0.05
