"""From FFmpeg's frames to upright arrays with times."""

import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import cv2
import numpy as np
lazy import av
lazy from av.container import InputContainer

from cvcf.video.sources.base import Look, Picture

_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")  # FFmpeg plays a .txt file as a scrolling terminal.
_SPARE_IMAGES = 4


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The first video that is not cover art, set to decode on every core."""
    for stream in container.streams.video:
        is_cover = stream.disposition & av.stream.Disposition.attached_pic
        if stream.cctx and stream.cctx.name not in _TEXT_CODECS and not is_cover:
            stream.cctx.thread_type = "AUTO"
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
        return Picture(index, time, partial(self._image, frame))

    def _image(self, frame: av.VideoFrame) -> np.ndarray:
        image: np.ndarray
        bits = frame.format.components[0].bits
        if frame.format.name.startswith("gray") and bits > 8:  # Thermal and microscope video keeps its depth.
            image = frame.to_ndarray(format="grayf32le" if bits > 16 else "gray16le", threads=1).copy()
        elif frame.width % 16:  # PyAV cannot convert these into a frame of ours.
            image = frame.to_ndarray(format="bgr24", threads=1).copy()
        else:
            image = self._bgr(frame)
        if self._transposed:
            image = cv2.transpose(image)
        across, down = self._flips
        return cv2.flip(image, -1 if across and down else int(across)) if across or down else image

    def _bgr(self, frame: av.VideoFrame) -> np.ndarray:
        """Into memory that an earlier image is done with: fresh pages cost twice the conversion."""
        try:
            canvas = self._spare.pop()
        except IndexError:
            canvas = None
        if canvas is None or (canvas.width, canvas.height) != (frame.width, frame.height):
            canvas = av.VideoFrame(frame.width, frame.height, "bgr24")
        frame.reformat_to(canvas, threads=1)
        memory = np.frombuffer(canvas.planes[0], np.uint8)  # Every view of the image keeps this alive.
        weakref.finalize(memory, self._spare.append, canvas)
        rows = memory.reshape(frame.height, -1)[:, : 3 * frame.width]
        return np.ascontiguousarray(rows).reshape(frame.height, frame.width, 3)
