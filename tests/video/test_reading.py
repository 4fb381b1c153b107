import cv2
import numpy as np
import pytest

from cvcf.video import count_frames, frame_rate, image_files, read_frames, read_image
from cvcf.video.writing import VIDEO_CODECS, VideoWriter

LEVELS = range(20, 220, 5)


def write_video(path, rate=25.0):
    """Each frame has its own blue level, under noise that gives the file some size."""
    noise = np.random.default_rng(0).integers(0, 20, (len(LEVELS), 48, 64, 1), np.uint8)
    frames = [grain + np.array([level, 0, 0], np.uint8) for grain, level in zip(noise, LEVELS, strict=True)]
    with VideoWriter(path, rate) as writer:
        writer.open(frames[0])
        for frame in frames:
            writer.write(frame)
    return path


@pytest.mark.parametrize("suffix", [*VIDEO_CODECS, ".MP4"])
def test_a_written_video_reads_back_in_order_as_bgr(tmp_path, suffix):
    path = write_video(tmp_path / f"vidéo 100%d 映像{suffix}")
    blue = [frame[..., 0].mean() - frame[..., 2].mean() for frame in read_frames(path)]
    assert blue == pytest.approx(list(LEVELS), abs=4)
    assert (count_frames(path), frame_rate(path)) == (len(LEVELS), 25)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("rate", [30000 / 1001, 120.123, 0.5])
def test_odd_frame_rates_can_be_written(tmp_path, rate):
    assert frame_rate(write_video(tmp_path / "a.mp4", rate)) == pytest.approx(rate, rel=1e-4)


def test_an_odd_size_gains_a_pixel_and_keeps_its_picture(tmp_path):
    frame = cv2.resize(np.random.default_rng(0).integers(60, 200, (3, 3, 3), np.uint8), (101, 51))
    with VideoWriter(tmp_path / "a.mp4", 30) as writer:
        writer.open(frame)
        writer.write(frame)
    (read,) = read_frames(tmp_path / "a.mp4")
    assert read.shape == (52, 102, 3) and cv2.absdiff(read[:51, :101], frame).mean() < 3


def test_frames_of_another_size_are_not_dropped(tmp_path):
    frames = [np.zeros((size, size, 3), np.uint8) for size in (32, 64, 17)]
    with VideoWriter(tmp_path / "a.mp4", 30) as writer:
        writer.open(frames[0])
        for frame in frames:
            writer.write(frame)
    assert [frame.shape for frame in read_frames(tmp_path / "a.mp4")] == [(32, 32, 3)] * 3


@pytest.mark.parametrize("suffix", VIDEO_CODECS)
def test_a_truncated_video_is_an_error(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(ValueError, match="is truncated"):
        list(read_frames(path))


@pytest.mark.parametrize("suffix", VIDEO_CODECS)
def test_appended_data_is_no_truncation(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes() + b"a camera maker's trailer")
    assert len(list(read_frames(path))) == len(LEVELS)


def test_a_bad_packet_is_not_taken_for_the_end(tmp_path):
    path = write_video(tmp_path / "a.avi")
    first, *pictures = path.read_bytes().split(b"\xff\xd8")
    pictures[10] = bytes(len(pictures[10]) - 10) + pictures[10][-10:]
    path.write_bytes(b"\xff\xd8".join([first, *pictures]))
    with pytest.raises(ValueError, match="damaged after 10 frames"):
        list(read_frames(path))


@pytest.mark.parametrize("name", ["notes.txt", "notes.mp4"])
@pytest.mark.parametrize("text", ["", "Some words.\n" * 2000], ids=["empty", "words"])
def test_text_is_not_a_video(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match="not a video"):
        next(read_frames(tmp_path / name))


def test_a_folder_is_read_in_natural_order(tmp_path):
    names = ["Frame1.PNG", "frame2.bmp", "frame010.Png", "frame11.JPG", "frame100.jpeg"]
    for level, name in enumerate(names):
        (tmp_path / name).write_bytes(cv2.imencode(".png", np.full((4, 4), level, np.uint8))[1])
    for other in ("._frame1.png", "groundtruth.txt", "Thumbs.db"):
        (tmp_path / other).write_text("no image")
    assert [path.name for path in image_files(tmp_path)] == names
    assert [frame[0, 0].tolist() for frame in read_frames(tmp_path)] == [[level] * 3 for level in range(5)]
    assert (count_frames(tmp_path), frame_rate(tmp_path)) == (5, None)


def test_a_folder_without_images_points_to_the_one_that_has_them(tmp_path):
    (tmp_path / "img").mkdir()
    (tmp_path / "img" / "1.jpg").touch()
    with pytest.raises(ValueError, match=r"did you mean .*img"):
        count_frames(tmp_path)
    with pytest.raises(ValueError, match=r"1\.jpg is not an image"):
        read_image(tmp_path / "img" / "1.jpg")
