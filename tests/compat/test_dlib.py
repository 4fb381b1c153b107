import numpy as np
import pytest

import cvcf
from cvcf.compat import dlib
from tests.scenes import background, drifting, overlap, paste, scene, texture

FRAMES, BOXES = drifting(8)


def rectangle(box):
    x, y, w, h = box
    return dlib.drectangle(x, y, x + w - 1, y + h - 1)


def position(tracker):
    place = tracker.get_position()
    return place.left(), place.top(), place.width(), place.height()


def started():
    tracker = dlib.correlation_tracker()
    tracker.start_track(FRAMES[0][..., ::-1], rectangle(BOXES[0]))
    return tracker


def test_rgb_frames_give_the_boxes_of_bgr_frames_and_the_ratio_tells_a_loss():
    tracker, plain = started(), cvcf.create()
    plain.init(FRAMES[0], BOXES[0])
    assert position(tracker) == BOXES[0]
    for frame in FRAMES[1:]:
        assert tracker.update(frame[..., ::-1].copy()) >= 10
        plain.update(frame)
        assert position(tracker) == pytest.approx(plain.box, abs=1e-3)
    assert [tracker.update(background()[..., ::-1]) for _ in range(3)][-1] <= 4
    assert overlap(position(tracker), BOXES[-1]) > 0.3


def test_a_guess_picks_one_of_two_twins_and_is_refined():
    tracker, far = started(), (230, 160, 44, 36)
    twins = paste(FRAMES[1], texture(2, 48, 48, grain=8), far)
    assert tracker.update(twins[..., ::-1], rectangle((238, 154, 44, 36))) > 7
    assert overlap(position(tracker), far) > 0.85
    assert tracker.update(scene(far)[..., ::-1]) > 7 and overlap(position(tracker), far) > 0.85


def test_a_wrong_guess_is_neither_trusted_nor_learned():
    tracker, wrong = started(), rectangle((230, 160, 44, 36))
    assert tracker.update(background()[..., ::-1], wrong) < 7 and tracker.get_position() == wrong
    for frame in FRAMES[1:]:
        ratio = tracker.update(frame[..., ::-1], wrong)
    assert ratio > 7 and overlap(position(tracker), BOXES[-1]) > 0.8


def test_misuse_names_the_cause():
    tracker = dlib.correlation_tracker()
    assert tracker.get_position().is_empty()
    with pytest.raises(RuntimeError, match="start_track"):
        tracker.update(FRAMES[0])
    with pytest.raises(TypeError, match="must be a rectangle"):
        tracker.start_track(FRAMES[0], (1, 2, 30, 40))
    tracker.start_track(FRAMES[0][..., 0], dlib.rectangle(*np.int32([88, 72, 131, 107])))
    assert tracker.update(FRAMES[1][..., 0]) > 7


def test_rectangles_answer_as_dlib_20_does():
    fine, whole = dlib.drectangle(10, 20, 49.5, 59), dlib.rectangle(left=10, top=20, right=49, bottom=60)
    assert (fine.width(), fine.height(), fine.area(), fine.center()) == (40.5, 40, 1620, (30, 40))
    assert (repr(fine), str(whole)) == ("drectangle(10,20,49.5,59)", "[(10, 20) (49, 60)]")
    assert (whole.width(), whole.height(), type(whole.left())) == (40, 41, int)
    assert whole.intersect(dlib.rectangle(100, 100, 120, 120)) == dlib.rectangle(100, 100, 49, 60)
    assert whole.contains(49, 60) and whole.contains(fine.center()) and not whole.contains(fine)
