"""From any frame that a caller may pass to small 8-bit BGR patches, touching only the pixels needed."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.resampling import AS_STORED, KINDS, Matrix, resample, resample_yuv
from cvcf.boxes import Pose, pose_rows
from cvcf.levels import Levels, follow_levels

MAX_FRAME_SIDE = 32_000  # Beyond this, 32-bit floats place a sample too coarsely.


class Planes(NamedTuple):
    """A decoder's frame, which a tracker takes in place of its BGR image. See ``resample_yuv``."""

    planes: tuple[Pixels, Pixels, Pixels]
    matrix: Matrix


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
        self.levels: Levels | None = None
        self.gain = 1.0  # On the patches' levels.
        if isinstance(image, Planes):
            shape, self._resample = image.planes[0].shape, partial(resample_yuv, *image)
        else:
            image, scaling = _checked(image), AS_STORED
            if image.dtype != KINDS[0]:
                self.levels = follow_levels(image, levels)
                image = image if image.dtype in KINDS else image.astype(np.float64)
                scaling = (KINDS.index(image.dtype), self.levels.black, self.levels.gain)
                image = image[..., None].view(np.uint8)[..., 0]
            shape, self._resample = image.shape, partial(resample, image, scaling)
        self.size = (shape[1], shape[0])

    def patch(self, pose: Pose, side: int, zoom: float = 1.0) -> Pixels:
        """A pose, ``zoom`` times as large, as (side, side, 3). Beyond the frame, its border repeats."""
        return self.patches((pose,), side, zoom)[0]

    def patches(self, poses: Sequence[Pose], side: int, zoom: float) -> Pixels:
        """``patch`` of each pose."""
        patches = self._resample(pose_rows(poses), zoom, side)
        if self.gain != 1 and patches.size:
            rows = patches.reshape(-1, 3 * side)
            cv2.convertScaleAbs(rows, rows, self.gain)
        return patches


def _checked(image: Any) -> Any:
    """A plain array with three axes."""
    image = as_array(image)
    if image is None:
        raise ValueError("image is empty; was the frame read successfully?")
    if not isinstance(image, np.ndarray) or image.dtype.kind not in "buif":
        kind = getattr(image, "dtype", "")
        raise TypeError(f"image must be a numeric NumPy array or UMat; got {type(image).__name__} {kind}")
    if image.ndim != 2 and not (image.ndim == 3 and image.shape[2] in (1, 3, 4)):
        raise ValueError(f"image must be rows x columns, with 1, 3 or 4 channels; got shape {image.shape}")
    if max(image.shape) > MAX_FRAME_SIDE:
        raise ValueError(f"image may be at most {MAX_FRAME_SIDE} pixels a side; got shape {image.shape}")
    image = np.asarray(image)  # The kernels refuse some subclasses.
    return image if image.ndim == 3 else image[:, :, None]
