import json
import os
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

import cvcf
from cvcf.pipeline import Keyframe, track_video
from cvcf.video import read_frames
from tests import scenes
from tests.clips import BOXES, COUNT, assert_follows, box_text, scene, table, true_box, write_clip
from tests.servers import PASSWORD, camera

COMMAND = [sys.executable, "-m", "cvcf", "track"]


@pytest.mark.parametrize("tracker", ["fast", "kcf"])
def test_rows_go_to_stdout_and_the_summary_to_stderr(track, clip, tracker):
    status, rows, messages = track(clip, *BOXES, "--tracker", tracker)
    assert status == 0
    assert_follows(rows)
    assert rows.splitlines()[:2] == [
        "frame,target,x,y,w,h,found,score,time,angle,keyframe,name",
        "0,0,30.00,60.00,40.00,40.00,1,1.000,0.0000,0.0,1,object",
    ]
    assert messages.startswith(f"Tracked {COUNT} frames")


def test_a_folder_gives_rows_and_a_video_that_show_the_loss(track, tmp_path):
    for index, frame in enumerate([*scene(), np.zeros((240, 320, 3), np.uint8)]):
        cv2.imwrite(str(tmp_path / f"{index}.PNG"), frame)
    status, rows, messages = track(".", *BOXES, "--output", "é b.csv", "--render", "é b.mp4")
    assert (status, rows) == (0, "") and "times assume 30" in messages
    lines = (tmp_path / "é b.csv").read_text().splitlines()
    assert_follows("\n".join(lines[:-2]))
    assert [line.split(",")[6] for line in lines[-2:]] == ["0", "0"]
    *_, last_seen, black = read_frames(tmp_path / "é b.mp4")
    x, y, w, h = true_box(COUNT - 1, 0)
    bottom_edge = last_seen[y + h - 5 : y + h + 5, x + 5 : x + w - 5].mean(axis=1)
    assert (bottom_edge[:, 1] - bottom_edge[:, 2]).max() > 70
    assert black[60:].max() < 20


def test_a_thermal_stack_gives_the_apis_boxes_and_a_visible_video(track):
    frames = [frame[..., 1].astype(np.uint16) + 7800 for frame in scene(12)]
    cv2.imwritemulti("stack.tif", frames)
    rows = table(track("stack.tif", *BOXES[:2], "--render", "out.mp4")[1])
    expected = [box for _, _, box, _ in scenes.follow(cvcf.create(), frames, true_box(0))]
    np.testing.assert_allclose([row["box"] for row in rows[1:]], expected, atol=0.006)
    assert np.ptp(next(read_frames("out.mp4"))[140:]) > 150


@pytest.mark.parametrize(
    ("arguments", "frames"),
    [
        (f"--box {box_text(20)}@20", range(COUNT)),
        (f"--box {box_text(20)}@0.8s --direction forward", range(20, COUNT)),
        (f"--box {box_text(20)}@0:00.8 --direction backward", range(21)),
        (f"--box {box_text(18)} --start 18 --end 1s", range(18, 26)),
        (f"--box {box_text(0)}@0 --start 0.5s --end 999", range(13, COUNT)),
        (f"--box {box_text(28)}@28 --start 3 --end 9", range(3, 10)),
        (f"--box a={box_text(2)}@2 --box a={box_text(27)}@27 --start 10 --end 12", range(10, 13)),
    ],
)
def test_the_frames_that_were_asked_for(track, clip, arguments, frames):
    status, rows, _ = track(clip, *arguments.split())
    assert status == 0
    assert_follows(rows, frames, [0])
    assert [row["time"] for row in table(rows)] == pytest.approx([frame / 25 for frame in frames])


