"""From FFmpeg's frames to upright arrays with times."""

import threading
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial

import cv2
import numpy as np
lazy import av
lazy from av.container import InputContainer
lazy from av.video.reformatter import VideoReformatter

from cvcf.video.sources.base import Look, Picture
lazy from cvcf._numeric.resampling import Matrix
lazy from cvcf.patches import Planes

_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")  # FFmpeg plays a .txt file as a scrolling terminal.
_SPARE_IMAGES = 4
# The shares of red and blue in luma, by FFmpeg's codes: BT.709, unspecified, BT.601 twice, and BT.2020.
_LUMA_SHARES = {1: (0.2126, 0.0722), **dict.fromkeys((2, 5, 6), (0.299, 0.114)), 9: (0.2627, 0.0593)}
_FULL_RANGE = 2


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The first video that is not cover art, set to decode on every core unless OpenCV is held to one."""
    for stream in container.streams.video:
        is_cover = stream.disposition & av.stream.Disposition.attached_pic
        if stream.cctx and stream.cctx.name not in _TEXT_CODECS and not is_cover:
            stream.cctx.thread_type = "AUTO"
            stream.cctx.thread_count = 1 if cv2.getNumThreads() == 1 else 0
            return stream
    raise ValueError(f"{name} is not a video")


def audio_stream(container: InputContainer) -> av.AudioStream | None:
    return next((stream for stream in container.streams.audio if stream.cctx and stream.cctx.channels), None)


def header_rate(stream: av.VideoStream) -> float | None:
    return float(stream.average_rate or stream.guessed_rate or 0) or None


def decode_sound(packet: av.Packet, origin: float) -> Iterator[av.AudioFrame]:
    """With `origin` seconds as time 0. A bad packet leaves a gap."""
    with suppress(av.InvalidDataError):
        for frame in packet.decode():
            if frame.pts is not None:
                frame.pts -= round(origin / float(frame.time_base))
            yield frame


class Developer:
    """Makes pictures of a stream's frames, going by its first for time 0 and for which way is up."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame, interval: float, retime: bool) -> None:
        self._tick, self._interval, self._retime = float(stream.time_base), interval, retime
        self.origin = (first.best_effort_timestamp or 0) * self._tick
        self._last, self._jumps = -interval, 0.0
        self._spare: deque[av.VideoFrame] = deque(maxlen=_SPARE_IMAGES)
        self._reformatter, self._reformatting = VideoReformatter(), threading.Lock()
        # A player moves the pixel (x, y) to (ax + cy, bx + dy).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._flips = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        aspect = stream.sample_aspect_ratio
        pixel_aspect = Fraction(aspect.numerator, aspect.denominator) if aspect else Fraction(1)
        self.look = Look(
            pixel_aspect ** (-1 if self._transposed else 1), first.color_primaries, first.color_trc
        )

    def picture(self, index: int, frame: av.VideoFrame) -> Picture:
        time, stamp = self._last + self._interval, frame.best_effort_timestamp
        if self._retime:
            time = index * self._interval
        elif stamp is not None:
            stamped = stamp * self._tick - self.origin + self._jumps
            if stamped > self._last:
                time = stamped
            elif stamped < self._last - 1:  # The clock was reset, as where two recordings are joined.
                self._jumps += time - stamped
            else:
                time = self._last + self._interval / 100
        self._last = time
        planes = partial(self._planes, frame) if _is_plain(frame) else None
        return Picture(index, time, partial(self._image, frame), planes=planes)

    def _planes(self, frame: av.VideoFrame) -> Planes:
        across, down = (-1 if flipped else 1 for flipped in self._flips)
        stored = (np.ndarray((p.height, p.width), np.uint8, p, 0, (p.line_size, 1)) for p in frame.planes)
        y, cb, cr = ((plane.T if self._transposed else plane)[::down, ::across] for plane in stored)
        is_full = frame.color_range == _FULL_RANGE or frame.format.name == "yuvj420p"
        return Planes((y, cb, cr), _matrix(frame.colorspace, is_full))

    def _image(self, frame: av.VideoFrame) -> np.ndarray:
        bits = frame.format.components[0].bits
        if frame.format.name.startswith("gray") and bits > 8:  # Thermal and microscope video keeps its depth.
            image = self._converted(frame, "grayf32le" if bits > 16 else "gray16le")
        elif frame.width % 16:  # PyAV cannot convert these into a frame of ours.
            image = self._converted(frame, "bgr24")
        else:
            image = self._bgr(frame)
        if self._transposed:
            image = cv2.transpose(image)
        across, down = self._flips
        return cv2.flip(image, -1 if across and down else int(across)) if across or down else image

    def _converted(self, frame: av.VideoFrame, format: str) -> np.ndarray:
        with self._reformatting:
            return self._reformatter.reformat(frame, format=format, threads=1).to_ndarray().copy()

    def _bgr(self, frame: av.VideoFrame) -> np.ndarray:
        """Into memory that an earlier image is done with: fresh pages cost twice the conversion."""
        try:
            canvas = self._spare.pop()
        except IndexError:
            canvas = None
        if canvas is None or (canvas.width, canvas.height) != (frame.width, frame.height):
            canvas = av.VideoFrame(frame.width, frame.height, "bgr24")
        with self._reformatting:
            self._reformatter.reformat_to(frame, canvas, threads=1)
        memory = np.frombuffer(canvas.planes[0], np.uint8)  # Every view of the image keeps this alive.
        weakref.finalize(memory, self._spare.append, canvas)
        rows = memory.reshape(frame.height, -1)[:, : 3 * frame.width]
        return np.ascontiguousarray(rows).reshape(frame.height, frame.width, 3)


def _is_plain(frame: av.VideoFrame) -> bool:
    """Whether `Planes` can stand for the frame, as they can for most video."""
    return (
        frame.format.name in ("yuv420p", "yuvj420p")
        and frame.colorspace in _LUMA_SHARES
        and frame.width % 2 == frame.height % 2 == 0
        and frame.planes[1].line_size == frame.planes[2].line_size > 0
    )


@cache
def _matrix(colorspace: int, is_full: bool) -> Matrix:
    red, blue = _LUMA_SHARES[colorspace]
    black, lumas, chromas = (0, 255, 255) if is_full else (16, 219, 224)
    shares = np.array([1 - blue, -blue * (1 - blue), -red * (1 - red), 1 - red]) * 2 * 255 / chromas
    shares[1:3] /= 1 - red - blue
    return (black, *(round(8192 * share) for share in (255 / lumas, *shares)))  # type: ignore[return-value]
