import cv2
import numpy as np
import pytest

from cvcf.appearance.exemplars import GRAY, exemplars_of
from cvcf.boxes import Pose
from cvcf.confidence.parallax import parallax
from cvcf.patches import Frame
from tests.scenes import texture

GROUND, SPRITE = texture(1, 240, 240, grain=16), texture(2, 40, 40, grain=14)


def gray_view(target, camera, box):
    frame = GROUND.copy()
    frame[100 + target[1] :, 100 + target[0] :][:40, :40] = SPRITE
    frame = cv2.warpAffine(frame, np.column_stack([np.eye(2), camera]), (240, 240))
    pose = Pose(*(120.0 + np.add(camera, box)), 40, 40)
    return exemplars_of(Frame(frame), [pose])[0, GRAY:]


@pytest.mark.parametrize("step", [(0, 0), (1, 0), (0, -2), (-3, 2), (5, 4)])
@pytest.mark.parametrize("camera", [(0, 0), (13, -7)])
@pytest.mark.parametrize("jitter", [(0, 0), (1, -1)])
def test_it_is_the_targets_step_whatever_the_camera_and_the_box_do(step, camera, jitter):
    found = parallax(gray_view(step, camera, np.add(step, jitter)), gray_view((0, 0), (0, 0), (0, 0)))
    assert np.multiply(found, 40) == pytest.approx(step, abs=0.5)


def test_flat_pictures_have_none():
    assert parallax(np.full(576, 9, np.float32), np.full(576, 200, np.float32)) == (0, 0)
