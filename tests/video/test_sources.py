import platform
import time
import traceback
import tracemalloc

import av
import cv2
import numpy as np
import pytest

from cvcf.boxes import Pose
from cvcf.patches import Frame, Planes
from cvcf.video import open_source, read_frames
from cvcf.video.sources import base
from tests.clips import number_of, numbered, scene, write_clip
from tests.scenes import texture
from tests.servers import PASSWORD, camera


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"g": "30", "bf": "3"}),
        ("a.mp4", "libx264", {"g": "20", "x264-params": "open-gop=1:scenecut=0:b-adapt=0"}),
        ("a.mkv", "libx264", {"g": "30"}),
        ("a.ts", "libx264", {"g": "30"}),
        ("a.avi", "libx264", {"g": "30"}),
        ("a.h264", "libx264", {"g": "30"}),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
        ("a.avi", "mjpeg", {}),
        ("a.webm", "libvpx", {"g": "30"}),
    ],
)
def test_a_video_is_entered_at_the_very_frame_and_read_backward(tmp_path, monkeypatch, name, codec, options):
    monkeypatch.setattr(base, "_BACKWARD_BYTES", 150_000)
    source = open_source(write_clip(tmp_path / name, numbered(100), codec=codec, **options))
    assert source.length() == 100
    for start in (0, 5, 19, 29, 30, 31, 58, 99):
        picture = source.picture(start)
        assert (picture.index, number_of(picture.image)) == (start, start)
        assert (picture.time, source.index_at(start / 25)) == (pytest.approx(start / 25), start)
    assert [(p.index, number_of(p.image)) for p in source.between(97, 2)] == [
        (n, n) for n in range(97, 1, -1)
    ]


