"""OpenCV's classic tracking loop, with one line changed."""

import cv2
import footage

import cvcf

path, [box], output = footage.from_command_line(__doc__, "opencv_loop.mp4")
video = cv2.VideoCapture(path)
writer = footage.writer_like(video, output)

tracker = cvcf.TrackerKCF_create()  # Was: cv2.TrackerKCF_create()

ok, frame = video.read()
tracker.init(frame, box)
while True:
    ok, frame = video.read()
    if not ok:
        break
    found, box = tracker.update(frame)
    if found:
        cv2.rectangle(frame, box, (0, 255, 0), 2)
    else:
        cv2.putText(frame, "lost", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0, 0, 255), 2)
    writer.write(frame)

writer.release()
print(f"Last box: {box}\nWrote {output}")
