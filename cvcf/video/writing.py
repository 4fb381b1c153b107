"""Write a video file, whole or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import NamedTuple, Self

import cv2
import numpy as np
lazy import av

from cvcf.video.soundtrack import Soundtrack
from cvcf.video.sources.base import Look, Sound


class Codecs(NamedTuple):
    video: str
    options: dict[str, str]
    audio: str


# x264's next preset takes twice as long, and makes rendering the slowest stage by far.
# A fixed quantiser spares its look-ahead.
_H264 = Codecs("libx264", {"preset": "ultrafast", "qp": "23"}, "aac")
VIDEO_CODECS = {
    ".mp4": _H264,
    ".mov": _H264,
    ".mkv": _H264,
    ".avi": Codecs("mjpeg", {"qmin": "3", "qmax": "3"}, "libmp3lame"),
    ".webm": Codecs("libvpx", {"deadline": "realtime", "cpu-used": "8", "crf": "6", "b": "40M"}, "libopus"),
}
_TICK = Fraction(1, 120_000)  # Every usual frame interval is a whole number of these.
_BT601 = 6  # FFmpeg's code for the matrix that cv2.cvtColor uses.


def check_writable(path: Path, suffixes: Collection[str] = ()) -> None:
    """Raise OSError if a file cannot be written at `path`, or ValueError if it lacks one of `suffixes`."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {path}: its name must end in {', '.join(suffixes)}")
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write beside `path`. It takes that name on leaving, or is deleted after an error."""
    final = path.resolve()
    if final.exists() and not final.is_file():  # Such as /dev/null.
        yield path
        return
    draft = final.with_name(f"cvcf-partial-{os.urandom(4).hex()}{path.suffix}")
    try:
        yield draft
        if draft.exists():
            draft.replace(final)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)


class VideoWriter:
    """A context manager that encodes BGR frames, resized to the size of the first.

    The frames go to a file beside `path`, which takes its place on leaving, also after an exception. So
    a file already at `path` stays if no frame was written or if writing failed.
    """

    def __init__(self, path: Path, rate: float) -> None:
        check_writable(path, VIDEO_CODECS)
        self._path, self._codecs = path, VIDEO_CODECS[path.suffix.lower()]
        self._rate = Fraction(rate).limit_denominator(1001)
        self._tick = 1 / self._rate if path.suffix.lower() == ".avi" else _TICK  # AVI has no timestamps.
        self._duration = round(1 / self._rate / self._tick)
        self._open_parts = ExitStack()
        self._soundtrack: Soundtrack | None = None
        self._stamp: int | None = None
        self._count = 0

    def open(
        self, frame: np.ndarray, sound: Sound | None = None, look: Look | None = None, start: float = 0
    ) -> None:
        """Start the encoder for frames like this one. Comes before `write`.

        The video begins at `start` seconds on the clock of `sound` and of the times given to `write`.
        """
        self._size, self._start, look = (frame.shape[1], frame.shape[0]), start, look or Look()
        draft = self._open_parts.enter_context(replacing(self._path))
        with self._undone_by_failure():
            options = {"movflags": "+faststart"} if self._path.suffix.lower() in (".mp4", ".mov") else {}
            self._container = self._open_parts.enter_context(av.open(f"file:{draft}", "w", options=options))
            stream = self._container.add_stream(self._codecs.video, self._rate, self._codecs.options)
            assert isinstance(stream, av.VideoStream)
            self._stream, codec = stream, stream.cctx
            codec.width, codec.height = (side + side % 2 for side in self._size)
            codec.pix_fmt = "yuvj420p" if self._codecs.video == "mjpeg" else "yuv420p"
            codec.time_base = stream.time_base = self._tick
            codec.thread_type = "AUTO"
            codec.sample_aspect_ratio = look.pixel_aspect
            codec.colorspace, codec.color_primaries, codec.color_trc = _BT601, look.primaries, look.transfer
            if sound:
                self._open_parts.enter_context(closing(sound.frames))
                self._soundtrack = Soundtrack(self._container, self._codecs.audio, sound, start)

    def write(self, frame: np.ndarray, time: float | None = None) -> None:
        """Without a `time` in seconds, the frames come at the writer's rate."""
        seconds = self._count / self._rate if time is None else time - self._start
        stamp = round(seconds / self._tick)
        least = max(1, round(Fraction(1, 1000) / self._tick))  # Matroska counts milliseconds.
        self._stamp = stamp if self._stamp is None else max(stamp, self._stamp + least)
        with self._undone_by_failure():
            self._encode(self._converted(frame))
            if self._soundtrack:
                self._soundtrack.write_until(float(seconds))
        self._count += 1

    def discard(self) -> None:
        """Leave `path` as it was."""
        with suppress(OSError):
            self._fail("discarded")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        with self._open_parts:
            if self._stamp is not None:
                with self._undone_by_failure():
                    self._encode(None)
                    if self._soundtrack:
                        self._soundtrack.finish(float((self._stamp + self._duration) * self._tick))

    def _converted(self, frame: np.ndarray) -> av.VideoFrame:
        width, height = self._size
        if frame.shape[:2] != (height, width):
            frame = cv2.resize(frame, self._size)
        if width % 2 or height % 2:  # Colour is stored for 2 × 2 pixels.
            frame = cv2.copyMakeBorder(frame, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        # OpenCV converts three times as fast as FFmpeg.
        frame = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420)
        planes = av.VideoFrame.from_numpy_buffer(np.asarray(frame, np.uint8), "yuv420p")
        if self._codecs.video == "mjpeg":
            planes = planes.reformat(format="yuvj420p", src_color_range="MPEG", dst_color_range="JPEG")
        planes.pts, planes.time_base = self._stamp, self._tick
        return planes

    def _encode(self, planes: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(planes):
            packet.duration = self._duration
            self._container.mux(packet)

    @contextmanager
    def _undone_by_failure(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            self._fail(error.strerror)

    def _fail(self, cause: str | None) -> None:
        self._stamp = None
        with self._open_parts:  # Unwinding with an error deletes the draft.
            raise OSError(cause) from None
