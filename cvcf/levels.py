"""Which values of a 16-bit or float frame become black and white."""

import math
from typing import Any, NamedTuple

import numpy as np

USUAL_WHITES = (1.0, 255.0, 65535.0)
_STALE = 4.0  # The factor on a frame's contrast from which its range is measured anew.


class Levels(NamedTuple):
    """A value becomes (value - black) * gain."""

    dtype: np.dtype[Any]
    black: float
    gain: float
    fitted: tuple[float, float, float] | None = None
    """Unless the range is a usual one: the median's 8-bit value, and the contrast as stored and in 8 bits."""


def follow_levels(image: Any, last: Levels | None) -> Levels:
    """The usual range that a video fills. Failing that (12-bit, thermal, a fade) its own, with room.

    Such a range follows each frame's median and contrast, as a camera's exposure would.
    """
    if last is None or last.dtype != image.dtype:
        return _fit(image, USUAL_WHITES)
    if last.fitted is None and image.dtype == np.uint16 and last.gain == 255 / 65535:
        return last  # No value can leave it.
    values = _sorted_sample(image, 40)
    if last.fitted is None:
        inside = not values.size or (values[0] >= 0 and float(values[-1]) * last.gain <= 255.5)
        return last if inside else _fit(image, USUAL_WHITES)
    (middle, contrast), (level, first_contrast, shown) = _middle_and_contrast(values), last.fitted
    if not contrast:
        return last
    if not first_contrast / _STALE < contrast < first_contrast * _STALE:
        return _fit(image, ())
    gain = shown / contrast
    return last._replace(black=middle - level / gain, gain=gain)


def _fit(image: Any, whites: tuple[float, ...]) -> Levels:
    values = _sorted_sample(image, 256)
    low, high = (float(values[0]), float(values[-1])) if values.size else (0.0, 0.0)
    for white in whites:
        if low >= 0 and high <= white and high - low >= white / 4:
            return Levels(image.dtype, 0.0, 255 / white)
    room = (high - low) / 4 or max(abs(high), 1.0)
    black, gain = low - room, 255 / (high - low + 2 * room)
    middle, contrast = _middle_and_contrast(_sorted_sample(image, 40))
    return Levels(image.dtype, black, gain, ((middle - black) * gain, contrast, contrast * gain))


def _sorted_sample(image: Any, side: int) -> Any:
    thinned = image[:: image.shape[0] // side + 1, :: image.shape[1] // side + 1, :3]
    # NumPy copies quickest along a long last axis, and sorts 32 bits quickest.
    values = thinned.transpose(2, 0, 1).astype(np.promote_types(image.dtype, np.float32), "C").ravel()
    values.sort()
    return values if math.isfinite(values[0]) and math.isfinite(values[-1]) else values[np.isfinite(values)]


def _middle_and_contrast(values: Any) -> tuple[float, float]:
    """By deciles, so that something hot in a corner changes neither."""
    if not values.size:
        return 0.0, 0.0
    tenth = values.size // 10
    return float(values[values.size // 2]), float(values[~tenth]) - float(values[tenth])
