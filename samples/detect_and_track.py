"""Run a slow detector on every 20th frame. MultiTracker starts, corrects and retires the targets."""

from itertools import count

import cv2
import footage
import numpy as np

import cvcf

INTERVAL = 20  # Frames.


def detect(frame: np.ndarray, pictures: list[np.ndarray]) -> cvcf.Detections:
    """Look for each picture at several sizes; its number is its class. Put your own detector here."""
    gray = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    best: dict[int, tuple[float, ...]] = {}
    for kind, picture in enumerate(pictures):
        for zoom in 1.1 ** np.arange(-4, 9):
            template = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), None, fx=zoom, fy=zoom)
            h, w = template.shape
            if h <= gray.shape[0] and w <= gray.shape[1]:
                _, match, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(gray, template, cv2.TM_CCOEFF_NORMED))
                if match > best.get(kind, [0.7])[0]:
                    best[kind] = (match, x, y, w, h)
    rows = np.reshape(list(best.values()), (-1, 5))
    return cvcf.Detections(xywh=rows[:, 1:], confidence=rows[:, 0], class_id=list(best))


path, boxes, output = footage.from_command_line(__doc__, "detect_and_track.mp4", several=True)
video = cv2.VideoCapture(path)
writer = footage.writer_like(video, output)

ok, frame = video.read()
pictures = [cv2.getRectSubPix(frame, (w, h), (x + (w - 1) / 2, y + (h - 1) / 2)) for x, y, w, h in boxes]
trackers = cvcf.MultiTracker("fast")
targets = trackers.update(frame, detect(frame, pictures))

for index in count(1):
    ok, frame = video.read()
    if not ok:
        break
    detections = None if index % INTERVAL else detect(frame, pictures)  # None: no detector ran.
    targets = trackers.update(frame, detections)
    if detections is not None:
        print(f"Frame {index}: detected", *(tuple(box) for box in detections.xywh.astype(int).tolist()))
    for target_id, target in targets.items():
        if target.found:
            x, y, _, _ = target.box
            cv2.rectangle(frame, target.box, (0, 255, 0), 2)
            cv2.putText(frame, str(target_id), (x, y - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 255, 0), 2)
    writer.write(frame)

writer.release()
for target_id, target in targets.items():
    print(f"Last box of class {trackers.class_of(target_id)}: {target.box}")
print(f"Wrote {output}")
