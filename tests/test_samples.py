import re
import runpy
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest

from cvcf.demo import scene
from cvcf.video import read_frames
from tests import clips
from tests.pipeline import conftest, test_window

SAMPLES = Path(__file__).parents[1] / "samples"
COUNT = 42
BALLOON = scene.true_boxes()[COUNT - 1]

clip, desktop = conftest.clip, test_window.desktop


@pytest.fixture(scope="module")
def opening():
    return list(islice(scene.render_frames(), COUNT))


@pytest.fixture
def sample(monkeypatch, capsys, tmp_path, opening):
    """Run a sample in this process, in `tmp_path`, with the generated scene cut short; gives stdout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(SAMPLES)
    monkeypatch.setattr(scene, "render_frames", lambda: iter(opening))

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(SAMPLES / f"{name}.py", run_name="__main__")
        return capsys.readouterr().out

    return run


def box_after(words, text):
    return [int(number) for number in re.search(rf"{words}:? \((.*?)\)", text)[1].split(",")]


def test_the_classic_loop_follows_the_balloon_through_the_whole_scene(tmp_path):
    text = subprocess.check_output([sys.executable, SAMPLES / "opencv_loop.py"], cwd=tmp_path, text=True)
    assert box_after("Last box", text) == pytest.approx(scene.true_boxes()[-1], abs=20)
    assert [path.name for path in tmp_path.iterdir()] == ["opencv_loop.mp4"]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("opencv_loop", "Last box"),
        ("several_targets", "target 0"),
        ("detect_and_track", "class 0"),
        ("beside_opencv", "cvcf KCF"),
        ("custom_feature", "Last box"),
    ],
)
def test_the_balloon_is_followed_and_drawn(sample, opening, script, words):
    x, y, w, _ = box = box_after(words, sample(script))
    assert box == pytest.approx(BALLOON, abs=7)
    frames = list(read_frames(Path(f"{script}.mp4")))
    assert len(frames) == COUNT - 1
    top_edge = cv2.absdiff(frames[-1], opening[-1])[y, x : x + w]
    assert top_edge.mean() > 30


def test_several_targets_in_a_video_of_ones_own(sample, clip):
    text = sample("several_targets", clip, *clips.BOXES)
    for target in (0, 1):
        expected = clips.true_box(clips.COUNT - 1, target)
        assert box_after(f"target {target}", text) == pytest.approx(expected, abs=4)


def test_the_detector_runs_on_every_twentieth_frame(sample):
    text = sample("detect_and_track")
    assert re.findall(r"Frame (\d+)", text) == ["20", "40"]
    assert box_after("detected", text) == pytest.approx(scene.true_boxes()[20], abs=5)


def test_the_picture_shows_a_central_peak_and_a_filter_confined_to_the_target(sample):
    sample("response_and_filter")
    _, response, filter_ = np.hsplit(cv2.imread("response_and_filter.png", cv2.IMREAD_GRAYSCALE)[30:-2], 3)
    assert cv2.minMaxLoc(response)[3] == pytest.approx((150, 150), abs=20)
    assert filter_[110:190, 110:190].mean() > 2 * filter_[5:60, 5:60].mean()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.mp4 --box 1,2,30,40", "cannot read a frame"),
        ("in.mp4", "needs --box"),
        ("in.mp4 --box 1,2,3", "invalid box"),
        ("in.mp4 --box 1,2,30,40 --box 5,6,30,40", "follows one"),
        ("in.mp4 --box 1,2,30,40 --output ./in.mp4", "would overwrite"),
        ("--output absent/out.mp4", "no folder absent"),
        ("--output out.xyz", "must end in .mp4"),
    ],
)
def test_bad_arguments_name_the_cause(sample, clip, capsys, arguments, cause):
    clip.rename("in.mp4")
    with pytest.raises(SystemExit):
        sample("opencv_loop", *arguments.split())
    assert cause in capsys.readouterr().err


def test_no_camera_is_a_clear_error(sample, monkeypatch):
    unopened = cv2.VideoCapture()
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: {0: unopened}[index])
    with pytest.raises(SystemExit, match="Cannot read from camera 0"):
        sample("webcam")


def test_a_box_dragged_in_the_webcam_window_is_tracked(clip, desktop):
    with subprocess.Popen([sys.executable, SAMPLES / "webcam.py", clip], stdout=subprocess.PIPE) as run:
        try:
            window = desktop("search --sync --onlyvisible --name ^webcam$").split()[0]
            time.sleep(0.5)
            move = f"mousemove --window {window}"
            x, y, w, h = clips.true_box(0, 0)
            desktop(f"{move} {x} {y} sleep 0.2 key s sleep 0.5")
            desktop(f"mousedown 1 {move} {x + w} {y + h} sleep 0.2 mouseup 1 sleep 0.2 key Return")
            text = run.communicate(timeout=30)[0].decode()
        finally:
            run.kill()
    assert run.returncode == 0
    assert box_after("Last box", text) == pytest.approx(clips.true_box(clips.COUNT - 1, 0), abs=5)
