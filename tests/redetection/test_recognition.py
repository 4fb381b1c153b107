"""The parts that propose and recognise a lost target, against independent answers."""

import cv2
import numpy as np
import pytest

from cvcf.appearance import exemplars
from cvcf.appearance.colour import first_colours
from cvcf.appearance.memory import ExemplarMemory, verify
from cvcf.boxes import Pose, pose_rows
from cvcf.patches import Frame
from cvcf.redetection.scanning import VIEW, scan
from tests.scenes import background, paste, texture


@pytest.mark.parametrize("seed", range(4))
def test_the_scan_finds_the_peaks_of_a_brute_force_likeness(seed):
    view = texture(seed, VIEW, VIEW, grain=4)
    picture = view[30:38, 70:78].astype(np.float32)
    colours = first_colours(view, 1.0, 32, (0.2, 0.2), 0.1)
    squares = np.lib.stride_tricks.sliding_window_view(view.astype(float), (8, 8, 3)).reshape(105, 105, -1)
    squares, centred = squares - squares.mean(axis=2, keepdims=True), (picture - picture.mean()).ravel()
    floor = 192 * exemplars.NOISE**2
    correlation = (
        squares @ centred / np.sqrt(((squares**2).sum(axis=2) + floor) * (centred @ centred + floor))
    )
    likelihoods = colours.likelihoods[(view >> 4).astype(int) @ (256, 16, 1)]
    likeness = (correlation + cv2.blur(likelihoods, (6, 6), anchor=(0, 0))[1:106, 1:106]) / 2
    thumbnail = picture.transpose(2, 0, 1).copy()
    tile = (VIEW / 2, VIEW / 2, float(VIEW), float(VIEW), 0.0)
    places = scan(view, thumbnail, colours.likelihoods, tile, (VIEW, VIEW), np.empty(0), 5)
    assert len(places) == 5 and places[0, :2] == pytest.approx((74, 34), abs=0.3)
    np.testing.assert_allclose(
        scan(view, thumbnail, colours.likelihoods, tile, (VIEW, VIEW), places[0, :2], 4), places[1:]
    )
    assert (
        scan(view, thumbnail, colours.likelihoods, tile, (50, 20), np.empty(0), 5)[:, :2].max(axis=0)
        <= (50, 20)
    ).all()
    for x, y, value in places:
        row, column = np.unravel_index(likeness.argmax(), likeness.shape)
        assert value == pytest.approx(likeness[row, column], abs=1e-3)
        assert (x, y) == pytest.approx((column + 4, row + 4), abs=0.501)
        likeness[max(row - 6, 0) : row + 7, max(column - 6, 0) : column + 7] = 0


def test_colours_are_compared_by_part_and_partly_outlast_a_change_of_light():
    red, blue = np.full((2, 48, 48, 3), [[[[40, 40, 200]]], [[[200, 40, 40]]]], np.uint8)
    stacked, gray = np.vstack([red[:24], blue[24:]]), np.full_like(red, 200)
    described = exemplars.describe(np.array([stacked, red, stacked[::-1], gray, gray // 2 + 20]))
    vectors = described[:, exemplars.PALETTE : exemplars.INSIDE]
    assert vectors[0] @ vectors[:3].T == pytest.approx([1, 0.5, 0], abs=0.05)
    assert vectors[3] @ vectors[4] == pytest.approx(0.5, abs=0.05)


def test_an_exemplars_pictures_are_block_means():
    view = texture(0, 48, 48)
    [exemplar], means = exemplars.describe(view[None]), view.reshape(16, 3, 16, 3, 3).mean(axis=(1, 3))
    ring = np.pad(np.zeros((8, 8), bool), 4, constant_values=True)
    expected = np.append(means[4:12, 4:12].transpose(2, 0, 1), means.mean(axis=2)[ring])
    expected = np.append(expected, view.reshape(24, 2, 24, 2, 3).mean(axis=(1, 3, 4)))
    np.testing.assert_allclose(exemplar[exemplars.THUMBNAIL :], expected, atol=1e-3)


def test_the_verifier_is_a_ridge_regression_and_knows_who_stood_where():
    boxes = [(30, 30, 48, 48), (200, 30, 48, 48), (200, 150, 48, 48), (30, 150, 48, 48)]
    image = background()
    for box, seed in zip(boxes, (2, 2, 2, 3), strict=True):
        image = paste(image, texture(seed, 48, 48, grain=8), box)
    poses = [Pose.from_box(box) for box in boxes]
    known = exemplars.exemplars_of(Frame(image), poses)
    memory = ExemplarMemory(known[0])
    memory.add([], [(poses[1], known[1]), (poses[3], known[3])])
    answers = verify(memory.verifier, known, pose_rows(poses))
    parts = np.split(known[:, : exemplars.INSIDE].astype(float), [exemplars.PALETTE], axis=1)
    for part, (fit, own, distractor, resident) in zip(parts, answers.T.reshape(2, 4, -1), strict=True):
        rows = part[[0, 1, 3]]
        weights = np.linalg.solve(rows.T @ rows + 0.1 * np.eye(part.shape[1]), rows[0])
        assert fit == pytest.approx(part @ weights, abs=1e-3)
        assert own == pytest.approx((part @ rows[0]).clip(0), abs=1e-3)
        assert distractor == pytest.approx((part @ rows[1:].T).max(axis=1), abs=1e-3)
        assert resident == pytest.approx([0, 1, 0, 1], abs=1e-3)