def test_going_backward_holds_only_a_stretch(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "_BACKWARD_BYTES", 1 << 20)
    for index, frame in enumerate(scene(60)):
        cv2.imwrite(str(tmp_path / f"{index}.bmp"), frame)
    tracemalloc.start()
    count = sum(1 for _ in open_source(tmp_path).between(59, 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 60 and peak < 3 << 20  # All of them take 14 MB.


def test_a_kept_part_of_a_frame_is_never_written_over(tmp_path):
    parts = [frame[1:][::1] for frame in read_frames(write_clip(tmp_path / "a.mp4", numbered(40)))]
    assert [number_of(part) for part in parts] == list(range(40))


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_recording_cut_from_a_stream_begins_at_its_first_whole_picture(tmp_path, codec):
    options = {"g": "20", "bf": "0", "sc_threshold": "0" if codec == "libx264" else "1000000000"}
    path = write_clip(tmp_path / "a.ts", numbered(60), codec=codec, **options)
    path.write_bytes(path.read_bytes()[path.stat().st_size // 188 // 6 * 188 :])
    assert [number_of(frame) for frame in read_frames(path)] == list(range(20, 60))
    assert number_of(open_source(path).picture(30).image) == 50


def test_uneven_timestamps_are_kept(tmp_path):
    times = np.cumsum(np.random.default_rng(0).integers(10, 120, 40)) / 1000
    source = open_source(write_clip(tmp_path / "a.mp4", numbered(40), times))
    assert [picture.time for picture in source.pictures()] == pytest.approx(times - times[0])
    assert source.index_at(times[30] - times[0] - 0.005) == 30
    assert open_source(tmp_path / "a.mp4", fps=240).picture(24).time == pytest.approx(0.1)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_phone_video_is_upright(tmp_path, turns, mirrored):
    frame = next(scene())
    path = write_clip(tmp_path / "a.mp4", [frame] * 2, rotation=(90 * turns, mirrored))
    upright = np.rot90(frame, turns)[:, :: -1 if mirrored else 1]
    assert cv2.absdiff(next(read_frames(path)), upright).mean() < 4
    if not mirrored:
        np.testing.assert_array_equal(next(read_frames(path)), cv2.VideoCapture(str(path)).read()[1])


def test_sixteen_bit_video_keeps_its_values(tmp_path):
    frames = np.random.default_rng(0).integers(7800, 8000, (3, 24, 32), np.uint16)
    np.testing.assert_array_equal(
        list(read_frames(write_clip(tmp_path / "a.mkv", frames, codec="ffv1"))), frames
    )


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_sound_that_outlasts_the_pictures_is_no_truncation(tmp_path, suffix):
    assert len(list(read_frames(write_clip(tmp_path / f"a.{suffix}", numbered(10), beep=0)))) == 10


def test_a_pattern_picks_its_series(tmp_path):
    for index, frame in enumerate(numbered(6)):
        cv2.imwrite(str(tmp_path / f"{'left' if index % 2 else 'right'}{index // 2 + 998:03}.png"), frame)
    assert [number_of(frame) for frame in read_frames(tmp_path / "left%03d.png")] == [1, 3, 5]
    with pytest.raises(ValueError, match="no file matches"):
        open_source(tmp_path / "left%06d.png")


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_slow_reader_of_a_live_source_gets_fresh_frames_and_a_count(scheme):
    frames = [cv2.copyMakeBorder(frame, 0, 208, 0, 192, cv2.BORDER_CONSTANT) for frame in numbered(150)]
    with camera(scheme, frames, rate=300) as url:
        source, seen = open_source(url), []
        for picture in source.pictures():
            seen.append((picture.index, number_of(picture.image)))
            time.sleep(0.1)
    assert all(index == number for index, number in seen)
    assert (seen[0][0], seen[-1][0]) == (0, 149)
    assert len(seen) + source.dropped == 150 and len(seen) < 75


def test_a_file_on_a_web_server_loses_no_frame(tmp_path):
    with camera("http", file=write_clip(tmp_path / "a.ts", numbered(60))) as url:
        pictures = open_source(url).pictures()
        next(pictures)
        time.sleep(0.4)
        assert [number_of(picture.image) for picture in pictures] == list(range(1, 60))


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_refused_password_is_in_no_message(scheme):
    with camera(scheme) as url, pytest.raises(OSError, match=r"127\.0\.0\.1:\d+: .*401") as refusal:
        next(read_frames(url.replace("admin", "guest")))
    assert PASSWORD not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize(
    "rest",
    ["//a:pw@127.0.0.1/", "//a:p@pw/#pw@127.0.0.1", "//127.0.0.1/u=a&p=x@pw", "/a:pw@127.0.0.1", "//a:pw"],
)
def test_no_form_of_password_is_in_the_name(rest):
    assert "pw" not in open_source(f"RTSP:{rest}").name  # Nothing connects before the first picture.


def test_sound_alone_is_not_a_video(tmp_path):
    with av.open(str(tmp_path / "a.wav"), "w") as file:
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        sound.sample_rate = 8000
        file.mux(file.add_stream("pcm_s16le", 8000, layout="mono").encode(sound))
    with pytest.raises(ValueError, match="not a video"):
        open_source(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("libx264", {}),
        ("libx264", {"x264-params": "colormatrix=bt709", "rotation": (90,)}),
        ("libx264", {"x264-params": "colormatrix=bt2020nc", "rotation": (180,)}),
        ("libx264", {"x264-params": "colormatrix=bt709:fullrange=on", "rotation": (-90, True)}),
        ("mjpeg", {}),
    ],
)
def test_the_decoders_planes_give_the_patches_of_the_image(tmp_path, codec, options):
    path = write_clip(tmp_path / "a.mov", [texture(0, 150, 100)], codec=codec, **options)
    picture = open_source(path).picture(0)
    assert isinstance(picture.for_tracker, Planes) and picture.size == picture.image.shape[1::-1]
    rows = np.random.default_rng(0).uniform((-20, -20, 2, 2, -4), (170, 170, 600, 600, 4), (40, 5))
    poses = [Pose(*row) for row in rows]
    found, expected = (Frame(image).patches(poses, 23, 1.0) for image in (picture.for_tracker, picture.image))
    # FFmpeg's code for other processors rounds in other ways.
    np.testing.assert_allclose(found, expected, atol=0 if platform.machine() in ("x86_64", "AMD64") else 3)


def test_other_frames_reach_the_tracker_as_images(tmp_path):
    odd = write_clip(tmp_path / "a.webm", [texture(0, 75, 51)], codec="libvpx")
    rare = write_clip(tmp_path / "b.mp4", [texture(0, 64, 48)], **{"x264-params": "colormatrix=smpte240m"})
    for path in (odd, rare):
        picture = open_source(path).picture(0)
        assert picture.for_tracker is picture.image