def test_a_target_is_gone_until_its_next_keyframe(clip):
    keyframes = [
        Keyframe(true_box(0), name="a"),
        Keyframe(None, 10, "a"),
        Keyframe(true_box(20), "0.8s", "a"),
    ]
    summary = track_video(clip, keyframes)
    assert [row.frame for row in summary.rows if row.found] == [*range(10), *range(20, COUNT)]
    assert [(row.frame, row.keyframe) for row in summary.rows if row.keyframe] == [(0, 1), (10, -1), (20, 1)]
    assert (summary.frames, summary.lost_rows, len(summary.rows)) == (COUNT, 0, 21)


def test_the_angle_runs_on_through_keyframes(tmp_path):
    box = (130, 90, 60, 60)
    path = write_clip(tmp_path / "a.mp4", [scenes.scene(box, degrees=index) for index in range(45)])
    rows = track_video(path, [Keyframe(box, 10, "wheel"), Keyframe(box, 30, "wheel")]).rows
    assert [row.angle for row in rows] == pytest.approx(range(-10, 35), abs=5)


def test_a_camera_is_tracked_until_it_stops(track, clip, monkeypatch):
    open_file = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: open_file(str({7: clip}[index])))
    monkeypatch.setattr("cvcf.video.sources.streams._STALE", 60)
    status, rows, messages = track("7", *BOXES)
    assert_follows(rows)
    assert (status, messages) == (1, "Error: camera 7 stopped sending frames\n")


def test_stdin_loses_no_frame_and_takes_later_boxes(tmp_path):
    video = write_clip(tmp_path / "a.ts", scene()).read_bytes()
    arguments = ["-", "--box", f"{box_text(5)}@0.2s", "--box", f"{box_text(9, 1)}@9", "--start", "9"]
    done = subprocess.run([*COMMAND, *arguments], input=video, capture_output=True, check=True)
    assert_follows(done.stdout.decode(), range(9, COUNT))


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_stalled_stream_keeps_its_rows_and_its_password(track, tmp_path, scheme):
    with camera(scheme, scene(60), stall=True) as url:
        status, _, messages = track(url, *BOXES, "--timeout", 1.5, "-o", "a.xml", "--render", "a.mp4")
    assert status == 1 and "sent no frame for 1.5 s" in messages
    assert '<box frame="55"' in (tmp_path / "a.xml").read_text()
    assert len(list(read_frames("a.mp4"))) > 5
    assert PASSWORD.encode() not in b"".join(
        [messages.encode(), *(p.read_bytes() for p in tmp_path.iterdir())]
    )


def test_a_stream_is_not_blurred_from_a_late_box_unasked(track, tmp_path):
    with camera("http", file=write_clip(tmp_path / "a.ts", scene())) as url:
        arguments = (url, "--box", f"{box_text(9)}@9", "--blur", "--render", "out.mp4")
        assert "would show before frame 9" in track(*arguments)[2] and not (tmp_path / "out.mp4").exists()
        assert_follows(track(*arguments, "--start", "0.4s")[1], range(10, COUNT), [0])


