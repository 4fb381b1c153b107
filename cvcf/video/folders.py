"""Which files of a folder are frames, and in what order."""

import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
PATTERN = re.compile(r"%(0?\d*)d")

_DECIMAL = r"(?<!\d[.,])(?<!\d)\d+[.,](\d+)(?![.,]?\d)"  # Not a part of 2027.01.05.
_MINUS = r"(?<![^_ ])-(?=\d)"


def image_files(folder: Path) -> list[Path]:
    """The folder's frames in the order of their numbers: 2.jpg before 10.jpg, 1.25.png before 1.5.png.

    Hidden files and strays, such as cover.jpg among img001.png and its like, are left out. May be empty.
    """
    images = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    ]
    return _in_order(_without_strays(images))


def frame_files(source: Path) -> list[Path]:
    """The one series of frames that a folder holds, or that a pattern such as `img/%06d.png` names."""
    if not source.is_dir():
        return _matching(source)
    files = image_files(source)
    if not files:
        inner = [child for child in sorted(source.iterdir()) if child.is_dir() and image_files(child)]
        raise ValueError(f"{source} holds no images" + (f"; did you mean {inner[0]}?" if inner else ""))
    numbered: dict[tuple[str, ...], Path] = {}
    for path in files:
        numbers = tuple(re.findall(rf"(?:{_MINUS})?\d+", path.stem))
        if numbers and numbered.setdefault(numbers, path) != path:
            raise ValueError(
                f"{source} holds more than one series of images: {numbered[numbers].name} and {path.name} "
                "have the same number; move one away, or name the other by a pattern such as img%04d.png"
            )
    return files


def _matching(pattern: Path) -> list[Path]:
    before, width, after = PATTERN.split(pattern.name, maxsplit=1)
    name = re.compile(rf"{re.escape(before)}(\d{{{int(width or 1)},}}){re.escape(after)}")
    found = [
        (int(match[1]), path) for path in pattern.parent.iterdir() if (match := name.fullmatch(path.name))
    ]
    if not found:
        raise ValueError(f"no file matches {pattern}")
    return [path for _, path in sorted(found)]


def _without_strays(images: list[Path]) -> list[Path]:
    """Strays are named each in its own way, beside a majority that is numbered under one name."""
    names = {path: re.split(r"\d", path.stem.casefold())[0].strip(" _-.(") for path in images}
    ranked = Counter(names.values()).most_common()
    if len(ranked) < 2 or ranked[1][1] > 1 or ranked[0][1] < len(ranked):
        return images
    return [path for path in images if names[path] == ranked[0][0]]


def _in_order(images: list[Path]) -> list[Path]:
    fractions = {fraction for path in images for fraction in re.findall(_DECIMAL, path.stem)}
    # Beside 1.9, the name 1.10 is a count: no program writes that zero in one decimal and not in another.
    counted = len(set(map(len, fractions))) > 1 and any(re.fullmatch(r"\d+0", part) for part in fractions)
    number = r"\d+" if counted else _DECIMAL.replace(r"(\d+)", r"\d+") + r"|\d+"
    # High-speed cameras number the frames before the trigger from below zero.
    signed = len({bool(re.search(_MINUS, path.stem)) for path in images}) > 1
    splitter = re.compile(f"((?:{_MINUS})?(?:{number}))" if signed else f"({number})")

    def order(path: Path) -> tuple[list[str | Decimal], str]:
        parts = splitter.split(path.stem.casefold())
        return [Decimal(p.replace(",", ".")) if i % 2 else p for i, p in enumerate(parts)], path.name

    return sorted(images, key=order)
