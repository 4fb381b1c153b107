import numpy as np
import pytest

import cvcf
from cvcf.appearance.exemplars import exemplars_of
from cvcf.appearance.memory import verify
from cvcf.boxes import Pose, pose_rows
from cvcf.demo import scene as demo_scene
from cvcf.evaluation import load_dataset
from cvcf.patches import Frame
from tests.scenes import background, drifting, follow, overlap, paste, scene, texture

FRAMES, BOXES = drifting(8)
FAR = (250, 180, 44, 36)


def started(name="fast", **settings):
    tracker = cvcf.create(name, **settings)
    follow(tracker, FRAMES, BOXES[0])
    return tracker


@pytest.mark.parametrize("hidden", [np.zeros_like(FRAMES[0]), background()], ids=["blackout", "gone"])
def test_a_loss_is_reported_and_the_target_found_elsewhere(name, hidden):
    tracker = started(name)
    size = tracker.box[2:]
    for _ in range(4):
        assert tracker.update(hidden) == (False, (0, 0, 0, 0))
        assert tracker.getTrackingScore() < tracker.settings.loss_threshold
    assert tracker.box[2:] == pytest.approx(size)
    ok, box = [tracker.update(scene(FAR)) for _ in range(8)][-1]
    assert ok and overlap(box, FAR) > 0.8


def test_nothing_is_learned_while_lost():
    answers = []
    for frames_lost in (1, 60):
        tracker = started()
        for _ in range(frames_lost):
            tracker.update(np.zeros_like(FRAMES[0]))
        answers.append([(*tracker.update(FRAMES[-1]), tracker.box) for _ in range(3)])
    assert answers[0] == answers[1] and answers[0][0][0]


def test_the_search_reaches_the_far_corner_of_a_large_frame():
    size, far = (1920, 1080), (1850, 1020, 44, 36)
    tracker = cvcf.create()
    follow(tracker, [scene(box, size) for box in BOXES], BOXES[0])
    frame = scene(far, size)
    assert overlap([tracker.update(frame) for _ in range(20)][-1][1], far) > 0.8


def test_a_twin_that_was_there_all_along_is_not_taken_for_the_target():
    sprite, tracker = texture(2, 48, 48, grain=8), cvcf.create()
    follow(tracker, [paste(frame, sprite, FAR) for frame in FRAMES], BOXES[0])
    assert not any(tracker.update(scene(FAR))[0] for _ in range(20))
    assert overlap(tracker.update(paste(FRAMES[-1], sprite, FAR))[1], BOXES[-1]) > 0.8


def test_a_thing_of_the_same_colours_is_not_taken_for_the_target():
    tracker, decoy = started(), paste(background(), texture(2, 48, 48, grain=8)[::-1, ::-1].copy(), FAR)
    assert not any(tracker.update(decoy)[0] for _ in range(20))


