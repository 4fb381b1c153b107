"""Video files with exact answers, written and read by PyAV alone."""

import csv
from fractions import Fraction

import av
import cv2
import numpy as np

COUNT = 30
BOXES = ["--box", "30,60,40,40", "--box", "240,150,40,40"]
_RATE = 44_100


def true_box(frame, target=0):
    return (240 - 2 * frame, 150, 40, 40) if target else (30 + 3 * frame, 60 + frame, 40, 40)


def box_text(frame, target=0):
    return ",".join(map(str, true_box(frame, target)))


def scene(count=COUNT, hidden=()):
    """Two textured squares. In the frames `hidden` the first is not there."""
    rng = np.random.default_rng(1)
    ground = cv2.resize(rng.integers(80, 140, (24, 32, 3), np.uint8), (320, 240))
    looks = [cv2.resize(rng.integers(0, 256, (6, 6, 3), np.uint8), (40, 40)) for _ in range(2)]
    for index in range(count):
        frame = ground.copy()
        for target, look in enumerate(looks):
            x, y, w, h = true_box(index, target)
            if target or index not in hidden:
                frame[y : y + h, x : x + w] = look
        yield frame


def numbered(count):
    """Frames that show their own numbers, in eight stripes."""
    bits = np.unpackbits(np.arange(count, dtype=np.uint8)[:, None], axis=1) * np.uint8(255)
    return [cv2.cvtColor(np.kron(row, np.ones((32, 16), np.uint8)), cv2.COLOR_GRAY2BGR) for row in bits]


def number_of(frame):
    return int(np.packbits(frame[16, 8::16, 1] > 127)[0])


def write_clip(path, frames, times=None, codec="libx264", beep=None, rotation=None, **options):
    """25 frames a second, unless `times` says otherwise. `beep` adds sound: a tone from then on."""
    frames = list(frames)
    tick = Fraction(1, 25 if times is None else 1000)
    times = np.arange(len(frames)) / 25 if times is None else times
    with av.open(str(path), "w") as file:
        video = file.add_stream(codec, 25, {"crf": "12", **options} if codec == "libx264" else options)
        video.cctx.height, video.cctx.width = frames[0].shape[:2]
        video.cctx.time_base = tick
        video.cctx.pix_fmt = {"mjpeg": "yuvj420p", "ffv1": "gray16le"}.get(codec, "yuv420p")
        if rotation:
            video.set_display_rotation(*rotation)
        if beep is not None:
            audio = file.add_stream("aac", _RATE, layout="mono")
            clock = np.arange(round((times[-1] + 1) * _RATE)) / _RATE
            wave = (0.5 * np.sin(2 * np.pi * 440 * clock) * (clock >= beep)).astype(np.float32)
            sound = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
            sound.sample_rate, sound.pts = _RATE, 0
            file.mux(audio.encode(sound) + audio.encode(None))
        for frame, time in zip(frames, times, strict=True):
            picture = av.VideoFrame.from_ndarray(frame, "bgr24" if frame.ndim == 3 else "gray16le")
            picture.pts, picture.time_base = round(time / tick), tick
            file.mux(video.encode(picture))
        file.mux(video.encode(None))
    return path


def frame_times(path):
    with av.open(str(path)) as file:
        return [frame.time for frame in file.decode(video=0)]


def beep_of(path):
    """When the tone begins and ends, in seconds after the first picture."""
    with av.open(str(path)) as file:
        frames = list(file.decode(audio=0))
    loud = [
        frame.time + sample / frame.sample_rate
        for frame in frames
        for sample in np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.25)
    ]
    return np.subtract([loud[0], loud[-1]], frame_times(path)[0])


def table(text):
    """Our CSV as dicts, with numbers as floats and the box as one tuple."""
    rows = [
        {k: v if k == "name" else float(v) for k, v in row.items()}
        for row in csv.DictReader(text.splitlines())
    ]
    return [row | {"box": tuple(row[side] for side in "xywh")} for row in rows]


def assert_follows(text, frames=range(COUNT), targets=(0, 1), tolerance=4):
    rows = table(text)
    assert [(row["frame"], row["target"]) for row in rows] == [(f, t) for f in frames for t in targets]
    for row in rows:
        assert np.abs(np.subtract(row["box"], true_box(row["frame"], row["target"]))).max() <= tolerance, row
        assert row["found"] == 1 and 0 < row["score"] <= 1, row
