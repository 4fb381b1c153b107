"""Draw cvcf's trackers and OpenCV's in one video. The same calls drive both."""

from typing import Any

import cv2
import footage

import cvcf

COLOURS = [(0, 255, 0), (0, 255, 255), (0, 0, 255), (255, 0, 255)]

path, [box], output = footage.from_command_line(__doc__, "beside_opencv.mp4")
video = cv2.VideoCapture(path)
writer = footage.writer_like(video, output)

trackers: dict[str, Any] = {"cvcf fast": cvcf.TrackerFast_create(), "cvcf KCF": cvcf.TrackerKCF_create()}
# KCF and CSRT come only with OpenCV's contrib modules; MIL is in every build.
for name in ["KCF", "CSRT"] if hasattr(cv2, "TrackerKCF") else ["MIL"]:
    trackers[f"OpenCV {name}"] = getattr(cv2, f"Tracker{name}").create()

ok, frame = video.read()
for tracker in trackers.values():
    tracker.init(frame, box)

results = {}
while True:
    ok, frame = video.read()
    if not ok:
        break
    results = {name: tracker.update(frame) for name, tracker in trackers.items()}  # Before any drawing.
    cv2.rectangle(frame, (0, 0, 170, 20 * len(results) + 10), (0, 0, 0), cv2.FILLED)
    for row, (name, (found, box)) in enumerate(results.items()):
        if found:
            cv2.rectangle(frame, box, COLOURS[row], 2)
        label = name if found else f"{name}: lost"
        cv2.putText(frame, label, (8, 20 * row + 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, COLOURS[row])
    writer.write(frame)

writer.release()
for name, (found, box) in results.items():
    print(f"Last box of {name}: {box if found else 'lost'}")
print(f"Wrote {output}")