def test_a_change_of_light_does_not_lose_the_target_for_good():
    tracker = started()
    ok, box = [tracker.update(FRAMES[-1] // 2) for _ in range(3)][-1]
    assert ok and overlap(box, BOXES[-1]) > 0.8


def test_a_threshold_of_zero_never_reports_a_loss():
    assert started(loss_threshold=0).update(np.zeros_like(FRAMES[0]))[0]


def test_a_switch_of_resolution_or_a_crop_is_followed():
    x, y, w, h = BOXES[-1]
    doubled = np.repeat(np.repeat(FRAMES[-1], 2, axis=0), 2, axis=1)
    for frame, truth in ((doubled, (2 * x, 2 * y, 2 * w, 2 * h)), (FRAMES[-1][:180, :200], BOXES[-1])):
        assert overlap(started().update(frame)[1], truth) > 0.8


def test_a_real_occlusion_is_reported_and_outlasted(data):
    [jogger] = load_dataset(data / "otb/Jogging", ["*.1"])
    frames = [frame for frame, _ in zip(jogger.frames(), range(110), strict=False)]
    run = follow(cvcf.create(), frames, jogger.boxes[0])
    found = [ok for ok, *_ in run]
    assert all(found[:60]) and not all(found[60:85]) and all(found[90:])
    assert overlap(run[-1][1], jogger.boxes[109]) > 0.6


def test_real_video_is_tracked(name, data):
    [walker] = load_dataset(data / "otb/Crossing")
    frames = [frame for frame, _ in zip(walker.frames(), range(50), strict=False)]
    run = follow(cvcf.create(name), frames, walker.boxes[0])
    assert (
        np.mean([overlap(box, truth) for (_, box, *_), truth in zip(run, walker.boxes[1:50], strict=True)])
        > 0.6
    )


def test_a_fair_stand_in_gives_way_when_the_target_returns():
    sprite, tracker, place = texture(2, 48, 48, grain=8), started(), (200, 150, 44, 36)
    stand_in = paste(background(), (0.8 * sprite + 0.2 * texture(5, 48, 48, grain=8)).astype(np.uint8), place)
    assert overlap([tracker.update(stand_in) for _ in range(12)][-1][1], place) > 0.7
    both = paste(stand_in, sprite, BOXES[-1])
    assert overlap([tracker.update(both) for _ in range(6)][-1][1], BOXES[-1]) > 0.7


def test_something_that_slides_over_the_target_is_not_learned_as_it():
    tracker, (x, y, w, h) = started(), BOXES[-1]
    for frame in [*FRAMES[::-1], *FRAMES]:  # Past the first frames, in which more is forgiven.
        tracker.update(frame)
    cover = texture(7, 64, 64, grain=16) // 2
    lags = [*range(48, 0, -6), *[0] * 10]
    found = [
        tracker.update(paste(FRAMES[-1], cover, (x - 8 + lag, y - 8, w + 16, h + 16)))[0] for lag in lags
    ]
    assert found[0] and not any(found[-10:])
    ok, box = [tracker.update(FRAMES[-1]) for _ in range(3)][-1]
    assert ok and overlap(box, BOXES[-1]) > 0.7


def test_a_look_shown_by_a_detector_joins_the_memory():
    tracker, turned, poses = started(), texture(9, 48, 48, grain=8), [Pose.from_box(FAR)]
    elsewhere = exemplars_of(Frame(paste(background(), turned, FAR)), poses)

    def fit():
        return verify(tracker._loop.judge.memory.verifier, elsewhere, pose_rows(poses))[0, ::4].mean()

    before = fit()
    tracker.correct(paste(background(), turned, BOXES[-1]), BOXES[-1])
    assert fit() > before + 0.4


@pytest.mark.parametrize("name", ["fast", "kcf"])
def test_a_slow_passage_behind_a_tree_is_reported_and_outlasted(name):
    truth = demo_scene.true_boxes()
    run = follow(cvcf.create(name), list(demo_scene.render_frames()), truth[0])
    reported = [overlap(box, true) for (ok, box, *_), true in zip(run, truth[1:], strict=True) if ok]
    assert 10 < len(run) - len(reported) < 30 and min(reported) > 0.3


def test_a_target_that_turns_from_the_start_is_not_given_up(data):
    [book] = load_dataset(data / "vot", ["book"])
    frames = [frame for frame, _ in zip(book.frames(), range(40), strict=False)]
    run = follow(cvcf.create(), frames, book.boxes[0])
    assert sum(not ok for ok, *_ in run) <= 4 and overlap(run[-1][1], book.boxes[39]) > 0.4


@pytest.mark.parametrize("seed", range(5))
def test_what_takes_the_targets_place_at_once_is_not_taken_for_it(seed):
    tracker, (x, y, w, h), random = started(), BOXES[-1], np.random.default_rng(seed)
    covered = paste(FRAMES[-1], texture(20 + seed, 64, 64, grain=16) // 2, (x - 8, y - 8, w + 16, h + 16))
    noises = random.integers(0, 4, (15, *covered.shape), np.uint8)
    assert not any(tracker.update(np.maximum(covered, noise) - noise)[0] for noise in noises)
    assert overlap([tracker.update(FRAMES[-1]) for _ in range(2)][-1][1], BOXES[-1]) > 0.8


@pytest.mark.parametrize("name", ["fast", "kcf"])
def test_a_twin_that_appears_while_the_target_blinks_does_not_displace_it(name):
    tracker, sprite = started(name), texture(2, 48, 48, grain=8)
    frames, boxes = drifting(20)
    for index in range(8, 20):
        frame = frames[index]
        if index in (9, 10):
            frame = paste(frame, sprite // 2 + texture(5, 48, 48, grain=8) // 2, boxes[index])
        found, box = tracker.update(paste(frame, sprite, FAR) if index >= 9 else frame)
        assert not found or overlap(box, boxes[index]) > 0.5
    assert found
