"""Small generated videos with exact answers."""

import cv2
import numpy as np

SIZE = (320, 240)


def texture(seed, width, height, grain=6):
    noise = np.random.default_rng(seed).integers(
        0, 256, (height // grain + 2, width // grain + 2, 3), np.uint8
    )
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def paste(frame, sprite, box, degrees=0.0):
    x, y, w, h = box
    rows, columns = sprite.shape[:2]
    turn = np.radians(degrees)
    linear = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * [w / columns, h / rows]
    shift = [x + w / 2 - 0.5, y + h / 2 - 0.5] - linear @ [(columns - 1) / 2, (rows - 1) / 2]
    placement = np.column_stack([linear, shift])
    size = frame.shape[1::-1]
    mask = cv2.warpAffine(np.ones((rows, columns), np.float32), placement, size)[..., None]
    layer = cv2.warpAffine(sprite, placement, size, borderMode=cv2.BORDER_REPLICATE)
    return (frame * (1 - mask) + layer * mask).round().astype(np.uint8)


def background(size=SIZE):
    return texture(1, *size, grain=16) // 3 + 70


def scene(box, size=SIZE, degrees=0.0):
    return paste(background(size), texture(2, 48, 48, grain=8), box, degrees)


def drifting(count=12, growth=1.0):
    """Frames and true boxes of a target that moves down and right."""
    boxes = []
    for i in range(count):
        w, h = 44 * growth**i, 36 * growth**i
        boxes.append((110 + 2.3 * i - w / 2, 90 + 1.4 * i - h / 2, w, h))
    return [scene(box) for box in boxes], boxes


def overlap(a, b):
    w = max(min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0]), 0)
    h = max(min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1]), 0)
    return w * h / (a[2] * a[3] + b[2] * b[3] - w * h)


def follow(tracker, frames, box):
    """Everything that a tracker says on each frame after the first."""
    tracker.init(frames[0], box)
    return [(*tracker.update(frame), tracker.box, tracker.getTrackingScore()) for frame in frames[1:]]
