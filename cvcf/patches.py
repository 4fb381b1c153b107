"""From any frame that a caller may pass to small 8-bit BGR patches, touching only the pixels needed."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from cvcf._numeric.arrays import Pixels
from cvcf._numeric.resampling import ALIASING_STEP, affine_map, resample, resample_each
from cvcf.boxes import Pose, pose_rows

MAX_FRAME_SIDE = 32_000  # OpenCV's warps index pixels with 16-bit integers.

_WARPABLE = {np.dtype(kind) for kind in ("uint16", "int16", "float32", "float64")}
_USUAL_WHITES = (1.0, 255.0, 65535.0)


class Levels(NamedTuple):
    """The values that count as black and white in frames of one type."""

    dtype: np.dtype[Any]
    black: float
    white: float


def as_array(image: Any) -> Any:
    """A UMat as an array, and None for what a finished or failed capture returns."""
    if isinstance(image, cv2.UMat):
        image = image.get()
    return None if isinstance(image, np.ndarray) and image.size == 0 else image


class Frame:
    """A checked view of the caller's image, for the length of one call.

    Pass the ``levels`` of the previous frame, so that brightness is scaled alike throughout a video.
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
        self._eight_bits = image.dtype == np.uint8
        self.size = (image.shape[1], image.shape[0])
        self.levels = levels if levels and levels.dtype == image.dtype else _measure_levels(image)

    def patch(self, pose: Pose, side: int, zoom: float = 1.0) -> Pixels:
        """A pose, ``zoom`` times as large, as (side, side, 3). Beyond the frame, its border repeats."""
        if self._eight_bits:
            return resample(self._image, *pose, zoom, side)
        return self._converted(pose.scaled(zoom, zoom), side)

    def patches(self, poses: Sequence[Pose], side: int, zoom: float) -> Pixels:
        """``patch`` of each pose."""
        if len(poses) == 1:
            return self.patch(poses[0], side, zoom)[None]
        if self._eight_bits:
            return resample_each(self._image, pose_rows(poses), zoom, side)
        return np.array([self.patch(pose, side, zoom) for pose in poses], np.uint8).reshape(-1, side, side, 3)

    def _converted(self, region: Pose, side: int) -> Pixels:
        if region.width * region.height <= (ALIASING_STEP * side) ** 2:
            patch = self._warp(region, side, cv2.INTER_LINEAR)
        else:  # The mean of four scattered pixels: the cost is the same however large the region is.
            doubled = self._warp(region, 2 * side, cv2.INTER_NEAREST)
            patch = cv2.resize(doubled, (side, side), interpolation=cv2.INTER_AREA)
        _, black, white = self.levels
        with np.errstate(all="ignore"):
            patch = (patch.astype(np.float64) - black) * (255 / (white - black)) + 0.5
        patch = np.fmin(np.fmax(patch, 0), 255).astype(np.uint8)  # fmax turns NaN black.
        if patch.ndim == 2:
            return cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR)
        return cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR) if patch.shape[2] == 4 else patch

    def _warp(self, region: Pose, side: int, interpolation: int) -> Any:
        x, y, width, height, angle = region
        cos, sin = math.cos(angle), math.sin(angle)
        # OpenCV copies whatever it cannot address directly, so it is given only the part in reach.
        left, right = _span(x, abs(width * cos) + abs(height * sin), self.size[0])
        top, bottom = _span(y, abs(width * sin) + abs(height * cos), self.size[1])
        source = self._image[top:bottom, left:right]
        if source.dtype not in _WARPABLE:
            source = source.astype(np.float32)
        to_frame = np.array(affine_map(x - left, y - top, width, height, angle, side))
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, to_frame, (side, side), None, flags, cv2.BORDER_REPLICATE)


def _span(centre: float, extent: float, limit: int) -> tuple[int, int]:
    start = min(max(int(centre - extent / 2) - 2, 0), limit - 1)
    return start, max(int(centre + extent / 2) + 3, start + 1)


def _measure_levels(image: Any) -> Levels:
    """The usual range that the image fills; failing that (12-bit, thermal, signed), its own, with room."""
    if image.dtype == np.uint8:
        return Levels(image.dtype, 0.0, 255.0)
    thinned = np.atleast_3d(image)[:: image.shape[0] // 128 + 1, :: image.shape[1] // 128 + 1, :3]
    values = thinned[np.isfinite(thinned)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    for white in _USUAL_WHITES:
        if low >= 0 and high <= white and high - low >= white / 4:
            return Levels(image.dtype, 0.0, white)
    room = (high - low) / 4 or max(abs(high), 1.0)
    return Levels(image.dtype, low - room, high + room)
