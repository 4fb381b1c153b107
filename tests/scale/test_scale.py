from itertools import islice

import numpy as np
import pytest

import cvcf
from cvcf.appearance.branch import Branch
from cvcf.boxes import Pose
from cvcf.evaluation import load_dataset
from cvcf.features import steps
from cvcf.features.intensity import Intensity
from cvcf.filters.dcf import Dcf
from cvcf.patches import Frame
from cvcf.scale.pyramid import Pyramid
from cvcf.tracking.branch import BranchSettings
from tests.scenes import background, drifting, follow, overlap, paste, scene, texture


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


def test_the_outline_gives_the_size_of_a_target_whose_pattern_never_repeats():
    boxes = [(160 - w / 2, 120 - h / 2, w, h) for w, h in np.linspace((40, 50), (70, 35), 40)]
    frames = [
        paste(background(), texture(t, 48, 48) // np.uint8([8, 3, 2]) + np.uint8([0, 0, 127]), box)
        for t, box in enumerate(boxes)
    ]

    def last_overlap(**settings):
        return overlap(follow(cvcf.create(loss_threshold=0, **settings), frames, boxes[0])[-1][2], boxes[-1])

    assert last_overlap() > 0.75 > last_overlap(outline_gain=0)


def test_zoomed_maps_are_those_of_the_zoomed_region():
    ramps = np.dstack(np.meshgrid(np.arange(250), np.arange(250))).mean(axis=2, keepdims=True)
    frame, region = Frame(ramps.repeat(3, axis=2).astype(np.uint8)), Pose(120, 130, 160, 100)
    branch = Branch(BranchSettings(features=(Intensity(),), filter=Dcf()), frame, region, (0.3, 0.3))
    [maps], [wanted] = (
        steps.run(branch.maps(branch.crop(frame, [own])))
        for own in (region, region.moved(0.1, -0.05).scaled(0.7, 0.7))
    )
    [zoomed] = branch.zoomed([maps], 0.1, -0.05, np.array([0.7]))
    np.testing.assert_allclose(zoomed, wanted, atol=0.01 * np.ptp(maps))


def test_a_pyramids_setting_asks_for_a_pyramid():
    assert cvcf.create("srdcf", scales=5).settings.scale == Pyramid(scales=5)


def test_the_deep_filter_keeps_the_size_of_a_crumpling_bag(data):
    [bag] = load_dataset(data / "vot/bag")
    frames = list(islice(bag.frames(), 90))

    def mean_overlap(**settings):
        run = follow(cvcf.create("fusion", outline_gain=0, **settings), frames, bag.boxes[0])
        return np.mean(
            [overlap(box, truth) for (_, box, *_), truth in zip(run, bag.boxes[1:90], strict=True)]
        )

    assert mean_overlap() > mean_overlap(size_gain=0) + 0.05
