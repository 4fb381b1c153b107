"""Geometry of labels. Boxes are (n, 4) as x, y, w, h; polygons are (n, corners, 2); NaN means none."""

import numpy as np


def is_box(boxes: np.ndarray) -> np.ndarray:
    """Which rows are finite and have an area."""
    return np.isfinite(boxes).all(axis=-1) & (boxes[..., 2] > 0) & (boxes[..., 3] > 0)


def corners(boxes: np.ndarray) -> np.ndarray:
    """Boxes as polygons, clockwise from the top left."""
    return boxes[..., None, :2] + boxes[..., None, 2:] * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def polygon_area(polygons: np.ndarray) -> np.ndarray:
    """By the shoelace formula."""
    x, y = polygons[..., 0], polygons[..., 1]
    return np.abs((x * np.roll(y, 1, axis=-1) - y * np.roll(x, 1, axis=-1)).sum(axis=-1)) / 2


def upright_boxes(polygons: np.ndarray) -> np.ndarray:
    """Each polygon's bounding box, shrunk about its centre to the polygon's area."""
    low, high = polygons.min(axis=-2), polygons.max(axis=-2)
    with np.errstate(invalid="ignore", divide="ignore"):
        size = (high - low) * np.sqrt(polygon_area(polygons) / (high - low).prod(axis=-1))[..., None]
    return np.concatenate([(low + high - size) / 2, size], axis=-1)


def box_overlap(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union, row by row; 0 where either is no box."""
    low = np.maximum(boxes[..., :2], others[..., :2])
    high = np.minimum(boxes[..., :2] + boxes[..., 2:], others[..., :2] + others[..., 2:])
    shared = np.maximum(high - low, 0).prod(axis=-1)
    union = boxes[..., 2:].prod(axis=-1) + others[..., 2:].prod(axis=-1) - shared
    overlap = np.divide(shared, union, out=np.zeros_like(shared), where=is_box(boxes) & is_box(others))
    return np.minimum(overlap, 1)  # Rounding can lift equal boxes over the last threshold.


def centre_error(boxes: np.ndarray, others: np.ndarray, unit: np.ndarray | int = 1) -> np.ndarray:
    """Distance between centres, row by row. `unit` is the length in pixels of 1 across and 1 down."""
    offset = boxes - others
    return np.linalg.norm((offset[..., :2] + offset[..., 2:] / 2) / unit, axis=-1)


def polygon_overlap(box: np.ndarray, polygon: np.ndarray) -> float:
    """The exact intersection over union of one box and one polygon."""
    inside = polygon
    for axis in (0, 1):
        inside = _cut(inside, inside[:, axis] - box[axis])
        inside = _cut(inside, box[axis] + box[axis + 2] - inside[:, axis])
    shared = polygon_area(inside)
    return float(shared / (box[2] * box[3] + polygon_area(polygon) - shared))


def _cut(polygon: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The part of a polygon where `depth`, linear along each edge, is not negative."""
    kept = []
    for end in range(len(polygon)):
        start = end - 1
        if depth[start] * depth[end] < 0:
            share = depth[start] / (depth[start] - depth[end])
            kept.append(polygon[start] + share * (polygon[end] - polygon[start]))
        if depth[end] >= 0:
            kept.append(polygon[end])
    return np.reshape(kept, (-1, 2))


def pixel_overlap(region: np.ndarray, other: np.ndarray, frame_size: tuple[int, int]) -> float:
    """VOT's overlap: the share of the frame's pixels in either region that are in both.

    A region is a box, (4,), or a convex polygon, (corners, 2). Coordinates are rounded first.
    """
    if not (np.isfinite(region).all() and np.isfinite(other).all()):
        return 0.0
    width, height = frame_size
    outlines = [_pixel_outline(region), _pixel_outline(other)]
    heights = np.concatenate(outlines)[:, 1]
    rows = np.arange(max(heights.min(), 0), min(heights.max() + 1, height))[:, None]
    starts, stops = np.clip([_row_spans(outline, rows) for outline in outlines], 0, width).swapaxes(0, 1)
    shared = np.maximum(stops.min(axis=0) - starts.max(axis=0), 0).sum()
    union = np.maximum(stops - starts, 0).sum() - shared
    return float(shared / union) if union else 0.0


def _pixel_outline(region: np.ndarray) -> np.ndarray:
    """Corners that are themselves pixels of the region; none if it covers no pixel."""
    region = np.round(region)
    if region.ndim == 2:
        return region
    return corners(region - (0, 0, 1, 1)) if is_box(region) else np.full((1, 2), -1.0)


def _row_spans(outline: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the first column inside a convex outline and the one after the last."""
    x, y = outline.T
    next_x, next_y = np.concatenate([outline[1:], outline[:1]]).T
    crosses = (rows - y) * (rows - next_y) <= 0
    columns = np.floor(x + (rows - y) * (next_x - x) / np.where(next_y == y, 1, next_y - y))
    return np.where(crosses, columns, np.inf).min(axis=1), np.where(crosses, columns + 1, -np.inf).max(axis=1)
