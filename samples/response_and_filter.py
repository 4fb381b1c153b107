"""Draw the response map and the learned filter, after 60 frames."""

import cv2
import footage
import numpy as np

import cvcf

FRAMES = 60
SIDE = 300  # Pixels a panel.


def heat_map(values: np.ndarray) -> np.ndarray:
    """Values as colours, from the least to the greatest."""
    levels = np.interp(values, (values.min(), values.max()), (0, 255)).astype(np.uint8)
    return cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)


def panel(image: np.ndarray, title: str) -> np.ndarray:
    """An image enlarged, under its title."""
    image = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST)
    image = cv2.copyMakeBorder(image, 30, 2, 2, 2, cv2.BORDER_CONSTANT)
    return cv2.putText(image, title, (6, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)


path, [box], output = footage.from_command_line(__doc__, "response_and_filter.png")
video = cv2.VideoCapture(path)

tracker = cvcf.TrackerFast_create()
ok, frame = video.read()
tracker.init(frame, box)
x, y, w, h = tracker.box
for _ in range(FRAMES):
    ok, next_frame = video.read()
    if not ok:
        break
    frame = next_frame
    x, y, w, h = tracker.box  # The search is centred on the box before the update.
    tracker.update(frame)

side = round(tracker.settings.padding * (w * h) ** 0.5)
region = cv2.getRectSubPix(frame, (side, side), (x + (w - 1) / 2, y + (h - 1) / 2))
response = tracker.response_map()  # (side, side): the peak's distance from the centre is the motion.
filters = tracker.filter_maps()  # (channels, side, side)

panels = [
    panel(region, "Search region"),
    panel(heat_map(response), "Response"),
    panel(heat_map(np.linalg.norm(filters, axis=0)), f"Filter: norm over {len(filters)} channels"),
]
cv2.imwrite(output, np.hstack(panels))
print(f"Wrote {output}")
