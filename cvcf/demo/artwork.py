"""Procedural pictures for the demo scene. Images are float32 BGR in 0..255; sprites add alpha in 0..1."""

import cv2
import numpy as np

_HAZE = np.array([228, 208, 188], np.float32)
_GORE_COLOURS = np.array([(45, 50, 205), (60, 190, 240), (225, 232, 238), (150, 85, 35)], np.float32)
_GORES = 12


def landscape(width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    """Clouds over ranges of hills that fade with distance."""
    rows = np.arange(height, dtype=np.float32)[:, None]
    image = _mix((205, 140, 80), _HAZE, np.broadcast_to(rows / (0.4 * height), (height, width)))
    clouds = cv2.resize(_fractal(width // 3, height, 40, 0.55, rng), (width, height))
    image = _mix(image, (250, 248, 246), 0.6 * clouds)
    ranges = (  # Height of the ridge, haze, and the two colours of the ground.
        (0.24, 0.45, (105, 100, 100), (245, 240, 235)),
        (0.40, 0.28, (55, 85, 60), (115, 130, 140)),
        (0.60, 0.12, (35, 75, 45), (80, 140, 125)),
        (0.84, 0.00, (35, 90, 60), (70, 155, 140)),
    )
    for level, haze, dark, light in ranges:
        ridge = height * (level + 0.045 * _fractal(width, 1, 170, 0.5, rng))
        relief = _fractal(width, height, 70, 0.55, rng)
        slope = np.gradient(relief, axis=1) + np.gradient(relief, axis=0)
        ground = _mix(dark, light, 0.4 + 0.45 * (relief + _fractal(width, height, 25, 0.75, rng)))
        ground *= 1 + 0.13 * (slope / slope.std())[..., None]
        image = _mix(image, ground * (1 - haze) + _HAZE * haze, rows - ridge)
    return image


def tree(width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    """A poplar lit from the left, as a sprite."""
    zoom = 2
    canvas = np.zeros((height * zoom, width * zoom, 4), np.uint8)
    for _ in range(900):
        down, across = rng.uniform(0.03, 1), rng.uniform(-1, 1)
        reach = 0.42 * np.sin(0.75 * np.pi * down) ** 0.6
        twig = zoom * np.array([width * (0.5 + across * reach), height * down])
        light = (1 - 0.4 * across) * rng.uniform(0.55, 1.2)
        for x, y in twig + zoom * rng.normal(0, (2.5, 5), (14, 2)):
            colour = np.array([38, 92, 58]) * light * rng.uniform(0.75, 1.25)
            cv2.circle(canvas, (int(x), int(y)), 3, (*colour, 255), cv2.FILLED)
    return _sprite(canvas, width, height)


def balloon(width: int, height: int) -> np.ndarray:
    """A hot-air balloon that fills the sprite."""
    zoom = 2
    down = np.linspace(0, 1, height * zoom, dtype=np.float32)[:, None]
    across = np.linspace(-1, 1, width * zoom, dtype=np.float32)
    dome = np.sqrt(np.clip(1 - (down / 0.36 - 1) ** 2, 1e-6, 1))
    radius = np.where(down < 0.5, dome, np.interp(down, (0.5, 0.6, 0.84), (0.921, 0.745, 0.18)))
    side = (across / radius).astype(np.float32)
    inside = (np.abs(side) < 1) & (down < 0.84)
    longitude = np.arcsin(np.clip(side, -1, 1))
    gore = longitude * _GORES / (2 * np.pi)
    band = 2 * ((down > 0.34) & (down < 0.48))
    cloth = _GORE_COLOURS[(np.floor(gore).astype(int) + band) % len(_GORE_COLOURS)]
    light = (
        (0.6 + 0.45 * np.cos(longitude + 0.6))
        * (1.02 - 0.35 * down)
        * (0.88 + 0.12 * np.sin(np.pi * (gore % 1)))
    )
    canvas = (
        np.dstack([np.minimum(cloth * light[..., None], 255), np.full_like(side, 255)]) * inside[..., None]
    ).astype(np.uint8)

    def at(x: float, y: float) -> tuple[int, int]:
        return round(zoom * width * (1 + x) / 2), round(zoom * height * y)

    for sign in (-1, 1):
        cv2.line(canvas, at(0.17 * sign, 0.84), at(0.11 * sign, 0.92), (40, 40, 45, 255))
    cv2.rectangle(canvas, at(-0.13, 0.92), at(0.13, 1), (45, 80, 120, 255), cv2.FILLED)
    return _sprite(canvas, width, height)


def _sprite(canvas: np.ndarray, width: int, height: int) -> np.ndarray:
    """Averaging a picture drawn on transparent black gives smooth edges with premultiplied alpha."""
    sprite = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
    sprite[..., 3] /= 255
    return sprite


def _fractal(width: int, height: int, cell: float, roughness: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit variance, with detail from `cell` pixels down; each octave is `roughness` of the last."""
    noise, weight = np.zeros((height, width), np.float32), 1.0
    while cell > 1:
        grid = rng.standard_normal((int(height / cell) + 2, int(width / cell) + 2), np.float32)
        noise += weight * cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)
        cell, weight = cell / 2, weight * roughness
    return (noise - noise.mean()) / noise.std()


def _mix(under: np.ndarray | tuple, over: np.ndarray | tuple, share: np.ndarray) -> np.ndarray:
    share = np.clip(share, 0, 1)[..., None]
    return np.asarray(under, np.float32) * (1 - share) + np.asarray(over, np.float32) * share
