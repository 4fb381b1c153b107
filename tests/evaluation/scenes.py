"""Tiny sequences of a white square on black, and trackers whose answers are known."""

import os
import time
from pathlib import Path

import cv2
import numpy as np


def square_boxes(count):
    """0-based; the square moves one pixel a frame and wraps around."""
    return np.array([[10 + index % 50, 20, 20, 20] for index in range(count)], float)


def square_frames(count):
    for x, y, w, h in square_boxes(count).astype(int):
        frame = np.zeros((64, 96, 3), np.uint8)
        frame[y : y + h, x : x + w] = 255
        yield frame


def write_images(folder, count, pattern="{:04d}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(square_frames(count), 1):
        cv2.imwrite(str(folder / pattern.format(number)), frame)


def write_video(path, count):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (96, 64))
    for frame in square_frames(count):
        writer.write(frame)
    writer.release()


def write_rows(path, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(f"{value:g}" for value in np.ravel(row)) + "\n" for row in rows))


def one_based(boxes):
    return boxes + np.array([1, 1, 0, 0])


def write_otb(folder, count=12):
    write_images(folder / "img", count)
    write_rows(folder / "groundtruth_rect.txt", one_based(square_boxes(count)))
    return folder


def find_square(frame):
    return cv2.boundingRect((frame[..., 0] > 127).astype(np.uint8))


def shows_its_labels(sequence):
    """Whether every labelled frame has the square where the label says."""
    found = np.array([find_square(frame) for frame in sequence.frames()])
    return np.allclose(found[sequence.labelled], sequence.boxes[sequence.labelled])


class Spotter:
    """Finds the square and reports it `shift` pixels to the right. Notes each start in the folder `log`."""

    def __init__(self, shift=0, log=None, pause=0):
        self.shift, self.log, self.pause = shift, log, pause

    def init(self, frame, box):
        if self.log:
            Path(self.log).mkdir(exist_ok=True)
            (Path(self.log) / f"{os.getpid()}-{time.monotonic_ns()}").touch()

    def update(self, frame):
        time.sleep(self.pause)
        x, y, w, h = find_square(frame)
        return True, (x + self.shift, y, w, h)


class Still:
    def init(self, frame, box):
        self.box = box

    def update(self, frame):
        return True, self.box


class Brittle(Spotter):
    """Breaks on a sequence of more than 15 frames."""

    def __init__(self, crash=False):
        super().__init__()
        self.crash = crash

    def update(self, frame):
        if find_square(frame)[0] == 25:
            if self.crash:
                os._exit(3)
            raise RuntimeError("too far")
        return super().update(frame)
