import numpy as np
import pytest

import cvcf
from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.glimpse import Glimpse
from tests.scenes import background, drifting, follow, scene

BOX = (100, 80, 44, 36)


def aligned(image, box=BOX):
    return Glimpse(Frame(scene(BOX)), Pose.from_box(BOX)).aligned(Frame(image), Pose.from_box(box))


@pytest.mark.parametrize("step", np.random.default_rng(0).uniform(-2.5, 2.5, (8, 2)).tolist())
def test_an_alignment_corrects_the_expected_position(step):
    pose = aligned(scene(BOX), np.add(BOX, (*step, 0, 0)))
    assert pose.to_box() == pytest.approx(BOX, abs=0.4)


@pytest.mark.parametrize(
    "image", [background(), scene((112, 80, 44, 36)), scene(BOX, degrees=25), 0 * scene(BOX)]
)
def test_a_box_that_changed_or_went_elsewhere_is_not_aligned(image):
    assert aligned(image) is None


@pytest.mark.parametrize(("learns", "least", "most"), [(False, 0.25, 0.6), (True, 1, 1)])
def test_the_filter_rests_on_easy_frames_unless_it_is_to_learn_them(learns, least, most):
    frames, boxes = drifting(40)
    tracker, runs = cvcf.create(learn_easy_frames=learns), 0
    follow(tracker, frames[:8], boxes[0])
    for frame, box in zip(frames[8:], boxes[8:], strict=True):
        before = tracker._loop._glimpse
        assert tracker.update(frame)[0] and tracker.box == pytest.approx(box, abs=2)
        runs += tracker._loop._glimpse is not before
    assert least <= runs / 32 <= most
