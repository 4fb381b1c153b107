import gc
import pickle
import tracemalloc

import numpy as np
import pytest

import cvcf
from tests.scenes import drifting, follow, overlap, texture

FRAMES, BOXES = drifting(8)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def wild_frame(rng):
    rows, columns = rng.choice([1, 2, 7, 60, 240, 700], 2)
    frame = texture(rng.integers(3), columns, rows, grain=rng.choice([1, 8]))
    frame = (frame, frame[..., 0], np.dstack([frame, frame[..., 0]]), frame * 0, frame[::-1, ::-1])[
        rng.integers(5)
    ]
    frame = frame.astype(rng.choice(["u1", "u1", "u2", "i2", "i4", "f4", "f8", "?"]))
    if frame.dtype.kind == "f":
        frame[rng.random(frame.shape) < rng.choice([0, 0.01, 1])] = rng.choice(
            [np.nan, np.inf, -np.inf, 1e30]
        )
    return frame


def wild_box(rng, frame):
    size = np.array(frame.shape[1::-1])
    sides = np.exp(rng.uniform(np.log(0.1), np.log(4 * size)))
    return (*rng.uniform(0.01 - sides, size - 0.01), *sides)


def test_wild_input_never_crashes_or_gives_a_bad_box(name):
    tracker = cvcf.create(name)
    for seed in range(40 if name in ("fast", "kcf", "dcf") else 5):
        rng = np.random.default_rng(seed)
        frame = wild_frame(rng)
        tracker.init(frame, wild_box(rng, frame))
        for _ in range(8):
            frame = wild_frame(rng) if rng.random() < 0.5 else np.roll(frame, 1, axis=0)
            if rng.random() < 0.15:
                tracker.correct(frame, wild_box(rng, frame))
            ok, (x, y, w, h) = tracker.update(frame)
            assert np.isfinite(tracker.box).all() and min(tracker.box[2:]) > 0
            assert 0 <= tracker.getTrackingScore() <= 1
            assert ok == (tracker.getTrackingScore() >= tracker.settings.loss_threshold)
            assert not ok or (0 <= x < x + w <= frame.shape[1] and 0 <= y < y + h <= frame.shape[0])


@pytest.mark.parametrize("share", [0.002, 1])
def test_nan_pixels_do_not_poison_the_model(name, share):
    frames = [frame.astype(np.float32) for frame in FRAMES]
    for frame in frames[2:4]:
        frame[np.random.default_rng(0).random(frame.shape) < share] = np.nan
    ok, box, *_ = follow(cvcf.create(name), frames, BOXES[0])[-1]
    assert ok and overlap(box, BOXES[-1]) > 0.8


def growth(work):
    work()
    gc.disable()  # Reference cycles would be freed too late for a busy pipeline.
    tracemalloc.start()
    try:
        work()
        before = tracemalloc.get_traced_memory()[0]
        for _ in range(5):
            work()
        return tracemalloc.get_traced_memory()[0] - before
    finally:
        tracemalloc.stop()
        gc.enable()


def test_memory_is_flat_over_updates_and_over_trackers():
    tracker = cvcf.create()
    tracker.init(FRAMES[0], BOXES[0])
    cycle = [*FRAMES, FRAMES[0] * 0, *FRAMES[::-1]] * 6
    for frame in cycle * 10:  # Fills the exemplar memory.
        tracker.update(frame)
    size = len(pickle.dumps(tracker))
    assert growth(lambda: [tracker.update(frame) for frame in cycle]) < 30_000
    assert len(pickle.dumps(tracker)) < 1.01 * size
    assert growth(lambda: [follow(cvcf.create(), FRAMES[:2], BOXES[0]) for _ in range(10)]) < 100_000
