"""Image files and folders of them."""

import re
from pathlib import Path

import cv2
import numpy as np

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)


def image_files(folder: Path) -> list[Path]:
    """The folder's images in natural order (2.jpg before 10.jpg), without hidden files. May be empty."""
    images = (
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    )
    return sorted(images, key=_natural_order)


def read_image(path: Path) -> np.ndarray:
    """One image as 8-bit BGR."""
    # cv2.imread hides why it failed, and cannot open non-ASCII paths on Windows.
    encoded = np.frombuffer(path.read_bytes(), np.uint8)
    image = cv2.imdecode(encoded, cv2.IMREAD_COLOR) if encoded.size else None
    if image is None:
        raise ValueError(f"{path} is not an image, or is damaged")
    return image


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
