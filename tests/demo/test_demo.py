import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

import cvcf
from cvcf.cli import main
from cvcf.demo import artwork, scene
from cvcf.video import count_frames, read_frames


def table_of(printed):
    """{tracker: (AUC, frames lost, ms)}."""
    rows = map(str.split, printed.split("\n\n")[1].splitlines()[1:])
    return {label: tuple(map(float, figures)) for label, *figures in rows}


def run_demo(monkeypatch, capsys, video, *options):
    """The printed table, and stderr."""
    monkeypatch.setattr(sys, "argv", ["cvcf", "demo", "--render", str(video), *options])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0
    printed, messages = capsys.readouterr()
    return table_of(printed), messages


@pytest.mark.contrib
def test_the_demo_scores_three_trackers_and_shows_them_side_by_side(monkeypatch, capsys, tmp_path):
    table, _ = run_demo(monkeypatch, capsys, tmp_path / "demo.mp4")
    assert list(table) == ["fast", "fusion", "cv2.KCF"]
    assert min(table["fast"][0], table["fusion"][0]) > table["cv2.KCF"][0] > 0.3
    assert count_frames(tmp_path / "demo.mp4") == scene.FRAMES
    assert next(read_frames(tmp_path / "demo.mp4")).shape == (scene.HEIGHT, 3 * scene.WIDTH, 3)


def test_offline_fusion_is_left_out_with_advice(tmp_path):
    script = "from cvcf import cli; from cvcf.demo import scene; scene.FRAMES = 60; cli.main()"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "CVCF_MODELS": str(tmp_path)}
    command = [sys.executable, "-c", script, "demo", "--render", tmp_path / "demo.mp4"]
    run = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True, check=True)
    assert set(table_of(run.stdout)) - {"cv2.KCF"} == {"fast"}
    assert f"save it as {tmp_path / 'resnet18.safetensors'}" in run.stderr


def test_without_opencvs_kcf_a_named_tracker_runs_alone(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(scene, "FRAMES", 60)
    monkeypatch.delattr(cv2, "TrackerKCF_create", raising=False)
    table, messages = run_demo(monkeypatch, capsys, tmp_path / "demo.mp4", "--tracker", "dcf")
    assert list(table) == ["dcf"]
    assert "no KCF" in messages


def test_the_default_tracker_ends_on_the_balloon():
    tracker, frames, truth = cvcf.create(), scene.render_frames(), scene.true_boxes()
    tracker.init(next(frames), truth[0])
    *_, (found, box) = map(tracker.update, frames)
    assert found
    assert box == pytest.approx(truth[-1], abs=15)


def test_the_labels_fit_the_balloon_and_the_tree_hides_it(monkeypatch):
    monkeypatch.setattr(scene, "FRAMES", 15)
    frames = list(scene.render_frames())
    monkeypatch.setattr(artwork, "balloon", lambda w, h: np.zeros((h, w, 4), np.float32))
    masks = [cv2.absdiff(*pair).max(axis=2) > 8 for pair in zip(frames, scene.render_frames(), strict=True)]
    boxes = scene.true_boxes()
    for index in (0, 5, -1):
        assert cv2.boundingRect(masks[index].astype(np.uint8)) == pytest.approx(boxes[index], abs=2)
    filled = [mask.sum() / (w * h) for mask, (_, _, w, h) in zip(masks, boxes, strict=True)]
    assert min(filled) < 0.2 * filled[0]
