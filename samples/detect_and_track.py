"""Run a slow detector on every 20th frame, and track in between."""

from itertools import count

import cv2
import footage
import numpy as np

import cvcf

INTERVAL = 20  # Frames.


def detect(frame: np.ndarray, picture: np.ndarray) -> tuple[int, int, int, int] | None:
    """Look for a picture of the target at several sizes. Put your own detector here."""
    gray, wanted = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (frame, picture))
    best_match, best_box = 0.7, None
    for zoom in 1.1 ** np.arange(-4, 9):
        template = cv2.resize(wanted, None, fx=zoom, fy=zoom)
        h, w = template.shape
        if h <= gray.shape[0] and w <= gray.shape[1]:
            _, match, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(gray, template, cv2.TM_CCOEFF_NORMED))
            if match > best_match:
                best_match, best_box = match, (x, y, w, h)
    return best_box


path, [box], output = footage.from_command_line(__doc__, "detect_and_track.mp4")
video = cv2.VideoCapture(path)
writer = footage.writer_like(video, output)

tracker = cvcf.TrackerFast_create()
ok, frame = video.read()
tracker.init(frame, box)
x, y, w, h = box
picture = cv2.getRectSubPix(frame, (w, h), (x + (w - 1) / 2, y + (h - 1) / 2))

for index in count(1):
    ok, frame = video.read()
    if not ok:
        break
    found, box = tracker.update(frame)
    if index % INTERVAL == 0 and (detection := detect(frame, picture)):
        tracker.correct(frame, detection)  # Unlike init, this keeps what the tracker has learned.
        print(f"Frame {index}: tracked {box}, detected {detection}")
        cv2.rectangle(frame, detection, (0, 255, 255), 4)
    elif found:
        cv2.rectangle(frame, box, (0, 255, 0), 2)
    writer.write(frame)

writer.release()
print(f"Last box: {box}\nWrote {output}")
