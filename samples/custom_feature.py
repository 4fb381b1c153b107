"""Track with a feature of your own, here beside HOG."""

from dataclasses import dataclass

import cv2
import footage
import numpy as np

import cvcf
from cvcf.features.base import Feature


@dataclass(frozen=True, kw_only=True)
class Chroma(Feature):
    """The mean of Lab's two colour channels in each cell. The tracker normalises and windows them."""

    def __call__(self, patches: np.ndarray) -> np.ndarray:
        """From BGR patches (count, side, side, 3) to float32 maps (count, channels, cells, cells)."""
        cells = patches.shape[1] // self.stride
        small = [cv2.resize(patch, (cells, cells), interpolation=cv2.INTER_AREA) for patch in patches]
        lab = np.array([cv2.cvtColor(patch, cv2.COLOR_BGR2Lab) for patch in small], np.float32)
        return lab[..., 1:].transpose(0, 3, 1, 2)


path, [box], output = footage.from_command_line(__doc__, "custom_feature.mp4")
video = cv2.VideoCapture(path)
writer = footage.writer_like(video, output)

tracker = cvcf.create("fast", features=["hog", Chroma(gain=0.7)])

ok, frame = video.read()
tracker.init(frame, box)
while True:
    ok, frame = video.read()
    if not ok:
        break
    found, box = tracker.update(frame)
    if found:
        cv2.rectangle(frame, box, (0, 255, 0), 2)
    writer.write(frame)

writer.release()
print(f"Last box: {box}\nWrote {output}")
