"""How the boxes of two lists lie on each other. Boxes are rows of left, top, width and height."""

import numpy as np

from cvcf.multi.detections import corners


def overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The intersection over union of every pair."""
    shared = _intersections(a, b)
    return shared / (_areas(a)[:, None] + _areas(b) - shared)


def coverage(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The share of each of ``a`` that lies in each of ``b``."""
    return _intersections(a, b) / _areas(a)[:, None]


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:] / 2


def _areas(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 2] * boxes[:, 3]


def _intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    one, other = corners(a)[:, None], corners(b)
    sides = np.minimum(one[..., 2:], other[:, 2:]) - np.maximum(one[..., :2], other[:, :2])
    return sides.clip(0).prod(axis=2)
