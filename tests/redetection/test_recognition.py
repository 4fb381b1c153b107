"""The parts that propose and recognise a lost target, against independent answers."""

import cv2
import numpy as np
import pytest

from cvcf.appearance import exemplars
from cvcf.appearance.colour import first_colours
from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.redetection.scanning import VIEW, scan
from cvcf.redetection.verifier import Verifier
from tests.scenes import background, paste, texture


@pytest.mark.parametrize("seed", range(4))
def test_the_scan_finds_the_peaks_of_a_brute_force_likeness(seed):
    view = texture(seed, VIEW, VIEW, grain=4)
    picture = view[30:38, 70:78].astype(np.float32)
    colours = first_colours(view, 1.0, 32, (0.2, 0.2), 0.1)
    squares = np.lib.stride_tricks.sliding_window_view(view.astype(float), (8, 8, 3)).reshape(105, 105, -1)
    squares, centred = squares - squares.mean(axis=2, keepdims=True), (picture - picture.mean()).ravel()
    floor = 192 * 4**2
    correlation = (
        squares @ centred / np.sqrt(((squares**2).sum(axis=2) + floor) * (centred @ centred + floor))
    )
    likelihoods = colours[0][(view >> 4).astype(int) @ (256, 16, 1)]
    likeness = (correlation + cv2.blur(likelihoods, (6, 6), anchor=(0, 0))[1:106, 1:106]) / 2
    thumbnails = (np.array([picture.transpose(2, 0, 1)] * 2), 0.2, 0.2, 1.0)
    tile = (VIEW / 2, VIEW / 2, float(VIEW), float(VIEW), 0.0)
    places = scan(view, thumbnails, colours, tile, (VIEW, VIEW), np.empty(0), 5)
    assert len(places) == 5 and places[0, :2] == pytest.approx((74, 34), abs=0.3)
    np.testing.assert_allclose(
        scan(view, thumbnails, colours, tile, (VIEW, VIEW), places[0, :2], 4), places[1:]
    )
    assert (
        scan(view, thumbnails, colours, tile, (50, 20), np.empty(0), 5)[:, :2].max(axis=0) <= (50, 20)
    ).all()
    for x, y, value in places:
        row, column = np.unravel_index(likeness.argmax(), likeness.shape)
        assert value == pytest.approx(likeness[row, column], abs=1e-3)
        assert (x, y) == pytest.approx((column + 4, row + 4), abs=0.501)
        likeness[max(row - 6, 0) : row + 7, max(column - 6, 0) : column + 7] = 0


def test_colours_are_compared_by_part_and_partly_outlast_a_change_of_light():
    red, blue = np.full(
        (2, exemplars.SIDE, exemplars.SIDE, 3), [[[[40, 40, 200]]], [[[200, 40, 40]]]], np.uint8
    )
    half = exemplars.SIDE // 2
    stacked, gray = np.vstack([red[:half], blue[half:]]), np.full_like(red, 200)
    vectors = exemplars.colours(np.array([stacked, red, stacked[::-1], gray, gray // 2 + 20]))
    assert vectors[0] @ vectors[:3].T == pytest.approx([1, 0.5, 0], abs=0.05)
    assert vectors[3] @ vectors[4] == pytest.approx(0.5, abs=0.05)


def test_what_stood_elsewhere_all_along_counts_for_less_than_a_newcomer_of_the_same_look():
    boxes = [(30, 30, 48, 48), (200, 30, 48, 48), (200, 150, 48, 48), (30, 150, 48, 48)]
    sprite = texture(2, 48, 48, grain=8)
    image = np.full_like(background(), 90)
    for box, picture in zip(boxes, (sprite, sprite, sprite, texture(3, 48, 48, grain=8)), strict=True):
        image = paste(image, picture, box)
    frame, poses = Frame(image), [Pose.from_box(box) for box in boxes]
    target, twin = (exemplars.exemplar(frame, pose) for pose in poses[:2])
    _, resident, newcomer, stranger = Verifier([target] * 3, [(poses[1], twin)]).evidence(frame, poses)
    (unrivalled,) = Verifier([target] * 3, []).evidence(frame, poses[2:3])
    assert stranger < resident < newcomer - 2 < unrivalled - 4
