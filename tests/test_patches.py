import math

import numpy as np
import pytest

from cvcf.boxes import Pose, checked_box, pixel_box
from cvcf.patches import Frame
from tests.scenes import texture

IMAGE = texture(0, 60, 40)


def test_a_pixel_aligned_patch_is_the_crop():
    np.testing.assert_array_equal(Frame(IMAGE).patch(Pose.from_box((10, 5, 16, 16)), 16), IMAGE[5:21, 10:26])


def test_the_border_repeats():
    padded = np.pad(IMAGE, ((50, 50), (50, 50), (0, 0)), "edge")
    for x, y in ((-8, -8), (52, 30), (-40, 10), (80, 60)):
        patch = Frame(IMAGE).patch(Pose.from_box((x, y, 16, 16)), 16)
        np.testing.assert_array_equal(patch, padded[y + 50 : y + 66, x + 50 : x + 66])


def test_shrinking_averages():
    patch = Frame(IMAGE).patch(Pose.from_box((4, 4, 32, 32)), 16)
    np.testing.assert_allclose(patch, IMAGE[4:36, 4:36].reshape(16, 2, 16, 2, 3).mean(axis=(1, 3)), atol=1)


def test_a_quarter_turn():
    patch = Frame(IMAGE).patch(Pose(18, 13, 16, 16, math.pi / 2), 16)
    np.testing.assert_allclose(patch, np.rot90(IMAGE[5:21, 10:26]), atol=1)
    assert Pose(50, 50, 40, 10, math.pi / 2).to_box() == pytest.approx((45, 30, 10, 40))


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f.astype(np.uint16) * 257,
        lambda f: f.astype(np.float32) / 255,
        lambda f: f.astype(np.float64),
        lambda f: f.astype(np.float16),
        lambda f: f.astype(np.int64),
        np.ma.masked_array,
        lambda f: f.astype(">u2") * 257,
    ],
)
def test_the_usual_ranges_give_the_same_patch(convert):
    np.testing.assert_array_equal(Frame(convert(IMAGE)).patch(Pose(18, 13, 16, 16), 16), IMAGE[5:21, 10:26])


@pytest.mark.parametrize("convert", [lambda f: f.astype(np.uint16) + 7000, lambda f: f / 128.0 - 1])
def test_an_unusual_range_keeps_its_contrast(convert):
    patch = Frame(convert(IMAGE)).patch(Pose(18, 13, 16, 16), 16)
    np.testing.assert_allclose(patch, IMAGE[5:21, 10:26] / 1.5 + 42.5, atol=1.5)


def test_boxes_are_clipped_and_never_empty():
    assert pixel_box((-5.2, 30.6, 20, 20), (60, 40)) == (0, 31, 15, 9)
    assert pixel_box((59.8, 3.1, 0.1, 0.1), (60, 40)) == (59, 3, 1, 1)
    assert checked_box((-1e9, 5, 3e9, 10), (60, 40)) == (-60, 5, 180, 10)
