"""One image: reading it at its own depth, and making it fit to look at."""

from pathlib import Path

import cv2
import numpy as np

from cvcf.levels import USUAL_WHITES
from cvcf.video.tiff import AS_STORED, TIFF_SUFFIXES, Stack, as_frame


def read_image(path: Path) -> np.ndarray:
    """An 8-bit image as BGR. A 16-bit or float one keeps its values, and has two axes if it is gray."""
    # cv2.imread hides why it failed, and cannot open non-ASCII paths on Windows.
    encoded = np.frombuffer(path.read_bytes(), np.uint8)
    image = cv2.imdecode(encoded, AS_STORED) if encoded.size else None
    if image is None:
        raise ValueError(f"{path} is not an image, or is damaged")
    if path.suffix.lower() in TIFF_SUFFIXES and (pages := len(Stack(path))) > 1:
        raise ValueError(f"{path} is a stack of {pages} frames, not one; give the file itself as the source")
    return as_frame(image)


def to_bgr(frame: np.ndarray) -> np.ndarray:
    """Any frame as visible 8-bit BGR; the frame itself if it is that already.

    A deep frame that uses little of its range, as a thermal or microscope camera's does, is stretched
    from its darkest to its brightest part. NaN is black.
    """
    if frame.dtype != np.uint8:
        frame = _stretched(frame.astype(np.float32))
    if frame.ndim == 2 or frame.shape[2] == 1:
        return cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(frame, cv2.COLOR_BGRA2BGR) if frame.shape[2] == 4 else frame


def _stretched(values: np.ndarray) -> np.ndarray:
    values = np.atleast_3d(values)[..., :3]
    finite = np.isfinite(values)
    if not finite.all():
        values = np.where(finite, values, values[finite].min() if finite.any() else np.float32(0))
    smooth = cv2.medianBlur(values, 3)  # A hot or dead pixel must not set the range.
    if smooth.min() == smooth.max():
        smooth = values
    black, white = float(smooth.min()), float(smooth.max())
    for usual in USUAL_WHITES:
        if black >= 0 and usual / 2 <= white - black and white <= usual:
            black, white = 0.0, usual
    return ((values - black) * (255 / (white - black or 1)) + 0.5).clip(0, 255).astype(np.uint8)
