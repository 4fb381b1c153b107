"""Image files and TIFF stacks as sources."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

from cvcf.video.folders import frame_files
from cvcf.video.images import read_image
from cvcf.video.sources.base import Picture, Source
from cvcf.video.tiff import Stack

_MOST_THREADS = 4  # An image takes several times as long to decode as to track.


class ImageSource(Source):
    """A folder of images, or those that a pattern names."""

    def __init__(self, path: Path, fps: float | None) -> None:
        super().__init__(fps)
        self.files = frame_files(path)
        self.name, self.count = str(path), len(self.files)

    def pictures(self, start: int = 0) -> Generator[Picture]:
        threads = min(cv2.getNumThreads(), _MOST_THREADS)
        with ThreadPoolExecutor(threads, "cvcf-decode") as pool:
            images = pool.map(read_image, self.files[start:], buffersize=threads)
            for index, image in enumerate(images, start):
                yield Picture(index, index * self.interval, image, self.files[index])


class StackSource(Source):
    def __init__(self, path: Path, fps: float | None) -> None:
        super().__init__(fps)
        self._stack, self.files = Stack(path), [path]
        self.name, self.count, self.rate = str(path), len(self._stack), self._stack.rate

    def pictures(self, start: int = 0) -> Generator[Picture]:
        for index, image in enumerate(self._stack.frames(start), start):
            yield Picture(index, index * self.interval, image)
