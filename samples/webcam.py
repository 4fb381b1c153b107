"""Follow a box drawn on a live picture. S selects: drag a box, then press Enter. Q or Esc quits."""

import argparse
import sys

import cv2

import cvcf

WINDOW = "webcam"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", nargs="?", default="0", help="a camera's index (default 0) or a video file")
source = parser.parse_args().source

is_camera = source.isdecimal()
video = cv2.VideoCapture(int(source) if is_camera else source)
ok, frame = video.read()
if not ok:
    sys.exit(f"Cannot read from {'camera ' * is_camera}{source}. Give a camera's index or a video file.")

tracker = cvcf.TrackerFast_create()
box = None
cv2.namedWindow(WINDOW, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
while ok:
    shown = frame.copy()  # The tracker must not learn what is drawn.
    status = "S: select   Q: quit"
    if box is not None:
        found, box = tracker.update(frame)
        status += f"   score {tracker.getTrackingScore():.2f}" if found else "   lost"
        if found:
            cv2.rectangle(shown, box, (0, 255, 0), 2)
    cv2.putText(shown, status, (10, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 255), 2)
    cv2.imshow(WINDOW, shown)

    waiting = not is_camera and box is None  # A file stays on its first frame until there is a target.
    key = cv2.waitKey(1 if is_camera else 30) & 0xFF
    if key in b"qQ\x1b" or cv2.getWindowProperty(WINDOW, cv2.WND_PROP_VISIBLE) == 0:
        break
    if key in b"sS":
        x, y, w, h = cv2.selectROI(WINDOW, frame, showCrosshair=False)
        if w and h:
            box = (x, y, w, h)
            tracker.init(frame, box)
    if not waiting or box is not None:
        ok, frame = video.read()

video.release()
cv2.destroyAllWindows()
print(f"Last box: {box}")
