import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cvcf
from cvcf import Detections, Matching, MultiTracker
from tests.clips import scene, true_box
from tests.scenes import overlap

FRAMES = list(scene())


def both(frame, **more):
    return Detections(xywh=[true_box(frame, 0), true_box(frame, 1)], **more)


@pytest.mark.parametrize("every", [1, 10])
def test_detections_start_targets_that_keep_their_ids(every):
    multi, rng = MultiTracker(), np.random.default_rng(0)
    multi.update(FRAMES[0], both(0))
    for index, frame in enumerate(FRAMES[1:], 1):
        noisy = Detections(xywh=rng.permutation(both(index).xywh + rng.uniform(-2, 2, (2, 4))))
        targets = multi.update(frame, None if index % every else noisy)
        assert list(targets) == [0, 1]
        assert all(t.found and overlap(t.box, true_box(index, i)) > 0.75 for i, t in targets.items())


def test_none_keeps_targets_and_an_empty_list_retires_them_after_their_patience():
    kept, dropped = (MultiTracker(matching=Matching(patience=5)) for _ in range(2))
    for multi in (kept, dropped):
        for index in range(3):
            multi.update(FRAMES[index], both(index))
    assert [len(kept.update(frame)) for frame in FRAMES[3:11]] == [2] * 8
    assert [len(dropped.update(frame, [])) for frame in FRAMES[3:11]] == [2] * 5 + [0] * 3
    assert list(dropped.update(FRAMES[11], both(11))) == [2, 3]


def test_a_detection_moves_its_target_and_brings_back_a_lost_one():
    multi = MultiTracker()
    multi.add(FRAMES[0], (24, 54, 52, 52))
    for index in range(1, 12):
        target = multi.update(FRAMES[index], Detections(xywh=true_box(index)))[0]
    assert overlap(target.guess, true_box(11)) > 0.85
    black = np.zeros_like(FRAMES[0])
    assert not multi.update(black)[0].found and not len(multi.arrays().tracker_id)
    targets = multi.update(255 - FRAMES[12], Detections(xywh=true_box(12)))
    assert list(targets) == [0] and targets[0].found


def test_the_assignment_is_the_best_overall_not_the_greedy_one():
    multi = MultiTracker()
    for left in (30, 48):
        multi.add(FRAMES[0], (left, 60, 40, 40))
    first, second = multi.update(FRAMES[0], Detections(xywh=[(36, 60, 40, 40), (20, 60, 40, 40)])).values()
    assert first.guess[0] < 30 and 36 <= second.guess[0] < 48


def test_weak_detections_confirm_but_start_nothing():
    multi = MultiTracker(matching=Matching(patience=0))
    multi.add(FRAMES[0], true_box(0))
    weak = Detections(xywh=both(0).xywh + 2, confidence=[0.2, 0.4])
    for _ in range(4):
        assert [target.guess for target in multi.update(FRAMES[0], weak).values()] == [true_box(0)]


@pytest.mark.parametrize(("every", "left"), [(1, 0), (10, 2)])
def test_weak_detections_do_not_confirm_a_target_in_its_first_frames(every, left):
    multi = MultiTracker()
    multi.update(FRAMES[0], both(0))
    for index in range(1, 21):
        multi.update(FRAMES[index], None if index % every else both(index, confidence=[0.2, 0.2]))
    assert len(multi) == left


def test_a_detection_that_is_not_repeated_is_soon_forgotten():
    multi = MultiTracker()
    multi.update(FRAMES[0], both(0))
    assert [len(multi.update(frame, [])) for frame in FRAMES[1:3]] == [2, 0]


def test_two_targets_do_not_stay_on_one_object():
    multi = MultiTracker()
    twice = Detections(xywh=[true_box(0), np.add(true_box(0), 2)])
    assert list(multi.update(FRAMES[0], twice)) == [0]
    multi.add(FRAMES[0], np.add(true_box(0), 1))
    assert len(multi.update(FRAMES[1], Detections(xywh=[true_box(1), np.add(true_box(1), 1)]))) == 1
    assert len(multi.update(FRAMES[2])) == 1


def test_a_newcomer_does_not_displace_a_target_that_missed_one_round():
    multi = MultiTracker()
    for lefts in [[30]] * 12 + [[30, 49]]:
        multi.update(FRAMES[0], Detections(xywh=[(left, 60, 40, 40) for left in lefts]))
    assert multi.ids == [0, 1]
    assert list(multi.update(FRAMES[0], Detections(xywh=(40, 60, 40, 40)))) == [0]


