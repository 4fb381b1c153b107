import ctypes
import math
import mmap
import sys

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from cvcf.boxes import Pose
from cvcf.patches import Frame
from tests.scenes import texture


def resample(image, x, y, width, height, angle, zoom, side):
    return Frame(image).patch(Pose(x, y, width, height, angle), side, zoom)


IMAGE = texture(0, 60, 40)
LAYOUTS = {
    "plain": IMAGE,
    "mirrored": IMAGE[:, ::-1].copy()[:, ::-1],
    "upside down": IMAGE[::-1].copy()[::-1],
    "from RGB": IMAGE[:, :, ::-1].copy()[:, :, ::-1],
    "planes": np.asfortranarray(IMAGE),
    "alpha": np.dstack([IMAGE, IMAGE[:, :, 0]]),
    "packed gray": IMAGE[:, :, :1].copy(),
    "16 bits": IMAGE.astype(np.uint16)[::-1, ::-1],
    "floats": np.asfortranarray(IMAGE, np.float32),
    "gray": IMAGE[:, :, :1],
    "one column": IMAGE[:, :1],
    "read-only": np.broadcast_to(IMAGE[:1], IMAGE.shape),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_pose_in_any_layout_is_bilinear(layout):
    image, rng, side = LAYOUTS[layout], np.random.default_rng(0), 29
    planes = np.broadcast_to(image[:, :, :3], (*image.shape[:2], 3)).transpose(2, 0, 1).astype(float)
    line = (np.arange(side) + 0.5) / side - 0.5
    for x, y, width, height, angle in rng.uniform((-20, -20, 2, 2, -4), (80, 60, 60, 60, 4), (30, 5)):
        points = (line * width + 1j * line[:, None] * height) * np.exp(1j * angle) + complex(x - 0.5, y - 0.5)
        exact = [
            map_coordinates(plane, [points.imag, points.real], order=1, mode="nearest") for plane in planes
        ]
        patch = resample(image, x, y, width / 2, height / 2, angle, 2.0, side)
        np.testing.assert_allclose(patch, np.dstack(exact), atol=0.51)


def test_a_far_shrunk_patch_is_the_mean_of_four_pixels():
    exact = np.mean([IMAGE[y:40:4, x:40:4] for y, x in ((1, 0), (1, 1), (3, 2), (3, 3))], axis=0)
    np.testing.assert_allclose(resample(IMAGE, 20.0, 20.25, 40.0, 40.0, 0.0, 1.0, 10), exact, atol=0.51)


def test_a_very_far_shrunk_patch_is_the_mean_of_four_pixels_in_a_row():
    image = texture(0, 240, 240, grain=2)
    exact = np.mean([image[12::24, x::24] for x in (5, 6, 17, 18)], axis=0)
    np.testing.assert_allclose(resample(image, 120.0, 120.25, 240.0, 240.0, 0.0, 1.0, 10), exact, atol=0.51)


def test_an_image_that_spans_gigabytes_gives_the_same_patch():
    memory = np.frombuffer(mmap.mmap(-1, 40 << 26), np.uint8)  # Only the rows are ever touched.
    spread = memory.reshape(40, -1)[:, :180].reshape(IMAGE.shape)
    spread[:] = IMAGE
    for pose in ((30, 20, 50, 40, 0.3), (55, 38, 90, 90, 0.0)):
        np.testing.assert_array_equal(resample(spread, *pose, 1.0, 24), resample(IMAGE, *pose, 1.0, 24))


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_nothing_beyond_the_image_is_read():
    memory = np.frombuffer(mmap.mmap(-1, 5 * mmap.PAGESIZE), np.uint8)
    for page in (0, 4):  # Touching these ends the process.
        address = ctypes.c_void_p(memory.ctypes.data + page * mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    image = memory[mmap.PAGESIZE : -mmap.PAGESIZE].reshape(-1, 64, 3)
    image[:] = 7
    gray = image.reshape(-1, 64, 1)
    for view in (image, image[::-1], image[:, ::-1], image[::-1, ::-1], gray, gray[::-1], gray[:, ::-1]):
        for x in (-1e30, 0.0, 60.0, 1e30, math.nan):
            for y in (-50.0, 30.0, 1e9):
                assert resample(view, x, y, 20.0, 20.0, 0.3, 1.0, 24).max() <= 7
