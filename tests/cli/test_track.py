import csv
import os
import shutil
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from cvcf.cli import main
from cvcf.video import read_frames
from cvcf.video.writing import VideoWriter

COUNT = 30
BOXES = ["--box", "30,60,40,40", "--box", "240,150,40,40"]
COMMAND = [sys.executable, "-m", "cvcf", "track"]


def true_box(frame, target):
    return (240 - 2 * frame, 150, 40, 40) if target else (30 + 3 * frame, 60 + frame, 40, 40)


def scene():
    rng = np.random.default_rng(1)
    ground = cv2.resize(rng.integers(80, 140, (24, 32, 3), np.uint8), (320, 240))
    looks = [cv2.resize(rng.integers(0, 256, (6, 6, 3), np.uint8), (40, 40)) for _ in range(2)]
    for index in range(COUNT):
        frame = ground.copy()
        for target, look in enumerate(looks):
            x, y, w, h = true_box(index, target)
            frame[y : y + h, x : x + w] = look
        yield frame


@pytest.fixture
def clip(tmp_path):
    path = tmp_path / "mon vidéo 映像.avi"
    with VideoWriter(path, 25) as writer:
        writer.open(next(scene()))
        for frame in scene():
            writer.write(frame)
    return path


@pytest.fixture
def track(monkeypatch, capfd, tmp_path):
    """Run `cvcf track` in this process, in `tmp_path`; gives the status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cvcf", "track", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    yield run
    signal.signal(signal.SIGTERM, handler)


def assert_follows(text, frames=COUNT, tolerance=4):
    header, *rows = csv.reader(text.splitlines())
    assert header == ["frame", "target", "x", "y", "w", "h", "found", "score"]
    assert [(int(row[0]), int(row[1])) for row in rows] == [(f, t) for f in range(frames) for t in (0, 1)]
    for frame, target, *box, found, score in np.array(rows, float):
        assert box == pytest.approx(true_box(frame, target), abs=tolerance)
        assert found == 1
        assert 0 < score <= 1


@pytest.mark.parametrize("tracker", ["fast", "kcf"])
def test_rows_go_to_stdout_and_the_summary_to_stderr(track, clip, tracker):
    status, rows, messages = track(clip, *BOXES, "--tracker", tracker)
    assert status == 0
    assert_follows(rows)
    assert messages.startswith(f"Tracked {COUNT} frames")


def test_a_folder_gives_rows_and_a_video_that_show_the_loss(track, tmp_path):
    for index, frame in enumerate([*scene(), np.zeros((240, 320, 3), np.uint8)]):
        cv2.imwrite(str(tmp_path / f"{index}.PNG"), frame)
    assert track(".", *BOXES, "--output", "é b.csv", "--render", "é b.mp4")[:2] == (0, "")
    lines = (tmp_path / "é b.csv").read_text().splitlines()
    assert_follows("\n".join(lines[:-2]))
    assert [line.split(",")[6] for line in lines[-2:]] == ["0", "0"]
    *_, last_seen, black = read_frames(tmp_path / "é b.mp4")
    x, y, w, h = true_box(COUNT - 1, 0)
    bottom_edge = last_seen[y + h - 5 : y + h + 5, x + 5 : x + w - 5].mean(axis=1)
    assert (bottom_edge[:, 1] - bottom_edge[:, 2]).max() > 70
    assert black[60:].max() < 20


def test_a_camera_is_tracked_until_it_stops(track, clip, monkeypatch):
    open_file = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: open_file(str({7: clip}[index])))
    status, rows, messages = track("7", *BOXES)
    assert_follows(rows)
    assert (status, messages) == (1, "Error: camera 7 stopped sending frames\n")


def test_a_truncated_video_keeps_what_was_tracked(track, clip, tmp_path):
    clip.write_bytes(clip.read_bytes().rsplit(b"\xff\xd8", 10)[0][:-8])
    status, _, messages = track(clip, *BOXES, "-o", "out.csv", "--render", "out.mp4")
    assert (status, messages) == (1, f"Error: {clip} is truncated: it breaks off after 20 frames\n")
    assert_follows((tmp_path / "out.csv").read_text(), frames=20)
    assert len(list(read_frames(tmp_path / "out.mp4"))) == 20


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.mp4", "absent.mp4: No such file"),
        ("old.csv -o new.csv", "not a video"),
        ("in.avi --box 900,900,5,5", "outside the 320x240 frame"),
        ("in.avi --box 1,2,3", "four numbers"),
        ("in.avi --tracker fsat", "fsat"),
        ("in.avi --set misspelt=1", "misspelt"),
        ("in.avi --fps 0", "--fps"),
        ("in.avi -o absent/out.csv", "no folder absent"),
        ("in.avi -o .", "is a folder"),
        ("in.avi --render absent/out.mp4", "no folder absent"),
        ("in.avi --render out.xyz", "must end in .mp4"),
        ("in.avi --render ./in.avi", "overwrite the input"),
        ("in.avi -o link.csv", "overwrite the input"),
        ("in.avi -o old.mp4", "both"),
        ("in.avi -o frame.jpg", "named like a video or an image"),
    ],
)
def test_a_failed_start_is_one_line_and_changes_no_file(track, clip, tmp_path, arguments, cause):
    os.link(clip.rename("in.avi"), "link.csv")
    for name in ("old.csv", "old.mp4"):
        (tmp_path / name).write_text("earlier work")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, rows, messages = track(*BOXES, "-o", "old.csv", "--render", "old.mp4", *arguments.split())
    assert (status, rows, messages.count("\n")) == (1, "", 1)
    assert cause in messages
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_its_rows_and_a_playable_video(tmp_path, stop):
    cv2.imwrite(str(tmp_path / "0.jpg"), next(scene()))
    for index in range(1, 5000):
        os.link(tmp_path / "0.jpg", tmp_path / f"{index}.jpg")
    with subprocess.Popen(
        [*COMMAND, tmp_path, *BOXES[:2], "--render", tmp_path / "out.mp4"],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as run:
        lines = [run.stdout.readline() for _ in range(10)]
        run.send_signal(stop)
        _, *rows = lines + run.stdout.readlines()
    assert run.returncode == 128 + stop
    assert all(row.count(",") == 7 and row.endswith("\n") for row in rows)
    assert len(rows) - len(list(read_frames(tmp_path / "out.mp4"))) in (0, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("arguments", [[], [*BOXES, "--show"]])
def test_no_display_is_a_clear_error(track, clip, monkeypatch, arguments):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    status, rows, messages = track(clip, *arguments)
    assert (status, rows, messages.count("\n")) == (1, "", 1)
    assert "cannot open a window" in messages


@pytest.fixture
def desktop(monkeypatch):
    """A virtual display; gives a function that runs xdotool on it."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool") and cv2.currentUIFramework()):
        pytest.skip("needs Xvfb, xdotool and an OpenCV with windows")
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield lambda words: subprocess.check_output(["xdotool", *words.split()], text=True, timeout=30)
        server.terminate()


def test_dragged_boxes_are_tracked_and_shown(clip, desktop):
    with subprocess.Popen([*COMMAND, clip, "--show"], stdout=subprocess.PIPE, text=True) as run:
        try:
            window = desktop("search --sync --onlyvisible --name ^cvcf$").split()[0]
            time.sleep(0.5)
            for (x, y, w, h), key in [
                ((150, 100, 20, 20), "BackSpace"),
                (true_box(0, 0), "x"),
                ((280, 190, -40, -40), "Return"),
            ]:
                move = f"mousemove --window {window}"
                desktop(f"{move} {x} {y} mousedown 1 {move} {x + w} {y + h} mouseup 1 sleep 0.2")
                desktop(f"key {key} sleep 0.2")
            rows = run.communicate(timeout=60)[0]
        finally:
            run.kill()
    assert run.returncode == 0
    assert_follows(rows, tolerance=5)
