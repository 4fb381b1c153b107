import os
import subprocess
import sys
import weakref

import cv2
import numpy as np
import pytest

import cvcf
from tests.scenes import SIZE, drifting, follow, overlap, scene

FRAMES, BOXES = drifting(6)


@pytest.mark.contrib
def test_calls_and_answers_are_shaped_like_opencvs(name):
    answers = []
    for tracker in (cv2.TrackerKCF_create(), cvcf.create(name)):
        assert tracker.init(image=FRAMES[0], boundingBox=(88, 72, 44, 36)) is None
        tracker.update(FRAMES[0])
        answers.append(
            [tracker.update(image=frame) for frame in (*FRAMES[1:3], None, np.zeros_like(FRAMES[0]))]
        )
    for (their_ok, their_box), (ok, box) in zip(*answers, strict=True):
        assert ok is their_ok
        assert type(box) is type(their_box)
        assert [type(value) for value in box] == [type(value) for value in their_box]
        assert overlap(box, their_box) > 0.7 if ok else box == their_box == (0, 0, 0, 0)


def assert_close(box, truth, pixels):
    assert np.add(box[:2], np.divide(box[2:], 2)) == pytest.approx(
        np.add(truth[:2], np.divide(truth[2:], 2)), abs=pixels
    )
    assert box[2:] == pytest.approx(truth[2:], rel=0.06)


def test_it_follows_to_a_pixel_and_repeats_exactly(name):
    tracker = cvcf.create(name)
    run = follow(tracker, FRAMES, BOXES[0])
    for (ok, box, guess, score), truth in zip(run, BOXES[1:], strict=True):
        assert ok and 0.5 < score <= 1
        assert_close(guess, truth, 1)
        assert box == pytest.approx(guess, abs=1)
    follow(tracker, FRAMES[:2], (5, 5, 20, 70))
    assert follow(tracker, FRAMES, BOXES[0]) == run == follow(cvcf.create(name), FRAMES, BOXES[0])


def read_only(frame):
    frame = frame.copy()
    frame.flags.writeable = False
    return frame


