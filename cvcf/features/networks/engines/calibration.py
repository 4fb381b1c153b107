"""Generated images that excite a network as photographs do."""

import cv2
import numpy as np
from numpy.typing import NDArray

_SHAPES = 150


def generated_patches(count: int, side: int, seed: int) -> NDArray[np.uint8]:
    """The dead-leaves model: overlapping shapes of all sizes, with the edge statistics of real scenes."""
    random = np.random.default_rng(seed)
    patches = np.empty((count, side, side, 3), np.uint8)
    for patch, saturation in zip(patches, np.linspace(0.1, 0.7, count), strict=True):
        patch[:] = random.integers(256)
        for size in side * np.geomspace(0.6, 0.02, _SHAPES):
            colour = np.clip(random.uniform(-30, 285) + saturation * random.uniform(-255, 255, 3), 0, 255)
            fill = colour.tolist()
            centre, axes = random.uniform(0, side, 2), size * random.uniform(0.05, 1, 2)
            box = (centre.tolist(), axes.tolist(), random.uniform(0, 180))
            if random.random() < 0.5:
                cv2.ellipse(patch, box, fill, cv2.FILLED, cv2.LINE_AA)
            else:
                cv2.fillConvexPoly(patch, cv2.boxPoints(box).astype(np.int32), fill, cv2.LINE_AA)
    return patches
