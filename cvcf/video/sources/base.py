"""What every source of frames offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import av

from cvcf.video.images import to_bgr
lazy from cvcf.patches import Planes

DEFAULT_RATE = 30.0
TIME_SLACK = 5e-4  # Seconds. A time that was printed to the millisecond still names its frame.
_BACKWARD_BYTES = 256 << 20

# A dataclass or NamedTuple would import the lazy names in its annotations at once.
type _PlanesOf = Callable[[], Planes]
type _Samples = Generator[av.AudioFrame | None]


@dataclass(eq=False)
class Picture:
    """A frame with its number, and its time in seconds since the source's first frame."""

    index: int
    time: float
    pixels: np.ndarray | Callable[[], np.ndarray] = field(repr=False)
    file: Path | None = None
    planes: _PlanesOf | None = field(default=None, repr=False)
    """The decoder's own frame, where a tracker can read it."""

    @property
    def image(self) -> np.ndarray:
        """8-bit BGR, or a deep image as it was stored. A video's frame is converted on first use."""
        pixels = self.pixels  # Once, since another thread may be converting it too.
        self.pixels = image = pixels() if callable(pixels) else pixels
        return image

    def canvas(self) -> np.ndarray:
        """The picture as 8-bit BGR that is the caller's own to draw on."""
        pixels = self.pixels
        return to_bgr(pixels()) if callable(pixels) else to_bgr(pixels).copy()

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        height, width = (self.planes().planes[0] if self.planes else self.image).shape[:2]
        return width, height

    @property
    def for_tracker(self) -> Planes | np.ndarray:
        """What gives a tracker the same patches as `image`, without converting the whole frame."""
        return self.planes() if self.planes else self.image


class Sound(NamedTuple):
    """Decoded sound on the pictures' clock. A live source yields None while no more has arrived."""

    channels: int
    frames: _Samples


class Look(NamedTuple):
    """What a player must know to show a video's pixels; the codes are FFmpeg's, where 2 is unspecified."""

    pixel_aspect: Fraction = Fraction(1)
    primaries: int = 2
    transfer: int = 2


class Source(ABC):
    """`fps`, if given, replaces the source's own timing.

    `rate` and `count` are the header's word, or None. `name` is safe to print. `files` are those read.
    """

    name: str
    rate: float | None = None
    count: int | None = None
    files: Sequence[Path] = ()
    look = Look()
    seekable = True
    live = False
    dropped = 0

    def __init__(self, fps: float | None) -> None:
        self.fps = fps

    @property
    def interval(self) -> float:
        """The usual seconds between frames."""
        return 1 / (self.fps or self.rate or DEFAULT_RATE)

    @abstractmethod
    def pictures(self, start: int = 0) -> Generator[Picture]:
        """The frames from `start` on. A source that is not seekable gives them once."""

    def length(self) -> int:
        """The exact number of frames of a seekable source."""
        return self.count or 0

    def index_at(self, seconds: float) -> int:
        """The first frame of a seekable source at or after a time."""
        return math.ceil((seconds - TIME_SLACK) / self.interval)

    def sound(self, start: float) -> Sound | None:
        """The sound from about `start` seconds on, if there is any."""
        return None

    def close(self) -> None:  # noqa: B027
        """Let go of a device or a connection."""

    def picture(self, index: int) -> Picture:
        (picture,) = self.between(index, index)
        return picture

    def between(self, first: int, last: int) -> Generator[Picture]:
        """The frames from `first` to `last`, both included; backward if `last` is the earlier."""
        if first <= last:
            with closing(self.pictures(first)) as pictures:
                for picture in pictures:
                    yield picture
                    if picture.index == last:
                        return
            raise ValueError(f"{self.name} is damaged: its frame {last} cannot be decoded")
        # Video decodes only forward, so it is read a stretch at a time.
        length = max(1, _BACKWARD_BYTES // self._frame_bytes())
        for top in range(first, last - 1, -length):
            stretch = list(self.between(max(top - length + 1, last), top))
            while stretch:
                yield stretch.pop()

    def _frame_bytes(self) -> int:
        """The memory that a picture takes while it waits."""
        return self.picture(0).image.nbytes


def converted(pictures: Iterable[Picture]) -> Iterator[Picture]:
    """The same pictures ready for a tracker, so that the thread that reads does that work too."""
    for picture in pictures:
        _ = picture.for_tracker
        yield picture
