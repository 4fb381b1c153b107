"""Each benchmark's figures against its own toolkit, or against its rule written out frame by frame."""

import json
import math

import numpy as np
import pytest

from cvcf.evaluation import Published, Sequence, State, Trajectory, evaluate
from cvcf.evaluation.scoring import longterm
from tests.evaluation.scenes import write_images, write_rows


def random_run(seed, count=60):
    """Labels, some of which cross the edges of a 96 x 64 frame; a tracker's boxes; flags of absence."""
    rng = np.random.default_rng(seed)
    truth = np.hstack([rng.integers(-3, 60, (count, 2)), rng.integers(8, 50, (count, 2))]).astype(float)
    truth[0] = 10, 10, 20, 20
    boxes = truth + rng.normal(0, 1, (count, 4)) * rng.uniform(0, 1, (count, 1)) * (12, 12, 1, 1)
    boxes[0] = truth[0]
    return truth, boxes.round(2), (rng.random(count) < 0.2) * (np.arange(count) > 0) * 1


def toolkit_errors(box, label):
    """Overlap, centre error and normalised centre error, as OTB's and LaSOT's toolkits define them."""
    if min(label) <= 0:
        return -1, -1, -1
    sides = [min(box[i] + box[i + 2], label[i] + label[i + 2]) - max(box[i], label[i]) for i in (0, 1)]
    shared = max(sides[0], 0) * max(sides[1], 0)
    dx, dy = (box[i] + (box[i + 2] - 1) / 2 - label[i] - (label[i + 2] - 1) / 2 for i in (0, 1))
    union = box[2] * box[3] + label[2] * label[3] - shared
    return shared / union, math.hypot(dx, dy), math.hypot(dx / label[2], dy / label[3])


@pytest.mark.parametrize("layout", ["otb", "lasot"])
def test_otb_and_lasot_divide_by_all_frames(tmp_path, layout):
    truth, boxes, absent = random_run(0)
    truth[5:9] = 0
    if layout == "otb":
        absent *= 0
        write_rows(tmp_path / "a/groundtruth_rect.txt", truth)
    else:
        write_rows(tmp_path / "a/groundtruth.txt", truth)
        write_rows(tmp_path / "a/full_occlusion.txt", [absent])
    write_rows(tmp_path / "t/a.txt", boxes)
    scores = evaluate(tmp_path / "a", Published(tmp_path / "t")).summary["t"]
    errors = np.array([toolkit_errors(boxes[t], truth[t]) for t in range(60) if not absent[t]])
    assert scores["success"] == pytest.approx([sum(errors[:, 0] > step / 20) / 60 for step in range(21)])
    assert scores["precision"] == pytest.approx([sum(errors[:, 1] <= step) / 60 for step in range(51)])
    assert scores["norm_precision"] == pytest.approx([sum(errors[:, 2] <= k / 100) / 60 for k in range(51)])
    assert scores["norm_dp"] == scores["norm_precision"][20]


def write_got10k(root):
    for seed, count in enumerate((20, 60), 1):
        name = f"GOT-10k_Val_{seed:06d}"
        truth, boxes, absent = random_run(seed, count)
        write_images(root / "val" / name, count, "{:08d}.jpg")
        write_rows(root / "val" / name / "groundtruth.txt", truth)
        write_rows(root / "val" / name / "cover.label", 8 - 8 * absent)
        write_rows(root / "results/GOT-10k/t" / name / f"{name}_001.txt", boxes)


def test_got10k_pools_the_visible_frames_after_the_first(tmp_path):
    """The figures are those of `ExperimentGOT10k.report` in got10k 0.1.3, on the same files."""
    write_got10k(tmp_path)
    evaluate(tmp_path / "val", Published(tmp_path / "results/GOT-10k/t"), output=tmp_path / "out")
    scores = json.loads((tmp_path / "out/summary.json").read_text())["t"]
    assert [scores[key] for key in ("ao", "sr50", "sr75")] == pytest.approx([0.537354556, 0.616666667, 0.25])
    assert "SR 0.75" in (tmp_path / "out/report.html").read_text()


def test_shares_of_wrong_missed_and_absent_frames():
    here, there, none = [0, 0, 9, 9], [50, 0, 9, 9], [np.nan] * 4
    sequence = Sequence("a", "vot", np.array([here] * 4 + [none] * 4), unknown=np.arange(8) == 7)
    states = [State.STARTED, State.FOUND, State.FOUND, State.LOST, State.LOST, State.LOST] + [State.FOUND] * 2
    run = Trajectory(np.array([here, here] + [there] * 6, float), np.array(states), np.ones(8))
    frames = longterm.frames_of(sequence, [run])
    assert longterm.shares(frames) == pytest.approx({"wrong": 2 / 7, "missed": 1 / 4, "absent": 2 / 3})
    assert list(longterm.precision_recall([frames]).values()) == pytest.approx([0.5] * 3)
    assert list(longterm.precision_recall([frames, None]).values()) == pytest.approx([0.25] * 3)
