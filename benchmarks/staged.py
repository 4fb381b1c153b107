"""Short scenes made from a video's pictures, of kinds that the datasets lack."""

import cv2
import numpy as np
from disturbances import ABSENT, BEFORE, Boxes, Clip, Image, slide

_SIZE = (320, 240)
_PARTLY, _WHOLLY = 0.5, 0.95  # Shares of the target that are covered.


def scenery(frames: list[Image], truth: Boxes, random: np.random.Generator) -> Clip:
    """Benchmarks' targets move against their background, but users also follow things that stand still.

    This is the target, or any other spot, in one picture that a noisy camera pans over or rests on.
    """
    at = random.choice(np.flatnonzero(np.isfinite(truth[:, 0])))
    size, sides = np.array(frames[at].shape[1::-1]), truth[at, 2:]
    centre = truth[at, :2] + sides / 2
    if random.random() < 0.5:
        centre, sides = random.uniform(0.2, 0.8, 2) * size, random.uniform(25, 90, 2)
    zoom, speed = min(60 / sides.max(), 1), random.choice([0, 1, 4])
    picture, sides = (
        cv2.resize(frames[at], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA),
        sides * zoom,
    )
    path = (160, 120) + 12 * speed * np.sin(np.outer(np.arange(45), random.uniform(-0.12, 0.12, 2)))
    views = []
    for position in path:
        move = np.column_stack([np.eye(2), position - centre * zoom])
        views.append(cv2.warpAffine(picture, move, _SIZE, borderMode=cv2.BORDER_REPLICATE))
    return Clip(
        _noisy(views, random), np.column_stack([path - sides / 2, np.tile(sides, (len(path), 1))]), range(0)
    )


def passage(frames: list[Image], truth: Boxes, other: list[Image], random: np.random.Generator) -> Clip:
    """The target's picture moves behind something that stands still, and comes out again."""
    width, height = np.maximum(truth[0, 2:] / truth[0, 2:].max() * random.uniform(30, 56), 12).astype(int)
    sprite, ground = cv2.resize(_first_look(frames, truth), (width, height)), cv2.resize(other[0], _SIZE)
    wall = cv2.resize(random.permutation([ground, cv2.resize(frames[-1], _SIZE)])[0][::-2, ::-2], _SIZE)
    speed, start, stop = width * random.uniform(0.05, 0.16), 140, 140 + int(width * random.uniform(1.2, 2))
    xs = np.arange(
        max(start - width - 20 * speed, 0), min(stop + 10 * speed, _SIZE[0] - width), speed
    ).astype(int)
    views = [ground.copy() for _ in xs]
    for view, x in zip(views, xs, strict=True):
        view[90 : 90 + height, x : x + width] = sprite
        view[60:180, start:stop] = wall[60:180, start:stop]
    covered = (np.minimum(xs + width, stop) - np.maximum(xs, start)) / width
    absent, unclear = (np.flatnonzero(covered > share) for share in (_WHOLLY, _PARTLY))
    boxes = np.array([(x, 90, width, height) for x in xs], float)
    return Clip(
        _noisy(views, random), boxes, range(absent[0], absent[-1] + 1), range(unclear[0], unclear[-1] + 1)
    )


def flight(
    frames: list[Image], truth: Boxes, other: list[Image], random: np.random.Generator, thinning: float = 0.35
) -> Clip:
    """An oval of the target's picture flies over other scenery, and spins and tumbles on its way."""
    ground, sides = cv2.resize(other[0], _SIZE), random.uniform(0.7, 1, 2) * random.uniform(18, 60)
    sprite = cv2.resize(_first_look(frames, truth), (64, 64), interpolation=cv2.INTER_AREA)
    oval = cv2.circle(np.zeros((64, 64), np.float32), (32, 32), 31, 1.0, -1)
    spin, tumble = random.uniform(-0.12, 0.12), random.uniform(0, 0.25)
    paces, views, boxes = random.uniform(-0.003, 0.003, 2) * sides, [], []
    for now in range(60):
        centre = (160, 120) + (120, 80) * np.sin(now * paces)
        cos, sin = np.cos(spin * now), np.sin(spin * now)
        shape = (
            np.array([[cos, -sin], [sin, cos]]) * sides * (1, 1 - thinning + thinning * np.cos(tumble * now))
        )
        move = np.column_stack([shape / 64, centre - shape.sum(axis=1) / 2])
        picture, cover = (cv2.warpAffine(part, move, _SIZE) for part in (sprite, oval))
        views.append(cv2.blendLinear(picture, ground, cover, 1 - cover))
        extent = np.linalg.norm(shape, axis=1)
        boxes.append((*centre - extent / 2, *extent))
    return Clip(_noisy(views, random), np.array(boxes), range(0))


def experiment(frames: list[Image], truth: Boxes, other: list[Image], random: np.random.Generator) -> Clip:
    """As in a laboratory: a plainly coloured disc flies before a backdrop, and turns its edge to us."""
    backdrop = cv2.resize(
        other[0], (side := int(random.choice([1, 3, 12])), side), interpolation=cv2.INTER_AREA
    )
    colour = random.uniform(30, 255, 3)
    disc = cv2.circle(
        np.full((64, 64, 3), colour, np.uint8), (32, 32), 20, list(colour * random.uniform(0.4, 1)), 4
    )
    return flight([disc], np.array([[0, 0, 64, 64]]), [backdrop], random, random.uniform(0.3, 0.44))


def covering(frames: list[Image], truth: Boxes, other: list[Image], random: np.random.Generator) -> Clip:
    """Something slides over a target that stands still, whose surround goes on matching."""
    still, length = scenery(frames, truth, random), BEFORE + ABSENT
    if random.random() < 0.7:  # Blotches of the target's own colours are the hardest to tell from it.
        colours = _first_look(still.frames, still.truth).reshape(-1, 3) * random.uniform(0.5, 1)
        blotches = random.choice(colours, random.integers(6, 20, 2)).astype(np.uint8)
        other = [cv2.resize(blotches, _SIZE, interpolation=cv2.INTER_CUBIC)]
    return slide(still.frames[:length], still.truth[:length], other, int(random.integers(5, 11)))


def generated(random: np.random.Generator) -> tuple[list[Image], Boxes, list[Image]]:
    """A picture, its box and another picture, of random colours as in simulations and test cards."""

    def blotches(size: tuple[int, int], grain: float, gain: float) -> Image:
        coarse = random.uniform(0, 255 * gain, (int(size[1] / grain) + 2, int(size[0] / grain) + 2, 3))
        return cv2.resize(coarse.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)

    picture, other = (blotches(_SIZE, random.uniform(8, 50), random.uniform(0.4, 1)) for _ in range(2))
    width, height = random.integers(28, 60, 2).tolist()
    picture[90 : 90 + height, 130 : 130 + width] = blotches((width, height), random.uniform(4, 12), 1)
    return [picture], np.array([[130.0, 90, width, height]]), [other]


def _first_look(frames: list[Image], truth: Boxes) -> Image:
    left, top = np.maximum(truth[0, :2], 0).astype(int)
    return frames[0][top : top + int(truth[0, 3]) + 1, left : left + int(truth[0, 2]) + 1]


def _noisy(views: list[Image], random: np.random.Generator) -> list[Image]:
    noise = random.normal(0, random.uniform(0.5, 4), (_SIZE[1] + 60, _SIZE[0], 3)).round().astype(np.int8)
    return [cv2.add(view, noise[random.integers(60) :][: _SIZE[1]], dtype=cv2.CV_8U) for view in views]
