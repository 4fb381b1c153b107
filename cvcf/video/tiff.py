"""Multi-page TIFF files. tifffile knows what microscopes put in them, and OpenCV has the decompressors."""

from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np
lazy import tifffile

TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
_BATCH_BYTES = 64 << 20  # OpenCV walks from the first page on every call, so it is asked for many.


def as_frame(image: np.ndarray) -> np.ndarray:
    """8-bit gray becomes BGR, which every tracker takes. Deeper images stay as they are."""
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.dtype == np.uint8 and image.ndim == 2 else image


class Stack:
    """The frames of a TIFF file: its pages, without thumbnails. `rate` is ImageJ's, if it stored one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with tifffile.TiffFile(path) as file:
                first, series = file.pages.first, file.series[0]
                self._pages = [index for index, page in enumerate(file.pages) if not page.aspage().is_reduced]
                imagej = file.imagej_metadata or {}
                # A page that points to another beyond the end of the file.
                file.filehandle.seek(file.pages.next_page_offset or 0)
                self._cut_off = any(file.filehandle.read(file.tiff.offsetsize))
        except tifffile.TiffFileError, IndexError:
            raise ValueError(f"{path} is not a TIFF image, or is damaged") from None
        axes = {axis: size for axis, size in series.sizes.items() if axis not in first.axes and size > 1}
        if len(axes) > 1:
            sizes = " × ".join(f"{size} ({tifffile.TIFF.AXES_NAMES[axis]})" for axis, size in axes.items())
            raise ValueError(f"{path} is a hyperstack of {sizes}; save one channel and one slice as a stack")
        # Past 4 GB ImageJ writes one page, with the other frames' pixels behind it.
        self._raw = tifffile.memmap(path, mode="r") if series.is_truncated else None
        self._batch = max(1, _BATCH_BYTES // max(first.nbytes, 1))
        interval = imagej.get("finterval") if imagej.get("tunit", "sec") in ("s", "sec") else None
        self.rate: float | None = 1 / interval if interval else None

    def __len__(self) -> int:
        return len(self._pages if self._raw is None else self._raw)

    def frames(self, start: int = 0) -> Generator[np.ndarray]:
        if self._raw is not None:
            for page in self._raw[start:]:
                page = page[..., ::-1] if page.ndim == 3 else page
                yield as_frame(np.array(page, page.dtype.newbyteorder("=")))
            return
        for first in range(start, len(self), self._batch):
            wanted = self._pages[first : first + self._batch]
            count = wanted[-1] - wanted[0] + 1
            _, images = cv2.imreadmulti(str(self._path), wanted[0], count, flags=AS_STORED)
            for index, number in enumerate(wanted, first):
                if number - wanted[0] >= len(images):
                    raise ValueError(f"{self._path} is damaged after {index} frames")
                yield as_frame(images[number - wanted[0]])
        if self._cut_off:
            raise ValueError(f"{self._path} is truncated: it breaks off after {len(self)} frames")
