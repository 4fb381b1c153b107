import json

import numpy as np
import pytest
from scipy.special import expit

import cvcf
from cvcf.confidence.cues import NAMES
from cvcf.confidence.model import INPUTS, MODEL_FILE
from tests.scenes import background, drifting

FRAMES, BOXES = drifting(6)


def observed(frames):
    """The inputs of each update's first verdict, by name, and the update's score. Easy frames have none."""
    tracker, seen, rows = cvcf.create(), [], []
    tracker.init(FRAMES[0], BOXES[0])
    tracker._loop.judge.observer = lambda pose, inputs: seen.append(inputs)
    for frame in frames:
        seen.clear()
        tracker.update(frame)
        if seen:
            rows.append((dict(zip((*INPUTS, "bias"), seen[0], strict=True)), tracker.getTrackingScore()))
    return rows


def test_the_score_is_the_stored_perceptron_of_the_named_cues():
    stored = json.loads(MODEL_FILE.read_text())
    rows = observed(FRAMES[1:])
    assert len(rows) >= 4
    for inputs, score in rows:
        hidden = sum(np.multiply(weights, inputs[name]) for name, weights in stored["hidden"].items())
        assert score == pytest.approx(expit(np.append(hidden.clip(0), 1) @ stored["output"]), abs=1e-4)


def test_a_score_stands_for_three_easy_frames_but_not_over_a_vanishing():
    frames, _ = drifting(25)
    assert 8 <= len(observed(frames[1:])) <= 12
    for last in range(12, 16):
        assert observed([*frames[1:last], background()])[-1][1] < 0.5


def test_the_cues_have_their_names():
    *_, (held, _), (gone, _) = observed([*FRAMES[1:], background()])
    assert set(NAMES) < set(held) and held["in_frame"] == 1 and held["searching"] == held["has_deep"] == 0
    assert held["growth"] < 0.05 and held["nearness"] == pytest.approx(-np.log1p(2.7 / 40), abs=0.02)
    for name in ("shape_first", "palette_recent", "thumbnail_last", "shape_verifier", "response"):
        assert held[name] > gone[name] + 0.2
    assert gone["change"] > held["change"] + 1


def test_colour_cues_are_bhattacharyya_coefficients_of_box_and_surround():
    def picture(inside, outside):
        frame = np.full((200, 200, 3), outside, np.uint8)
        frame[80:120, 80:120] = inside
        return frame

    red, blue, seen = (40, 40, 200), (200, 40, 40), []
    tracker = cvcf.create(colour_weight=0)
    tracker.init(picture(red, blue), (80, 80, 40, 40))
    tracker._loop.judge.observer = lambda pose, inputs: seen.append(dict(zip(INPUTS, inputs, strict=False)))
    tracker.correct(picture(blue, blue), (80, 80, 40, 40))
    names = ("contrast", "inside_last", "outside_first", "outside_last", "first_inside")
    assert [seen[0][name] for name in names] == pytest.approx([0, 0, 1, 1, 0], abs=0.02)
