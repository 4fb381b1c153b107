"""From any frame that a caller may pass to small 8-bit BGR patches, touching only the pixels needed."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.resampling import AS_STORED, KINDS, resample
from cvcf.boxes import Pose, pose_rows
from cvcf.levels import Levels, follow_levels

MAX_FRAME_SIDE = 32_000  # Beyond this, 32-bit floats place a sample too coarsely.


def as_array(image: Any) -> Any:
    """A UMat as an array, and None for what a finished or failed capture returns."""
    if isinstance(image, cv2.UMat):
        image = image.get()
    return None if isinstance(image, np.ndarray) and image.size == 0 else image


class Frame:
    """A checked view of the caller's image, for the length of one call.

    Pass the ``levels`` of the previous frame, so that a scene keeps its 8-bit values throughout a video.
    """

    def __init__(self, image: Any, levels: Levels | None = None) -> None:
        image = as_array(image)
        if image is None:
            raise ValueError("image is empty; was the frame read successfully?")
        if not isinstance(image, np.ndarray) or image.dtype.kind not in "buif":
            kind = getattr(image, "dtype", "")
            raise TypeError(f"image must be a numeric NumPy array or UMat; got {type(image).__name__} {kind}")
        if image.ndim != 2 and not (image.ndim == 3 and image.shape[2] in (1, 3, 4)):
            raise ValueError(
                f"image must be rows x columns, with 1, 3 or 4 channels; got shape {image.shape}"
            )
        if max(image.shape) > MAX_FRAME_SIDE:
            raise ValueError(f"image may be at most {MAX_FRAME_SIDE} pixels a side; got shape {image.shape}")
        image = np.asarray(image)  # Numba refuses some subclasses.
        self._image = image if image.ndim == 3 else image[:, :, None]
        self.size = (image.shape[1], image.shape[0])
        self.levels, self._scaling = None, AS_STORED
        if image.dtype != np.uint8:
            self.levels = follow_levels(self._image, levels)
            if image.dtype not in KINDS:
                self._image = self._image.astype(np.float64)
            self._scaling = (KINDS.index(self._image.dtype), self.levels.black, self.levels.gain)
            self._image = self._image[..., None].view(np.uint8)[..., 0]

    def patch(self, pose: Pose, side: int, zoom: float = 1.0) -> Pixels:
        """A pose, ``zoom`` times as large, as (side, side, 3). Beyond the frame, its border repeats."""
        return self.patches((pose,), side, zoom)[0]

    def patches(self, poses: Sequence[Pose], side: int, zoom: float) -> Pixels:
        """``patch`` of each pose."""
        return resample(self._image, self._scaling, pose_rows(poses), zoom, side)
