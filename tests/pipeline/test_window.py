import shutil
import subprocess
import sys
import time
from functools import partial

import cv2
import pytest

from cvcf.pipeline import Keyframe, track_video
from cvcf.pipeline.editor import controls
from cvcf.video.window import Gesture
from tests.clips import BOXES, COUNT, assert_follows, scene, table, true_box, write_clip
from tests.servers import camera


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


def test_a_real_window_seeks_and_takes_dragged_boxes(clip, desktop):
    command = [sys.executable, "-m", "cvcf", "track", clip, "--show"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        try:
            window = desktop("search --sync --onlyvisible --name ^cvcf$").split()[0]
            move = f"mousemove --window {window}"
            time.sleep(0.5)
            desktop(f"{move} 242 250 click 1 sleep 0.3 key Left sleep 0.3")  # Frame 11 on the bar, then 10.
            for (x, y, w, h), key in [
                ((150, 100, 20, 20), "BackSpace"),
                (true_box(10, 0), "t"),
                ((260, 190, -40, -40), "Return"),
            ]:
                desktop(f"{move} {x} {y} mousedown 1 {move} {x + w} {y + h} mouseup 1 sleep 0.2")
                desktop(f"key {key} sleep 0.2")
            rows = run.communicate(timeout=60)[0]
        finally:
            run.kill()
    assert run.returncode == 0
    assert_follows(rows, tolerance=5)
    assert [row["frame"] for row in table(rows) if row["keyframe"]] == [10, 10]


class Script:
    """Stands in for the window. A number in the script waits for that frame to be shown."""

    held = None

    def __init__(self, events):
        self.events, self.frame = events, None

    def show(self, picture):
        pass

    def wait(self, seconds):
        while self.events and self.events[0] == self.frame:
            self.events.pop(0)
        if self.events and self.events[0] is KeyboardInterrupt:
            raise KeyboardInterrupt
        return [self.events.pop(0)] if self.events and not isinstance(self.events[0], int) else []

    def close(self):
        pass


@pytest.fixture
def user(monkeypatch):
    """Gives a function that runs `track_video` while a user does the given things."""
    monkeypatch.setattr(controls, "missing_display", lambda: None)
    show = controls.Controls.show

    def watched(self, picture, *others, **keywords):
        self.window.frame = picture.index
        show(self, picture, *others, **keywords)

    def run(events, *arguments, **options):
        monkeypatch.setattr(controls, "Window", partial(Script, events))
        return track_video(*arguments, **options).rows

    monkeypatch.setattr(controls.Controls, "show", watched)
    return run


def drag(frame, target=0):
    x, y, w, h = true_box(frame, target)
    return Gesture((x, y), (x + w, y + h))


def keyframes(rows):
    return [(row.frame, row.target, row.keyframe) for row in rows if row.keyframe]


def test_redraw_add_and_drop_give_the_rows_of_those_keyframes(user, clip):
    click = Gesture((90, 90), (90, 90))
    events = [12, " ", "left", "left", click, drag(10), drag(10, 1), "up", 29, "left", "1", "x", "enter"]
    rows = user(events, clip, [true_box(0)], show=True)
    given = [(true_box(0), 0, 0), (true_box(10), 10, 0), (true_box(10, 1), 10, 1), (None, 28, 1)]
    assert keyframes(rows) == [(0, 0, 1), (10, 0, 1), (10, 1, 1), (28, 1, -1)]
    assert rows == track_video(clip, [Keyframe(box, at, target=target) for box, at, target in given]).rows


def test_the_range_is_picked_in_the_window(user, clip):
    rows = user(["up", "o", "home", "right", "right", "i", drag(2), "enter"], clip)
    assert [row.frame for row in rows] == list(range(2, 26))
    assert rows[-1].box == pytest.approx(true_box(25), abs=4)


def test_stopping_keeps_what_was_watched(user, clip, tmp_path):
    assert [row.frame for row in user([7, "escape"], clip, [true_box(0)], show=True)] == list(range(8))
    with pytest.raises(KeyboardInterrupt):
        user([7, KeyboardInterrupt], clip, [true_box(0)], show=True, output=tmp_path / "a.csv")
    assert_follows((tmp_path / "a.csv").read_text(), range(8), [0])
    with pytest.raises(ValueError, match="before anything was tracked"):
        user([drag(0), "escape"], clip, output=tmp_path / "a.csv")


def test_detected_targets_are_dropped_in_the_window(user, clip, tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,31,61,40,40,1\n1,-1,241,151,40,40,1\n")
    events = ["1", "x", " ", 9, "0", "x", "enter"]
    rows = user(events, clip, detections=tmp_path / "det.txt", show=True)
    assert [(row.frame, row.target) for row in rows] == [(frame, 0) for frame in range(10)]
    assert keyframes(rows) == [(0, 0, 1), (9, 0, -1)]


def test_a_stream_is_edited_as_it_plays(user, tmp_path):
    events = ["right", "right", drag(2), " ", 9, " ", drag(9, 1), " ", 20, "0", "x", "enter"]
    with camera("http", file=write_clip(tmp_path / "a.ts", scene())) as url:
        rows = user(events, url, show=True)
    assert keyframes(rows) == [(2, 0, 1), (9, 1, 1), (20, 0, -1)]
    assert [row.frame for row in rows if row.target == 1] == list(range(9, COUNT))
    assert all(row.box == pytest.approx(true_box(row.frame, row.target), abs=4) for row in rows if row.found)
