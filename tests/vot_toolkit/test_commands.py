"""The toolkit's stock commands, judged by the files they write."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

pytest.importorskip("vot")

import cvcf
from cvcf.evaluation import TrackerSpec, load_dataset
from cvcf.evaluation.running.protocols import with_restarts
from cvcf.evaluation.scoring import vot as own_scores
from tests.evaluation import scenes
from tests.evaluation.scenes import shows_its_labels, square_boxes, write_images, write_rows
from tests.vot_toolkit.toolkit import analysis, rows, vot
from vot_integration.redetection import displaced
from vot_integration.workspace import write_workspace

STILL = """
import time, trax
server = trax.Server([trax.Region.RECTANGLE], [trax.Image.PATH])
while (request := server.wait()).type != "quit":
    if request.objects:
        x, y, w, h = request.objects[0][0].bounds()
    time.sleep(0.15)
    x += 1
    server.status([(trax.Rectangle.create(x, y, w, h), {})])
"""
TELLING = """
import pathlib, cvcf, cvcf.models
def create():
    pathlib.Path(__file__).with_suffix(".txt").write_text(str(cvcf.models.models_folder()))
    return cvcf.create()
"""


def direct(sequence, frames, name="fast"):
    """Boxes and scores after the first of `frames`."""
    images = list(sequence.frames())
    tracker = cvcf.create(name)
    tracker.init(images[frames[0]], sequence.boxes[frames[0]])
    steps = [(tracker.update(images[i]), tracker.box, tracker.getTrackingScore()) for i in frames[1:]]
    return np.array([box for _, box, _ in steps]), np.array([score for *_, score in steps])


def test_vot2015_runs_from_workspace_to_archive(bag, tmp_path):
    workspace = tmp_path / "my workspace"
    command = ["vot", "workspace", bag, workspace, "--stack", "vot2015", "--tracker", "cv2.KCF"]
    subprocess.run([sys.executable, "-m", "cvcf", *command], check=True)
    vot(workspace, "evaluate", "--workspace", str(workspace), "cvcf_fast", "cv2_KCF")
    [sequence] = load_dataset(bag)

    folder = workspace / "results/cvcf_fast/baseline/bag"
    runs = sorted(folder.glob("*.txt"))
    assert len(runs) == 3  # The toolkit stops repeating after three identical runs.
    served = rows(runs[2])
    assert served[[0, 8, 9, 12, 13], 0].tolist() == [1, 2, 0, 0, 1]
    confidence = (folder / "bag_003_confidence.value").read_text().split("\n")
    for start, stop in ((0, 8), (13, 24)):
        boxes, scores = direct(sequence, range(start, stop))
        assert served[start + 1 : stop] == pytest.approx(boxes, abs=1e-3)
        assert list(map(float, confidence[start + 1 : stop])) == pytest.approx(scores, abs=1e-5)

    baseline = with_restarts(TrackerSpec("cv2.KCF").create, sequence)
    tracked = baseline.states > 2
    served = rows(workspace / "results/cv2_KCF/baseline/bag/bag_003.txt")
    assert served[tracked] == pytest.approx(baseline.boxes[tracked], abs=1e-3)

    run = own_scores.supervised(sequence, [with_restarts(cvcf.create, sequence)])
    scores = [own[:2] for own in analysis(workspace)["baseline"][0]]
    assert pytest.approx([run.accuracy, 1], abs=0.03) in scores

    vot(workspace, "report", "--name", "paper")
    assert "cvcf_fast" in (workspace / "reports/paper/report.html").read_text()
    vot(workspace, "pack", "cvcf_fast")
    [archive] = workspace.glob("cvcf_fast_*.zip")
    assert zipfile.ZipFile(archive).read("baseline/bag/bag_001.txt") == runs[0].read_bytes()


def test_multistart_realtime_and_unsupervised_experiments(bag, tmp_path):
    workspace = tmp_path / "workspace"
    (bag / "sequence").write_text("fps=1\nchannels.color=%08d.jpg\n")  # No frame is ever late.
    [sequence] = load_dataset(bag)
    write_workspace([sequence], workspace, stack="vot2020")
    vot(workspace, "evaluate", "cvcf_fast")
    forward, backward = direct(sequence, range(24))[0], direct(sequence, range(23, -1, -1))[0]
    expected = {"unsupervised/bag/bag_001.txt": forward}
    for experiment in ("baseline", "realtime"):
        expected[f"{experiment}/bag/bag_00000000.txt"] = forward
        expected[f"{experiment}/bag/bag_00000023.txt"] = backward
    for name, boxes in expected.items():
        served = rows(workspace / "results/cvcf_fast" / name)
        assert served == pytest.approx(np.vstack([[1] * 4, boxes]), abs=1e-3)
    scores = analysis(workspace)
    assert 0.1 < scores["baseline"][2][0][0] == scores["realtime"][2][0][0] < 1


def test_realtime_drops_the_frames_of_someone_elses_slow_tracker(bag, tmp_path):
    workspace = tmp_path / "workspace"
    write_workspace(load_dataset(bag), workspace, stack="realtime")
    (workspace / "still.py").write_text(STILL)
    with (workspace / "trackers.ini").open("a") as registry:
        registry.write(f"[still]\nprotocol = traxpython\ncommand = still\npaths = {workspace}\n")
    vot(workspace, "evaluate", "still")
    served = rows(workspace / "results/still/baseline/bag/bag_001.txt")
    assert served[[0, 8, 13], 0].tolist() == [1, 2, 1]
    assert np.diff(served[14:19, 0]).round().tolist() == [1, 1, 0, 0]  # Three late replies are forgiven.


def test_several_objects_one_of_which_comes_late(bag, tmp_path):
    workspace = tmp_path / "workspace"
    [sequence] = load_dataset(bag)
    write_workspace([sequence], workspace, stack="vots2023")
    folder = workspace / "sequences/bag"
    labels = (folder / "groundtruth.txt").read_text().split()
    (folder / "groundtruth.txt").rename(folder / "groundtruth_early.txt")
    (folder / "groundtruth_late.txt").write_text("\n".join(["0"] * 12 + labels[12:]))
    vot(workspace, "evaluate", "cvcf_fast")
    for name, start in (("early", 0), ("late", 12)):
        served = rows(workspace / f"results/cvcf_fast/baseline/bag/bag_{name}_001.txt")
        assert served[start + 1 :] == pytest.approx(direct(sequence, range(start, 24))[0], abs=1e-3)


@pytest.fixture
def vanishing(tmp_path):
    """A square that is gone from the last 6 of 12 frames."""
    write_images(tmp_path / "square/color", 12)
    for file in sorted((tmp_path / "square/color").iterdir())[6:]:
        cv2.imwrite(str(file), np.zeros((64, 96, 3), np.uint8))
    write_rows(tmp_path / "square/groundtruth.txt", [*square_boxes(6), *[[np.nan] * 4] * 6])
    return load_dataset(tmp_path / "square")


def test_vots_credits_the_users_tracker_for_an_absence(vanishing, tmp_path, monkeypatch):
    workspace = tmp_path / "workspace"
    shutil.copy(scenes.__file__, tmp_path / "mine.py")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    spec = TrackerSpec("mine.Spotter", label="mine")
    write_workspace(vanishing, workspace, stack="vots2024/votstval", trackers=[spec])
    vot(workspace, "evaluate", "mine")
    assert rows(workspace / "results/mine/baseline/square/square_001.txt")[6:].tolist() == [[0] * 4] * 6
    assert analysis(workspace)["baseline"][0][0][0] == pytest.approx(11 / 12)  # The start scores 0.


def test_a_long_term_stack_gets_boxes_and_runs_its_redetection(vanishing, tmp_path):
    workspace = tmp_path / "workspace"
    write_workspace(vanishing, workspace, stack="vot2019/longterm", trackers=[TrackerSpec("cv2.KCF")])
    vot(workspace, "evaluate", "cv2_KCF")
    assert (rows(workspace / "results/cv2_KCF/longterm/square/square_001.txt")[6:, 2:] == 20).all()
    assert len(rows(workspace / "results/cv2_KCF/redetection/square/square_001.txt")) == 200
    original = pytest.importorskip("vot.dataset").load_sequence(str(workspace / "sequences/square"))
    [made] = displaced(SimpleNamespace(scaling=3, initialization=1, length=2), original)
    [moved] = load_dataset(Path(made.frame(0).filename()).parents[1])
    assert moved.boxes.tolist() == [[10, 20, 20, 20], [248, 152, 20, 20]]
    assert shows_its_labels(moved)


def test_a_relative_folder_of_models_reaches_the_tracker(bag, tmp_path, monkeypatch):
    (tmp_path / "telling.py").write_text(TELLING)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(TrackerSpec, "create", lambda spec: None)
    workspace, spec = tmp_path / "workspace", TrackerSpec("telling.create", label="telling")
    write_workspace(load_dataset(bag), workspace, stack="unsupervised", trackers=[spec])
    vot(workspace, "evaluate", "telling", CVCF_MODELS="models")
    assert (tmp_path / "telling.txt").read_text() == str(workspace / "models")


def test_vot_test(bag, tmp_path):
    write_workspace(load_dataset(bag), tmp_path / "workspace")
    output = vot(tmp_path / "workspace", "test", "cvcf_fast", "--sequence", "sequences/bag")
    assert output.count("@@TRAX:state") == 24
    assert "Test concluded" in output


@pytest.mark.parametrize(("release", "active"), [("0.9.0", True), ("0.7.4", False), ("0.9.1", False)])
def test_the_plugin_touches_only_faulty_releases(release, active):
    code = (
        f"import sys, vot; vot.__version__ = {release!r}; import vot_integration.plugin; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert ("vot_integration.repairs" in modules) == active
