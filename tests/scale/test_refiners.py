"""The box refiner, and `precise`."""

import copy
import math
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
import pytest

import cvcf
from cvcf.boxes import Framing, Pose
from cvcf.boxes import overlap as box_overlap
from cvcf.evaluation import load_dataset
from cvcf.patches import Frame
from cvcf.scale.refiners.base import Opinion, Refiner, Regression
from cvcf.scale.refiners.vittrack import FILE, VitTrack
from tests.scenes import drifting, follow, overlap

FRAMES, BOXES = drifting(12)


def clip(folder, name, count):
    [sequence] = load_dataset(folder, [name])
    return list(islice(sequence.frames(), count)), sequence.boxes[:count]


def test_the_network_gives_the_box_that_opencvs_tracker_gets_from_it(peers, data):
    frames, truth = clip(data / "otb", "CarScale", 150)
    parameters = cv2.TrackerVit_Params()
    parameters.net = str(peers / FILE.filename)
    theirs, first = cv2.TrackerVit_create(parameters), tuple(map(int, truth[140]))
    theirs.init(frames[140], first)
    regressor = VitTrack().start(Frame(frames[140]), Pose.from_box(first))
    near, anywhere = regressor.regress(Frame(frames[145]), Pose.from_box(first))
    assert near == anywhere and near.confidence > 0.5
    assert overlap(near.pose.to_box(), theirs.update(frames[145])[1]) > 0.85
    aside = Pose.from_box(truth[145]).moved(0, 2)
    assert overlap(regressor.regress(Frame(frames[145]), aside).anywhere.pose.to_box(), truth[145]) > 0.7


def test_precise_fits_a_deforming_target_better_than_fusion(peers, data):
    frames, truth = clip(data / "vot", "bag", 120)
    fusion, precise = (
        np.mean(
            [
                overlap(row[1], box)
                for row, box in zip(follow(cvcf.create(n), frames, truth[0]), truth[1:], strict=True)
            ]
        )
        for n in ("fusion", "precise")
    )
    assert precise > max(fusion + 0.03, 0.75)


def test_a_refiner_moves_with_its_tracker_and_runs_on_any_thread(peers):
    tracker = cvcf.TrackerPrecise_create()
    follow(tracker, FRAMES[:5], BOXES[0])

    def rest(own):
        return [(own.update(frame), own.box) for frame in FRAMES[5:]]

    twins = [copy.deepcopy(tracker), pickle.loads(pickle.dumps(tracker))]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(rest, twins)) == [rest(tracker)] * 2


@dataclass(frozen=True, kw_only=True)
class Widening(Refiner):
    """Sure that the target is as given at first, and 1.5 times as wide ever after."""

    def load(self):
        pass

    def start(self, frame, pose):
        return Widened(pose)


class Widened:
    def __init__(self, first):
        self.first, self.factor = first, 1.0

    def regress(self, frame, pose):
        box = Regression(Pose(pose.x, pose.y, self.first.width * self.factor, self.first.height), 0.95)
        self.factor = 1.5
        return Opinion(box, box)


def test_any_refiner_can_be_plugged_in_and_a_correction_still_sets_the_box():
    tracker = cvcf.create("fast", refiner=Widening(), scale="fixed", outline_gain=0, loss_threshold=0)
    follow(tracker, FRAMES, BOXES[0])
    assert 1.25 < tracker.box[2] / BOXES[0][2] < 1.5 and tracker.box[3] == pytest.approx(BOXES[0][3], 0.02)
    tracker.correct(FRAMES[-1], BOXES[-1])
    assert tracker.box == pytest.approx(BOXES[-1])


def test_offline_and_without_the_file_the_error_says_what_to_put_where(tmp_path):
    settings = {"CVCF_MODELS": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", "import cvcf; cvcf.create('fast', refiner='vittrack')"]
    result = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert result.returncode and f"save it as {tmp_path / FILE.filename}" in result.stderr


@pytest.mark.parametrize("seed", range(20))
def test_the_geometry_of_poses_and_framings(seed):
    random = np.random.default_rng(seed)
    a, b = (Pose(*random.uniform(40, 60, 2), *random.uniform(10, 50, 2)) for _ in range(2))
    turned = a._replace(angle=random.uniform(-3, 3))
    assert turned.moved(*turned.offset_of(b))[:2] == pytest.approx(b[:2])
    for quarters in range(4):
        assert a._replace(angle=quarters * math.pi / 2).framed_as(b).to_box() == pytest.approx(b.to_box())
    assert math.prod(turned.framed_as(b).to_box()[2:]) == pytest.approx(b.width * b.height)
    shared = cv2.intersectConvexConvex(*(cv2.boxPoints((p[:2], p[2:4], 0)) for p in (a, b)))[0]
    expected = shared / (a.width * a.height + b.width * b.height - shared)
    assert box_overlap(a.to_box(), b.to_box()) == pytest.approx(expected, abs=1e-4)
    inner, outer = (Framing(*random.uniform(0.2, 1.2, 4)) for _ in range(2))
    assert inner.within(outer).box(turned) == pytest.approx(inner.box(Pose.from_box(outer.box(turned))))
