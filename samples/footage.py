"""The samples' command line: a video and boxes, or else a generated scene. Your own code needs none of it."""

import argparse
import atexit
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import cv2

from cvcf.boxes import IntBox
from cvcf.demo import scene
from cvcf.video.writing import check_writable

_BALLOON = tuple(round(value) for value in scene.true_boxes()[0])
_TREE = (500, 50, 84, 140)


class Footage(NamedTuple):
    """The input's path, the first boxes and the output's path."""

    video: str
    boxes: list[IntBox]
    output: str


def from_command_line(description: str, output: str, *, several: bool = False) -> Footage:
    """Read and check the arguments. With `several`, --box may be repeated."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("video", nargs="?", help="by default, a generated scene")
    meaning = "a target in the first frame" + "; repeat for more" * several
    parser.add_argument("--box", type=box, action="append", metavar="X,Y,W,H", help=meaning)
    parser.add_argument("--output", type=Path, default=output, help=f"by default, {output}")
    video, boxes, path = vars(parser.parse_args()).values()
    if video and not cv2.VideoCapture(video).read()[0]:
        parser.error(f"cannot read a frame from {video}")
    if video and not boxes:
        parser.error("your own video needs --box X,Y,W,H")
    if boxes and len(boxes) > 1 and not several:
        parser.error("this sample follows one --box")
    if video and path.exists() and Path(video).exists() and path.samefile(video):
        parser.error(f"{path} would overwrite the video; choose another --output")
    if path.suffix.lower() != Path(output).suffix:
        parser.error(f"--output must end in {Path(output).suffix}")
    try:
        check_writable(path)
    except OSError as error:
        parser.error(str(error))
    return Footage(video or _generated_video(), boxes or [_BALLOON, _TREE][: 1 + several], str(path))


def box(text: str) -> IntBox:
    """X,Y,W,H as whole pixels."""
    x, y, w, h = (round(float(number)) for number in text.split(","))
    return x, y, w, h


def writer_like(video: cv2.VideoCapture, path: str) -> cv2.VideoWriter:
    """An MP4 file with the video's size and frame rate."""
    size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    return cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), video.get(cv2.CAP_PROP_FPS) or 30, size)


def _generated_video() -> str:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = str(Path(folder, "scene.avi"))
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), scene.RATE, (scene.WIDTH, scene.HEIGHT))
    for frame in scene.render_frames():
        writer.write(frame)
    writer.release()
    return path
