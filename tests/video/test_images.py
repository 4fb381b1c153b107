import cv2
import numpy as np
import pytest
import tifffile

from cvcf.video import count_frames, frame_rate, image_files, read_frames, read_image, to_bgr


def film(dtype, *shape):
    return (np.random.default_rng(0).random((5, 24, 32, *shape)) * 200 + 7800).astype(dtype)


@pytest.mark.parametrize(
    ("suffix", "dtype", "channels"),
    [("png", "u2", ()), ("png", "u2", (3,)), ("pgm", "u2", ()), ("tif", "u2", (3,))]
    + [("tif", dtype, ()) for dtype in ("u2", "i2", "f4", "f8")],
)
def test_deep_images_keep_their_values(tmp_path, suffix, dtype, channels):
    frames = film(dtype, *channels)
    for index, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / f"{index}.{suffix}"), frame)
    np.testing.assert_array_equal(list(read_frames(tmp_path)), frames, strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zlib"},
        {"bigtiff": True},
        {"ome": True},
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_a_stack_gives_every_page(tmp_path, options, dtype):
    tifffile.imwrite(path := tmp_path / "a.TIF", film(dtype), **options)
    np.testing.assert_array_equal(list(read_frames(path)), film(dtype), strict=True)
    assert count_frames(path) == 5
    with pytest.raises(ValueError, match="stack of 5 frames"):
        read_image(path)


def test_a_colour_stack_is_bgr_and_its_thumbnail_no_frame(tmp_path):
    frames = film("u2", 3)
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for frame in frames:
            file.write(frame, photometric="rgb")
            file.write(frame[::4, ::4], photometric="rgb", subfiletype=1)
    np.testing.assert_array_equal(list(read_frames(tmp_path / "a.tif")), frames[..., ::-1])


def test_imagej_gives_the_rate_and_a_hyperstack_is_refused(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", film("u2"), imagej=True, metadata={"finterval": 0.25})
    assert frame_rate(path) == 4
    tifffile.imwrite(path, np.zeros((5, 2, 24, 32), "u2"), imagej=True, metadata={"axes": "TCYX"})
    with pytest.raises(ValueError, match=r"5 \(time\) × 2 \(channel\)"):
        count_frames(path)


def test_a_cut_stack_is_an_error(tmp_path):
    cv2.imwritemulti(str(path := tmp_path / "a.tif"), list(film("u2")))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(ValueError, match="after 3 frames"):
        list(read_frames(path))


@pytest.mark.parametrize(
    "names",
    [
        "11.875 12.0 12.05 12.125 12.5 12.625 13 100.5",
        "t_0,5s t_0,75s t_1s t_1,25s",
        "take1.1 take1.2 take1.9 take1.10 take1.11 take2.1",
        "2027.1.9 2027.1.11 2027.2.1",
        "cam_-10 cam_-2 cam_-1 cam_0 cam_1",
        "shot-1 shot-2 shot-10",
        "img img_2 img_3 img_10",
        "a b c",
    ],
)
def test_frames_come_in_the_order_of_their_numbers(tmp_path, names):
    for name in names.split():
        (tmp_path / f"{name}.png").touch()
    assert [path.stem for path in image_files(tmp_path)] == names.split()
    assert count_frames(tmp_path) == len(names.split())


def test_strays_are_no_frames_and_two_series_are_refused(tmp_path):
    for name in ("cover.jpg", "Screenshot 1.png", "img1.png", "img2.png", "img3.png"):
        (tmp_path / name).touch()
    assert [path.name for path in image_files(tmp_path)] == ["img1.png", "img2.png", "img3.png"]
    (tmp_path / "img2_mask.png").touch()
    with pytest.raises(ValueError, match=r"img2\.png and img2_mask\.png"):
        count_frames(tmp_path)


@pytest.mark.parametrize(
    ("dtype", "low", "high"), [("u2", 7800, 7900), ("f4", -3e-4, 1e-4), ("u2", 0, 65535)]
)
def test_any_depth_becomes_visible_despite_a_hot_pixel(dtype, low, high):
    frame = np.tile(np.linspace(low, high, 52), (20, 1)).astype(dtype)
    frame[10, 10] = 65535
    shown = to_bgr(frame)
    assert (shown.dtype, shown.shape) == (np.uint8, (20, 52, 3))
    assert shown[0, :, 1] == pytest.approx(np.arange(0, 256, 5), abs=3)


def test_nan_is_black():
    assert to_bgr(np.array([[np.nan, 20, 20, 30, 30]] * 3))[0, :, 0].tolist() == [0, 0, 0, 255, 255]
    assert not to_bgr(np.full((3, 3), np.nan)).any()
