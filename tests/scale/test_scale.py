from itertools import islice

import numpy as np
import pytest

import cvcf
from cvcf.evaluation import load_dataset
from cvcf.scale.pyramid import Pyramid
from tests.scenes import drifting, follow, overlap, scene


@pytest.mark.parametrize("growth", [0.99, 1.01])
def test_the_box_follows_the_targets_size(name, growth):
    frames, boxes = drifting(30, growth)
    assert follow(cvcf.create(name), frames, boxes[0])[-1][2][2:] == pytest.approx(boxes[-1][2:], rel=0.06)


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


def test_the_box_follows_a_change_of_proportions():
    boxes = [(160 - w / 2, 100, w, 40) for w in np.linspace(40, 72, 40)]
    run = follow(cvcf.create(), [scene(box) for box in boxes], boxes[0])
    assert run[-1][2][2:] == pytest.approx((72, 40), rel=0.08)


@pytest.mark.parametrize("name", ["fast", "kcf", "dcf"])
@pytest.mark.parametrize("rate", [1.1, 0.9])
def test_the_box_keeps_up_with_a_sudden_zoom(name, rate):
    sides = [(30 if rate > 1 else 90) * rate ** np.clip(t - 6, 0, 10) for t in range(20)]
    boxes = [(160 - side / 2, 120 - side / 2, side, side) for side in sides]
    run = follow(cvcf.create(name, loss_threshold=0), [scene(box) for box in boxes], boxes[0])
    overlaps = [overlap(box, truth) for (_, _, box, _), truth in zip(run, boxes[1:], strict=True)]
    assert min(overlaps) > 0.6 and overlaps[-1] > 0.8


@pytest.mark.parametrize("degrees", [6, -10])
def test_a_target_that_starts_to_spin_is_followed(degrees):
    box, tracker = (120, 100, 70, 36), cvcf.create()
    run = follow(tracker, [scene(box, degrees=degrees * max(t - 5, 0)) for t in range(21)], box)
    assert all(ok for ok, *_ in run)
    assert tracker.rotated_box[2] == pytest.approx(15 * degrees, abs=5)


def test_a_pyramids_setting_asks_for_a_pyramid():
    assert cvcf.create("srdcf", scales=5).settings.scale == Pyramid(scales=5)


def test_the_deep_filter_keeps_the_size_of_a_crumpling_bag(data):
    [bag] = load_dataset(data / "vot/bag")
    frames = list(islice(bag.frames(), 90))

    def mean_overlap(**settings):
        run = follow(cvcf.create("fusion", **settings), frames, bag.boxes[0])
        return np.mean(
            [overlap(box, truth) for (_, box, *_), truth in zip(run, bag.boxes[1:90], strict=True)]
        )

    assert mean_overlap() > mean_overlap(size_gain=0) + 0.05
