import os
import shutil
import subprocess
import sys
import threading

import av
import cv2
import numpy as np
import pytest

from cvcf.pipeline import Row, track_video
from cvcf.pipeline.rendering.blur import Blur
from cvcf.pipeline.rendering.follow import Follow
from cvcf.pipeline.rendering.overlay import Trails, draw_rows
from tests.clips import beep_of, frame_times, scene, true_box, write_clip
from tests.servers import camera


def row(box, target=0, found=True, score=1.0, spread=(1, 1), frame=0):
    return Row(frame, frame / 25, target, "a long name", 0, box, found, score, 0, spread)


@pytest.mark.parametrize(
    ("suffix", "codec", "slack"), [("mp4", "h264", 1e-4), ("mkv", "h264", 1e-3), ("webm", "vp8", 1e-3)]
)
def test_a_part_keeps_its_uneven_timing_and_its_sound_in_step(tmp_path, suffix, codec, slack):
    times = np.cumsum([0, *np.random.default_rng(0).integers(15, 110, 29)]) / 1000
    source = write_clip(tmp_path / "in.mp4", scene(), times, beep=1.2)
    track_video(source, [true_box(10)], start=10, end=25, render=(path := tmp_path / f"out.{suffix}"))
    written = np.array(frame_times(path))
    assert written - written[0] == pytest.approx(times[10:26] - times[10], abs=slack)
    begins, ends = beep_of(path)
    assert begins == pytest.approx(1.2 - times[10], abs=0.01)
    assert ends == pytest.approx(times[25] - times[10] + 0.08, abs=0.06)
    with av.open(str(path)) as file:
        assert file.streams.video[0].cctx.name == codec


def test_a_stream_keeps_its_sound_in_an_avi(tmp_path):
    source = write_clip(tmp_path / "in.mkv", scene(), beep=0.6)
    with camera("http", file=source) as url:
        track_video(url, [true_box(0)], render=tmp_path / "out.avi")
    assert beep_of(tmp_path / "out.avi")[0] == pytest.approx(beep_of(source)[0], abs=0.05)


def test_chromium_plays_the_video_with_its_colours_and_sound(tmp_path):
    browser = shutil.which("chromium") or pytest.skip("needs Chromium")
    frames = [cv2.rectangle(frame, (0, 200, 320, 40), (40, 180, 220), cv2.FILLED) for frame in scene()]
    track_video(write_clip(tmp_path / "in.mp4", frames, beep=0), [true_box(0)], render=tmp_path / "out.mp4")
    (tmp_path / "page.html").write_text(
        """<video id=v src=out.mp4 muted autoplay></video><script>
        v.onerror = () => { console.log("RESULT error END"); };
        v.onended = () => {
          const pen = new OffscreenCanvas(320, 240).getContext("2d");
          pen.drawImage(v, 0, 0);
          const colour = pen.getImageData(160, 220, 1, 1).data;
          console.log("RESULT", v.videoWidth, v.duration, v.webkitAudioDecodedByteCount, ...colour, "END");
        };</script>"""
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync "
    flags += "disable-component-update allow-file-access-from-files enable-logging=stderr no-proxy-server"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", (tmp_path / "page.html").as_uri()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        watchdog = threading.Timer(60, run.terminate)
        watchdog.start()
        line = next((line for line in run.stderr if "RESULT" in line), "RESULT nothing END")
        watchdog.cancel()
        run.terminate()
    width, seconds, sound, *colour = map(float, line.split("RESULT")[1].split("END")[0].split())
    assert (width, seconds) == pytest.approx((320, 1.2), abs=0.08) and sound > 0
    assert colour == pytest.approx([220, 180, 40, 255], abs=6)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_a_full_disk_leaves_the_old_video_and_no_partial_file(clip, tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "out.mp4").write_text("earlier work")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    track_video(clip, [true_box(0)], end=1)  # Any compiling is done before the limit.
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"cannot write .*out\.mp4"):
            track_video(clip, [true_box(0)], render=tmp_path / "out.mp4")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "out.mp4").read_text() == "earlier work" and len(list(tmp_path.iterdir())) == 2


def test_nothing_is_drawn_over_a_small_target():
    rng = np.random.default_rng(0)
    for x, y in [(0, 0), (314, 0), (0, 234), (314, 234), *rng.integers(0, (314, 234), (40, 2)).tolist()]:
        frame, trails = np.zeros((240, 320, 3), np.uint8), Trails()
        neighbour = row((x, y + 12 if y < 200 else y - 12, 6, 6), 1)
        rows = [row((x, y, 6, 6)), neighbour, row((0, 0, 1, 1), 2, found=False)]
        for step in ([row((160, 120, 6, 6))], rows):
            trails.extend(step)
        draw_rows(frame, rows, trails)
        assert frame[123, 163].any()
        assert not any(frame[y : y + h, x : x + w].any() for x, y, w, h in (rows[0].box, rows[1].box))


def test_the_blur_covers_a_turned_targets_corners_and_leaves_the_rest():
    noise = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
    frame, blur = noise.copy(), Blur(0.8)
    blur.apply(frame, [row((140, 100, 40, 40), spread=(1.8, 1.8))])
    assert frame[70:170, 110:210].std() < 10 and not blur.spans
    frame[50:190, 90:230] = noise[50:190, 90:230]
    assert (frame == noise).all()
    blur.apply(frame, [row((140, 100, 40, 40)), row((0, 0, 9, 9), 1, score=0.79, frame=0)])
    assert frame.std() < 10 and blur.spans == [(0, 0, 0, 0)]


def test_the_crop_smooths_jitter_without_lag_and_stays_in_the_frame():
    ramp = np.tile(np.arange(400, dtype=np.float32), (60, 1))  # A crop's pixels say where it lies.
    follow, path = Follow((40, 20)), 5.0 * np.arange(80) + 30
    rows = [row((x + (-1) ** n * 3 - 5, 25, 10, 10)) for n, x in enumerate(path)]
    crops = [crop for n, one in enumerate(rows) for crop in follow.add(ramp, n / 25, [one])]
    centres = [crop.mean() + 0.5 for crop, _ in [*crops, *follow.finish()]]
    assert centres == pytest.approx(path.clip(20, 380), abs=1.5)
    assert centres[10:60] == pytest.approx(path[10:60], abs=0.1)