def test_classes_keep_targets_apart():
    multi = MultiTracker()
    multi.add(FRAMES[0], true_box(0))
    assert multi.class_of(0) is None
    multi.update(FRAMES[1], Detections(xywh=true_box(1), class_id=[7]))
    multi.update(FRAMES[2], Detections(xywh=true_box(2), class_id=[3]))
    assert pickle.loads(pickle.dumps(multi)).arrays().class_id.tolist() == [7, 3]


def test_every_form_of_detections_gives_the_same_targets():
    xyxy, scores = [[30, 60, 70, 100], [240, 150, 280, 190]], np.float32([0.9, 0.1])
    for form in (
        both(0, confidence=scores),
        Detections(xyxy=xyxy, confidence=scores[:, None]),
        SimpleNamespace(xyxy=np.array(xyxy), confidence=scores, class_id=None),
        SimpleNamespace(xyxy=xyxy, conf=scores, cls=[0.0, 0.0]),
    ):
        multi = MultiTracker()
        assert multi.update(FRAMES[0], form)[0].box == (30, 60, 40, 40)
        assert (multi.arrays().xyxy.tolist(), multi.arrays().xywh.tolist()) == (xyxy[:1], [[30, 60, 40, 40]])


def test_supervision_goes_in_and_comes_out():
    sv = pytest.importorskip("supervision")
    multi = MultiTracker()
    multi.update(FRAMES[0], sv.Detections.empty())
    assert len(sv.Detections(**multi.arrays()._asdict())) == 0
    multi.update(FRAMES[0], sv.Detections(both(0).xyxy, class_id=np.array([4, 2])))
    tracked = sv.Detections(**multi.arrays()._asdict())
    assert (tracked.tracker_id.tolist(), tracked.class_id.tolist()) == ([0, 1], [4, 2])
    assert (sv.BoxAnnotator().annotate(FRAMES[0].copy(), tracked) != FRAMES[0]).any()


def test_boxes_with_no_pixel_in_the_frame_are_passed_over():
    boxes = [(400, 0, 9, 9), (-20, 0, 20, 9), (5, 5, 0, 9), (-10, -10, 40, 40)]
    assert [t.box for t in MultiTracker().update(FRAMES[0], Detections(xywh=boxes)).values()] == [
        (0, 0, 30, 30)
    ]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "either xyxy"),
        ({"xyxy": [], "xywh": []}, "either xyxy"),
        ({"xyxy": [[50, 50, 20, 20]]}, "negative width"),
        ({"xyxy": [[0.1, 0.1, 0.5, 0.5]]}, "in pixels"),
        ({"xywh": np.ones((2, 6))}, r"\(N, 4\)"),
        ({"xywh": [[1, 2, 3, np.nan]]}, "finite"),
        ({"xywh": np.full((2001, 4), 9)}, "at most 2000"),
        ({"xywh": [[1, 2, 3, 4]], "confidence": [1, 1]}, "one value for each"),
        ({"xywh": [[1, 2, 3, 4]], "class_id": ["car"]}, "class_id must be an array of numbers"),
        ({"xywh": [[1, 2, 3, 4]], "class_id": [0.5]}, "whole numbers"),
    ],
)
def test_bad_detections_name_the_cause(given, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Detections(**given)


def test_unnamed_boxes_are_refused_before_any_target_moves():
    multi = MultiTracker()
    multi.add(FRAMES[0], true_box(0))
    with pytest.raises(TypeError, match="what their four numbers mean"):
        multi.update(FRAMES[1], np.array([true_box(1)]))
    assert multi[0].box == true_box(0)


def test_the_solver_loads_only_when_detections_come():
    code = "import cvcf, sys, numpy; cvcf.MultiTracker().update(numpy.ones((9, 9))); print(*sys.modules)"
    assert "scipy.optimize" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_people_in_a_street_are_followed_better_than_by_bytetrack(monkeypatch):
    if not os.environ.get("CVCF_MOT"):
        pytest.skip("CVCF_MOT does not name a folder of MOTChallenge sequences")
    pytest.importorskip("trackeval")
    monkeypatch.syspath_prepend(Path(cvcf.__file__).parents[1] / "benchmarks")
    mot = pytest.importorskip("mot")
    folder = Path(os.environ["CVCF_MOT"], "ADL-Rundle-6")
    (ours,) = mot.run(folder, "first", [(mot.contender("fast", mot.START_SCORES[10]), 10)])
    assert ours["HOTA"] > 0.33  # ByteTrack has .27 with ten times the detections.
