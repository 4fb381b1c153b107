"""Corrections, copies, threads, processes and many targets."""

import copy
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import cvcf
from tests.scenes import background, drifting, follow, overlap, scene

FRAMES, BOXES = drifting(10)
TARGETS = [BOXES[0], (200, 150, 50, 60), (20, 20, 30, 30)]


def resume(tracker, frames):
    return [(*tracker.update(frame), tracker.box, tracker.getTrackingScore()) for frame in frames]


def test_a_copy_resumes_with_identical_boxes_and_no_weights(name):
    tracker = cvcf.create(name)
    follow(tracker, [*FRAMES[:5], background()], BOXES[0])
    stored, twin = pickle.dumps(tracker), copy.deepcopy(tracker)
    assert len(stored) < 10e6 and b"torch" not in stored
    assert resume(tracker, FRAMES[5:]) == resume(twin, FRAMES[5:]) == resume(pickle.loads(stored), FRAMES[5:])


@pytest.fixture(scope="module")
def other_process():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


def test_another_process_resumes_with_identical_boxes(name, other_process):
    if folder := os.environ.get("CVCF_MODELS"):  # The process may be older than this setting.
        other_process.submit(exec, f"import os; os.environ['CVCF_MODELS'] = {folder!r}", {}).result()
    tracker = cvcf.create(name)
    follow(tracker, FRAMES[:5], BOXES[0])
    theirs = other_process.submit(follow, tracker, FRAMES[:3], BOXES[0]).result()
    assert other_process.submit(tracker.update, FRAMES[5]).result() == tracker.update(FRAMES[5])
    assert theirs == follow(tracker, FRAMES[:3], BOXES[0])


def test_threads_and_a_multi_tracker_give_the_boxes_of_separate_trackers(name):
    frames = [*FRAMES[:5], background(), FRAMES[5]]

    def alone(box):
        return follow(cvcf.create(name), frames, box)

    expected = [alone(box) for box in TARGETS]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(alone, TARGETS)) == expected
    multi = cvcf.MultiTracker(name, threads=2)
    assert [multi.add(frames[0], box) for box in TARGETS] == [0, 1, 2]
    for frame, *each in zip(frames[1:], *expected, strict=True):
        for target, (ok, box, guess, score) in zip(multi.update(frame).values(), each, strict=True):
            assert (target.found, target.box) == (ok, box)
            assert (*target.guess, target.score) == pytest.approx((*guess, score), abs=1e-3)


def test_the_network_sees_all_targets_in_one_batch(monkeypatch):
    from cvcf.features.networks import Trunk

    multi = cvcf.MultiTracker("fusion", assistant_interval=1)
    for box in TARGETS:
        multi.add(FRAMES[0], box)
    batches, call = [], Trunk.__call__
    monkeypatch.setattr(
        Trunk, "__call__", lambda self, patches: batches.append(len(patches)) or call(self, patches)
    )
    multi.update(np.roll(FRAMES[1], 1, axis=0))  # So that no target sees a repeated picture.
    assert batches == [3]


def test_ids_are_stable_and_never_reused():
    multi = cvcf.MultiTracker()
    assert multi.update(FRAMES[0]) == {}
    first, second = (multi.add(FRAMES[0], box) for box in TARGETS[1:])
    multi.remove(first)
    with pytest.raises(ValueError, match="empty"):
        multi.add(FRAMES[1], (0, 0, 0, 0))
    late = multi.add(FRAMES[1], BOXES[1])
    targets = pickle.loads(pickle.dumps(multi)).update(cv2.UMat(FRAMES[2]))
    assert list(targets) == multi.ids == [second, late] == [1, 2]
    assert overlap(targets[late].box, BOXES[2]) > 0.9
    with pytest.raises(KeyError, match="no target has id 0"):
        multi.remove(first)


@pytest.mark.parametrize("module", [cvcf, cv2])
def test_legacy_code_runs_alike(module):
    if not hasattr(module, "legacy"):
        pytest.skip("this OpenCV has no legacy module")
    tracker = module.legacy.TrackerKCF_create()
    assert tracker.update(FRAMES[0]) == (False, (0.0, 0.0, 0.0, 0.0))
    assert tracker.init(FRAMES[0], BOXES[0]) is True and tracker.init(FRAMES[0], BOXES[0]) is False
    ok, box = tracker.update(FRAMES[1])
    assert ok is True and {type(value) for value in box} == {float} and overlap(box, BOXES[1]) > 0.7
    multi = module.legacy.MultiTracker_create()
    assert multi.update(FRAMES[0]) == (True, ())
    for box in TARGETS[:2]:
        assert multi.add(module.legacy.TrackerKCF_create(), FRAMES[0], box) is True
    ok, boxes = multi.update(FRAMES[1])
    assert ok is True and boxes.dtype == np.float64 and boxes.shape == (2, 4)
    np.testing.assert_array_equal(multi.getObjects(), boxes)
    ok, lost = multi.update(np.zeros_like(FRAMES[0]))
    assert ok is False
    np.testing.assert_array_equal(lost, np.zeros((2, 4)))


def test_a_correction_in_the_detectors_own_style_lasts(name):
    def loose(box):
        return (box[0] - 8, box[1] - 2, box[2] + 12, box[3] + 10)

    tracker = cvcf.create(name)
    follow(tracker, FRAMES[:4], BOXES[0])
    tracker.correct(FRAMES[4], loose(BOXES[4]))
    assert tracker.box == pytest.approx(loose(BOXES[4]))
    assert overlap(resume(tracker, FRAMES[5:])[-1][1], loose(BOXES[-1])) > 0.88


def test_a_correction_ends_a_loss_at_a_new_place_and_size():
    tracker, far = cvcf.create(), (200, 130, 88, 72)
    assert not follow(tracker, [*FRAMES[:4], background()], BOXES[0])[-1][0]
    tracker.correct(scene(far), far)
    moved = (204, 133, 88, 72)
    assert overlap(tracker.update(scene(moved))[1], moved) > 0.9


def test_a_correction_keeps_what_was_learned():
    tracker = cvcf.create()
    follow(tracker, FRAMES[:9], BOXES[0])
    tracker.correct(background(), BOXES[7])  # A fresh start here would learn the background alone.
    assert overlap(resume(tracker, [FRAMES[9]] * 3)[-1][1], BOXES[9]) > 0.8


def test_a_pickle_of_another_version_is_refused():
    version = cvcf.__version__.encode()
    other = pickle.dumps(cvcf.TrackerFast_create()).replace(version, b"9" * len(version))
    unversioned = (b"ccvcf.tracking.opencv_names\nTrackerFast\n.", b"ccvcf.tracking.multi\nMultiTracker\n.")
    for stored in (other, *unversioned):
        with pytest.raises(ValueError, match="pickled by cvcf version"):
            pickle.loads(stored)