KINDS = {
    "gray": lambda f: cv2.cvtColor(f, cv2.COLOR_BGR2GRAY),
    "one channel": lambda f: f[..., 1:2],
    "BGRA": lambda f: cv2.cvtColor(f, cv2.COLOR_BGR2BGRA),
    "uint16": lambda f: f.astype(np.uint16) * 257,
    "12 bits": lambda f: f.astype(np.uint16) * 16,
    "float32": lambda f: f.astype(np.float32) / 255,
    "float64": lambda f: f.astype(np.float64),
    "reversed channels": lambda f: f[..., ::-1],
    "strided": lambda f: np.repeat(f, 2, axis=1)[:, ::2],
    "Fortran order": np.asfortranarray,
    "read-only": read_only,
    "UMat": cv2.UMat,
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_frame_is_tracked(name, kind):
    ok, box, *_ = follow(cvcf.create(name), [KINDS[kind](frame) for frame in FRAMES[:4]], BOXES[0])[-1]
    assert ok
    assert_close(box, BOXES[3], 2)


@pytest.mark.parametrize(
    "box",
    [(100, 80, 1, 1), (100.5, 80.5, 0.2, 0.3), (0, 100, 320, 2), (100, 0, 1, 240), (0, 0, 320, 240),
     (-30, -30, 31, 31), (319, 239, 50, 50), (-200, -200, 700, 600)],
)  # fmt: skip
def test_any_box_that_touches_a_still_frame_stays(name, box):
    tracker = cvcf.create(name)
    tracker.init(FRAMES[0], np.array(box))
    assert tracker.box == pytest.approx(box)
    ok, (x, y, w, h) = tracker.update(FRAMES[0])
    assert ok and 0 <= x < x + w <= SIZE[0] and 0 <= y < y + h <= SIZE[1]
    assert tracker.box == pytest.approx(box, abs=0.05 * max(box[2:]) + 0.5)


@pytest.mark.parametrize("level", [0, 128])
def test_flat_frames_leave_the_box_alone(name, level):
    flat = np.full_like(FRAMES[0], level)
    for _, _, guess, score in follow(cvcf.create(name), [flat] * 4, BOXES[0]):
        assert guess == pytest.approx(BOXES[0], abs=1) and 0 <= score <= 1


@pytest.mark.parametrize(
    ("image", "box", "error", "message"),
    [
        (FRAMES[0], (5, 5, 0, 9), ValueError, "empty"),
        (FRAMES[0], (5, 5, 9, -9), ValueError, "empty"),
        (FRAMES[0], (5, np.nan, 9, 9), ValueError, "finite"),
        (FRAMES[0], (320, 5, 9, 9), ValueError, "outside the 320x240 frame"),
        (FRAMES[0], (5, 5, 9), ValueError, "four numbers"),
        (FRAMES[0], None, ValueError, "four numbers"),
        (None, (5, 5, 9, 9), ValueError, "image is empty"),
        ("frame.png", (5, 5, 9, 9), TypeError, "NumPy array"),
        (np.zeros((3, 20, 20)), (1, 1, 2, 2), ValueError, "channels"),
        (np.zeros((2, 40_000), np.uint8), (0, 0, 2, 2), ValueError, "at most 32000"),
    ],
)
def test_a_bad_init_names_its_cause_and_keeps_the_target(image, box, error, message):
    tracker = cvcf.create()
    tracker.init(FRAMES[0], BOXES[0])
    with pytest.raises(error, match=message):
        tracker.init(image, box)
    assert overlap(tracker.update(FRAMES[1])[1], BOXES[1]) > 0.9


def test_update_before_init_is_an_error(name):
    with pytest.raises(RuntimeError, match="call init"):
        cvcf.create(name).update(FRAMES[0])


@pytest.mark.parametrize("nothing", [None, np.empty((0, 0, 3), np.uint8), cv2.UMat()])
def test_a_missing_frame_is_a_loss_that_changes_nothing(nothing):
    tracker = cvcf.create()
    run = follow(tracker, [FRAMES[0], nothing, FRAMES[1]], BOXES[0])
    assert run[0] == (False, (0, 0, 0, 0), pytest.approx(BOXES[0]), 0)
    assert run[1:] == follow(tracker, FRAMES[:2], BOXES[0])


def test_frames_are_neither_written_nor_kept(name):
    tracker, frames = cvcf.create(name), [frame.copy() for frame in FRAMES[:3]]
    follow(tracker, frames, BOXES[0])
    np.testing.assert_array_equal(frames, FRAMES[:3])
    references = [weakref.ref(frame) for frame in frames]
    frames.clear()
    assert [reference() is None for reference in references] == [True] * 3


def test_a_box_at_the_edge_is_clipped_but_the_guess_is_not():
    boxes = [(6 - 3 * i, 100, 44, 36) for i in range(6)]
    ok, box, guess, _ = follow(cvcf.create(), [scene(box) for box in boxes], boxes[0])[-1]
    assert ok and box[0] == 0 and guess[0] == pytest.approx(-9, abs=2)


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


TRACK = """
import cvcf, numpy
frame = numpy.random.default_rng(0).integers(0, 255, (90, 90, 3), numpy.uint8)
tracker = cvcf.create(NAME)
tracker.init(frame, (30, 30, 20, 20))
assert tracker.update(frame) == (True, (30, 30, 20, 20))
"""


def test_a_warm_start_loads_neither_torch_nor_scipy_nor_changes_threads():
    cvcf.create()  # Fills the cache of compiled loops.
    state = (
        "(cv2.getNumThreads(), cv2.useOptimized(), [pool.num_threads for pool in pools], dict(os.environ))"
    )
    run_python(
        f"import cv2, os, sys, threadpoolctl\npools = threadpoolctl.ThreadpoolController().lib_controllers\n"
        f"before = {state}; NAME = 'kcf'{TRACK}"
        f"assert before == {state}\n"
        "assert not {'torch', 'scipy.linalg', 'numba'} & set(sys.modules)"
    )