def test_a_truncated_video_keeps_what_was_tracked(track, tmp_path):
    clip = write_clip(tmp_path / "a.avi", scene(), codec="mjpeg", qmax="3")
    clip.write_bytes(clip.read_bytes().rsplit(b"\xff\xd8", 10)[0][:-8])
    status, _, messages = track(clip, *BOXES, "-o", "out.csv", "--render", "out.mp4")
    assert (status, messages) == (1, f"Error: {clip} is truncated: it breaks off after 20 frames\n")
    assert_follows((tmp_path / "out.csv").read_text(), range(20))
    assert len(list(read_frames(tmp_path / "out.mp4"))) == 20


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.mp4", "absent.mp4: No such file"),
        ("old.csv -o new.csv", "not a video"),
        ("gopher://127.0.0.1/", "only rtsp"),
        ("in.mp4 --box 900,900,5,5", "outside the 320x240 frame"),
        ("in.mp4 --box 900,900,5,5@20 --direction forward", "outside the 320x240 frame"),
        ("in.mp4 --box 1,2,3", "four numbers"),
        ("in.mp4 --box 1,2,3,4@30", "beyond the last frame of in.mp4, which is 29"),
        ("in.mp4 --box a=1,2,3,4 --box a=5,6,7,8", "a:1 and a:2"),
        ("in.mp4 --box =SUM(A1)=1,2,3,4", "starts with a letter or digit"),
        ("in.mp4 --box typo=gone@3", "has no box"),
        ("in.mp4 --start 1.5", "neither a frame"),
        ("in.mp4 --start 1:00", "beyond the last frame"),
        ("in.mp4 --start 9 --end 8", "no frame lies"),
        ("in.mp4 --tracker fsat", "fsat"),
        ("in.mp4 --set misspelt=1", "misspelt"),
        ("in.mp4 --fps 0", "--fps"),
        ("in.mp4 --follow 101x100", "even sides"),
        ("in.mp4 --format voc", "--format"),
        ("in.mp4 --format yolo", "it is a file"),
        ("in.mp4 --format yolo -o ..", "overwrite the input"),
        ("in.mp4 --plot a.txt", "must end in .png"),
        ("in.mp4 --boxes old.csv", "no header"),
        ("in.mp4 --boxes keys.csv -o keys.csv", "overwrite the input"),
        ("in.mp4 -o absent/out.csv", "no folder absent"),
        ("in.mp4 -o folder", "is a folder"),
        ("in.mp4 --render absent/out.mp4", "no folder absent"),
        ("in.mp4 --render out.xyz", "must end in .mp4"),
        ("in.mp4 --render ./in.mp4", "overwrite the input"),
        ("in.mp4 -o link.csv", "overwrite the input"),
        ("in.mp4 -o old.mp4", "both"),
        ("in.mp4 -o frame.jpg", "named like a video or an image"),
        ("- --direction both", "cannot be tracked backward"),
    ],
)
def test_a_failed_start_is_one_line_and_changes_no_file(track, clip, tmp_path, arguments, cause):
    os.link(clip.rename("in.mp4"), "link.csv")
    (tmp_path / "folder").mkdir()
    (tmp_path / "keys.csv").write_text("x,y,w,h\n1,2,3,4")
    for name in ("old.csv", "old.mp4"):
        (tmp_path / name).write_text("earlier work")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    status, rows, messages = track(*BOXES, "-o", "old.csv", "--render", "old.mp4", *arguments.split())
    assert (status, rows, messages.count("\n")) == (1, "", 1)
    assert cause in messages
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_frames_without_a_row_replace_no_video(track, clip, tmp_path):
    (tmp_path / "old.mp4").write_text("earlier work")
    arguments = f"--box {box_text(20)}@20 --direction forward --end 9 --render old.mp4"
    assert track(clip, *arguments.split()) == (1, "", "Error: no target is followed in these frames\n")
    assert (tmp_path / "old.mp4").read_text() == "earlier work"
    assert not list(tmp_path.glob("*partial*"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_run_finishes_every_output(tmp_path, name):
    stop = getattr(signal, name)
    video = write_clip(tmp_path / "a.ts", scene(60), beep=0)
    outputs = ["--render", tmp_path / "out.mp4", "--format", "jsonl"]
    with subprocess.Popen(
        [*COMMAND, "-", *BOXES[:2], *outputs, "--timeout", "60"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # Background jobs ignore some.
    ) as run:
        run.stdin.write(video.read_bytes())
        run.stdin.flush()
        rows = [run.stdout.readline() for _ in range(10)]
        run.send_signal(stop)
        rows += run.stdout.readlines()
    assert run.returncode == 128 + stop
    assert [json.loads(row)["frame"] for row in rows] == list(
        range(len(list(read_frames(tmp_path / "out.mp4"))))
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.ts", "out.mp4"]


def test_a_run_imports_only_what_it_needs(clip):
    code = (
        "import sys, cvcf.cli; assert not {'av', 'llvmlite'} & set(sys.modules); "
        "cvcf.cli.app(sys.argv[1:], standalone_mode=False); "
        "assert not {'cvcf.evaluation', 'rich.progress', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "track", clip, *BOXES, "--end", "1"], check=True)
