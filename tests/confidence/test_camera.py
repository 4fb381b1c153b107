"""Things that cameras do are no loss, and real exits are."""

import cv2
import numpy as np
import pytest

import cvcf
from cvcf.boxes import Pose
from cvcf.patches import Frame
from cvcf.tracking.exposure import Exposure
from tests.scenes import background, drifting, follow, overlap, scene, texture

FRAMES, BOXES = drifting(14)


def gray(frame):
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def hot_corner(frame):
    frame = gray(frame) + np.float32(7900)
    frame[:30, -40:] += 5000
    return frame


CHANGES = {
    "gain up": lambda f, i: cv2.convertScaleAbs(f, alpha=1 + (i > 7)),
    "gain down": lambda f, i: f // 6 if i > 7 else f,
    "night mode": lambda f, i: gray(f) if i > 7 else f,
    "float fade-in": lambda f, i: f * np.float32((i + 1) / 14 / 255),
    "level drift": lambda f, i: gray(f) + np.uint16(7000 + 40 * i),
    "level jump": lambda f, i: gray(f) + np.uint16(20 + 900 * (i > 7)),
    "hot corner": lambda f, i: hot_corner(f) if i > 7 else gray(f) + np.float32(7900),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_exposure_is_no_loss(name, change):
    run = follow(cvcf.create(name), [CHANGES[change](frame, i) for i, frame in enumerate(FRAMES)], BOXES[0])
    assert min(overlap(box, truth) for (_, box, *_), truth in zip(run, BOXES[1:], strict=True)) > 0.7


@pytest.mark.parametrize("at", [0, 5])
def test_a_still_start_or_a_freeze_is_no_loss_and_moves_nothing(name, at):
    run = follow(cvcf.create(name), [*FRAMES[:at], *[FRAMES[at]] * 60, *FRAMES[at:]], BOXES[0])
    assert all(ok for ok, *_ in run) and overlap(run[-1][1], BOXES[-1]) > 0.8
    assert len({guess for _, _, guess, _ in run[at + (10 if at else 0) : at + 59]}) == 1


def test_a_creep_of_a_fiftieth_of_a_pixel_a_frame_is_not_taken_for_stillness():
    boxes = [(100 + i / 50, 80, 44, 36) for i in range(100)]
    assert follow(cvcf.create(), [scene(box) for box in boxes], boxes[0])[-1][2] == pytest.approx(
        boxes[-1], abs=0.7
    )


@pytest.mark.parametrize("level", [0, 128])
@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_a_blank_first_frame_gives_no_target_until_a_correction(name, level, kind):
    tracker, frames = cvcf.create(name), [frame.astype(kind) for frame in FRAMES]
    run = follow(tracker, [*[np.full_like(frames[0], level)] * 2, *frames[:5]], BOXES[0])
    assert {(ok, score) for ok, _, _, score in run} == {(False, 0)}
    tracker.correct(frames[5], BOXES[5])
    assert overlap(tracker.update(frames[6])[1], BOXES[6]) > 0.8


def test_a_target_that_leaves_the_picture_is_lost(name):
    boxes = [(50 - 6 * i, 100, 44, 36) for i in range(26)]
    run = follow(cvcf.create(name), [scene(box) for box in boxes], boxes[0])
    assert all(ok for ok, *_ in run[:8]) and not any(ok for ok, *_ in run[16:])


def test_a_slow_dissolve_ends_lost():
    other = texture(4, 320, 240, grain=24) // 2 + 50
    shares = np.linspace(0, 1.3, 60).clip(0, 1)
    frames = [cv2.addWeighted(FRAMES[-1], 1 - share, other, share, 0) for share in shares]
    assert not follow(cvcf.create(), [*FRAMES, *frames], BOXES[0])[-1][0]


def test_a_target_is_regained_after_a_long_absence():
    far = (240, 170, 44, 36)
    run = follow(cvcf.create(), [*FRAMES, *[background()] * 120, *[scene(far)] * 15], BOXES[0])
    assert not any(ok for ok, *_ in run[13:133]) and overlap(run[-1][1], far) > 0.7


@pytest.mark.parametrize("factors", [[0.4], [1.3], [0.96**n for n in range(1, 25)], [0.3, 1.0]])
def test_the_gain_undoes_a_change_of_brightness(factors):
    exposure = Exposure(Frame(FRAMES[0]), Pose.from_box(BOXES[0]))
    for factor in factors:
        exposure.adapt(frame := Frame(cv2.convertScaleAbs(FRAMES[1], alpha=factor)))
    assert frame.gain * factor == pytest.approx(1, abs=0.07)
    pose = Pose.from_box(BOXES[1])
    assert frame.patch(pose, 24).mean() == pytest.approx(Frame(FRAMES[1]).patch(pose, 24).mean(), rel=0.07)


def test_the_gain_stays_through_a_pan_a_blackout_and_a_dark_passer_by():
    wide = (texture(3, 1000, 240, grain=60) * np.linspace(1, 0.4, 1000)[:, None]).astype(np.uint8)
    frames = [wide[:, x : x + 320] for x in range(0, 680, 8)]
    covered = frames[-1].copy()
    covered[:, :150] = 10
    exposure = Exposure(Frame(frames[0]), Pose.from_box(BOXES[0]))
    for frame in (*frames, covered, frames[-1], 0 * covered, frames[-1]):
        exposure.adapt(Frame(frame))
        assert exposure.gain == 1


def test_a_dark_first_frame_is_lifted_unless_that_would_clip_the_target():
    dark, pose = FRAMES[0] // 8, Pose(120, 100, 20, 20)
    assert Exposure(Frame(dark), pose).gain > 4
    dark[97:103, 117:123] = 200
    assert Exposure(Frame(dark), pose).gain == 1


def test_a_target_that_is_hidden_while_the_light_falls_is_regained():
    dim = [
        frame // 3 for frame in (*[background()] * 5, *(scene((x, 150, 44, 36)) for x in range(182, 201, 2)))
    ]
    run = follow(cvcf.create(), [*FRAMES, *[background()] * 5, *dim], BOXES[0])
    assert not run[20][0] and overlap(run[-1][1], (200, 150, 44, 36)) > 0.7
