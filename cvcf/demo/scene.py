"""A balloon drifts toward a panning camera and passes behind a tree."""

from collections.abc import Iterator

import cv2
import numpy as np

from cvcf.demo import artwork

WIDTH, HEIGHT = 640, 360
FRAMES = 240
RATE = 30.0
_PAN = 120  # How far the hills move, in pixels; the tree is nearer and moves further.
_MARGIN = 8


def true_boxes() -> np.ndarray:
    """The balloon's (x, y, w, h) in each frame, hidden or not. Its size doubles."""
    time = np.linspace(0, 1, FRAMES)
    w = 44 * 2**time
    h = 1.3 * w
    centre_x = 80 + 480 * time
    centre_y = 190 - 30 * time - 35 * np.sin(2 * np.pi * time)
    return np.column_stack([centre_x - w / 2, centre_y - h / 2, w, h])


def render_frames() -> Iterator[np.ndarray]:
    """The scene's 8-bit BGR frames; the same on every call."""
    rng = np.random.default_rng(0)
    hills = artwork.landscape(WIDTH + _PAN + _MARGIN, HEIGHT + 2 * _MARGIN, rng)
    tree = artwork.tree(84, 320, rng)
    grain = 2 * rng.standard_normal((2 * HEIGHT, WIDTH, 3), np.float32)
    for time, (x, y, w, h) in zip(np.linspace(0, 1, FRAMES), true_boxes(), strict=True):
        sway = 2 * np.sin(9 * time)
        shift = np.array([[1, 0, -_PAN * time], [0, 1, sway - _MARGIN]])
        frame = cv2.warpAffine(hills, shift, (WIDTH, HEIGHT))
        _paste(frame, artwork.balloon(round(w), round(h)), x, y, w, h)
        _paste(frame, tree, 500 - 2 * _PAN * time, 50 + sway, tree.shape[1], tree.shape[0])
        offset = rng.integers(HEIGHT)
        yield cv2.add(frame, grain[offset : offset + HEIGHT], dtype=cv2.CV_8U)


def _paste(frame: np.ndarray, sprite: np.ndarray, x: float, y: float, w: float, h: float) -> None:
    """Blend the sprite into a sub-pixel box whose top left corner lies in the frame."""
    left, top = int(x), int(y)
    region = frame[top : int(y + h) + 2, left : int(x + w) + 2]
    placement = np.array([[w / sprite.shape[1], 0, x - left], [0, h / sprite.shape[0], y - top]])
    layer = cv2.warpAffine(sprite, placement, region.shape[1::-1])
    region[:] = region * (1 - layer[..., 3:]) + layer[..., :3]
