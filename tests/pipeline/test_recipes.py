"""The commands and the program of docs/recipes.md, as they stand."""

import json
import re
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest

from cvcf.video import read_frames
from tests.clips import COUNT, beep_of, scene, table, true_box, write_clip
from tests.servers import camera

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
HIDDEN = range(20, 26)


def commands(title):
    section = PAGE.split(f"## {title}")[1].split("\n## ")[0]
    return [shlex.split(line)[2:] for line in section.splitlines() if line.startswith("cvcf track")]


def detail(frame, box):
    """How much fine structure a box holds."""
    x, y, w, h = box
    patch = frame[y : y + h, x : x + w].astype(np.float32)
    return np.abs(patch - cv2.blur(patch, (9, 9))).mean()


def test_label_a_clip(track, tmp_path):
    write_clip(tmp_path / "clip.mp4", scene())
    first, second = commands("Label a clip")
    assert track(*first)[0] == 0
    edited = re.sub(r"(?m)^12,1,.*", "12,1,215,149,42,42,0,0,0,0,1,bike", Path("labels.csv").read_text())
    Path("labels.csv").write_text(edited)
    assert track(*second)[0] == 0
    labels = np.array([np.loadtxt(file) for file in sorted(Path("dataset/labels").iterdir())])
    truth = np.array([[true_box(frame, target) for target in (0, 1)] for frame in range(COUNT)])
    assert (labels[..., 0] == (0, 1)).all()
    np.testing.assert_allclose(labels[..., 1:3] * (320, 240), truth[..., :2] + 20, atol=3)
    np.testing.assert_allclose(labels[12, 1, 1:] * (320, 240, 320, 240), (236, 170, 42, 42), atol=0.01)


def test_blur_a_face(track, tmp_path):
    sharp = list(read_frames(write_clip(tmp_path / "interview.mp4", scene(hidden=HIDDEN), beep=0.5)))

    def hidden(target):
        pairs = enumerate(zip(read_frames("blurred.mp4"), sharp, strict=True))
        return [
            n for n, (a, b) in pairs if detail(a, true_box(n, target)) < 0.25 * detail(b, true_box(n, target))
        ]

    first, second = commands("Blur a face")
    status, _, messages = track(*first)
    unsure = [row["frame"] for row in table(Path("face.csv").read_text()) if row["score"] < 0.8]
    listed = [n for a, b in re.findall(r"frames (\d+) to (\d+)", messages) for n in range(int(a), int(b) + 1)]
    assert status == 0 and hidden(1) == listed == unsure and set(HIDDEN) <= set(listed)
    assert set(hidden(0)) >= set(range(COUNT)) - set(HIDDEN)

    assert "whole frame" not in track(*second)[2]
    assert (hidden(0), hidden(1)) == ([n for n in range(COUNT) if n not in HIDDEN], [])
    assert beep_of("blurred.mp4")[0] == pytest.approx(0.5, abs=0.01)


def test_keep_a_skater_centred(track, tmp_path):
    write_clip(tmp_path / "skate.mp4", scene())
    assert track(*commands("Keep a skater")[0])[0] == 0
    look, crops = next(scene())[60:100, 30:70], list(read_frames("portrait.mp4"))
    assert np.shape(crops) == (COUNT, 160, 90, 3)
    for crop in crops:
        _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(crop, look, cv2.TM_CCOEFF_NORMED))
        assert corner == pytest.approx((25, 60), abs=2) and likeness > 0.8


def test_measure_a_barbells_path(track, tmp_path):
    write_clip(tmp_path / "lift.mp4", scene())
    assert track(*commands("Measure a barbell")[0])[0] == 0
    rows = table(Path("path.csv").read_text())
    times, centres = [row["time"] for row in rows], [row["x"] + row["w"] / 2 for row in rows]
    assert (times[0], times[-1]) == (0.4, 1)
    assert np.polyfit(times, centres, 1)[0] == pytest.approx(3 * 25, rel=0.03)
    assert cv2.imread("path.png").std() > 10


def test_follow_something_on_a_network_camera(track, monkeypatch):
    monkeypatch.setattr("cvcf.video.sources.streams._STALE", 60)  # However busy the machine is.
    monkeypatch.setattr("cvcf.video.sources.streams._QUEUED_LIVE_FRAMES", 60)
    with camera("rtsp", scene(60)) as url:
        assert track(url, *commands("Follow something")[0][1:])[0] == 0
    rows = [json.loads(line) for line in Path("van.jsonl").read_text().splitlines()]
    assert [(row["frame"], row["time"]) for row in rows] == [(frame, frame / 25) for frame in range(51)]
    assert (rows[-1]["x"], rows[-1]["y"]) == pytest.approx(true_box(50)[:2], abs=4)
    assert len(list(read_frames("van.mp4"))) == 51


def test_from_python(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    video = write_clip(tmp_path / "clip.mp4", scene())
    for name in ("skate.mp4", "lift.mp4"):
        Path(name).write_bytes(video.read_bytes())
    write_clip(tmp_path / "interview.mp4", scene(hidden=HIDDEN))
    exec(PAGE.split("```python")[1].split("```")[0], {})
    printed = capsys.readouterr().out
    assert printed.startswith("wholly blurred: 20 ") and printed.count("True") == 16
    assert len(json.loads(Path("labels.json").read_text())["annotations"]) == COUNT
    assert next(read_frames("portrait.mp4")).shape == (160, 90, 3)
