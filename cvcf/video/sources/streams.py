"""Sources that come once, at their own pace: cameras, stdin and the network."""

import errno
import re
import threading
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path

import cv2
lazy import av

from cvcf.video.sources.base import Picture, Sound, Source
from cvcf.video.sources.decoding import Developer, audio_stream, decode_sound, header_rate, video_stream

STDIN = "-"
URL = re.compile(r"[a-z][a-z\d+.-]+://|(rtsp|http)s?:", re.IGNORECASE)

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_STALE = 0.25  # Seconds that a live frame may wait for the tracker.
_QUEUED_FRAMES = 8
_QUEUED_LIVE_FRAMES = 32
_QUEUED_SOUND = 4096  # Packets; over a minute.


class _Pushed(Source):
    """A thread receives the frames, so that a stall is noticed and a live source is never held up."""

    seekable = False

    def __init__(self, fps: float | None, timeout: float) -> None:
        super().__init__(fps)
        self._timeout = timeout
        self._queue: deque[tuple[float, Picture]] = deque()
        self._changed = threading.Condition()
        self._ended = self._closed = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._receive, name="cvcf-receive", daemon=True)

    @abstractmethod
    def _arrivals(self) -> Generator[Picture]: ...

    def pictures(self, start: int = 0) -> Generator[Picture]:
        self._thread.start()
        last = -1
        try:
            while picture := self._take(first=last < 0):
                self.dropped += max(picture.index - max(last + 1, start), 0)
                last = picture.index
                if last >= start:
                    yield picture
        finally:
            self.close()
        if self._error or last < 0:
            raise self._error or ValueError(f"{self.name} has no frame that can be decoded")

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        if self._thread.is_alive():
            self._thread.join(0.5)  # It may be stuck in a read, which cannot be called off.

    def _arrival_time(self, index: int) -> float:
        """For frames that bring no time with them."""
        if index == 0:
            self._began = time.monotonic()
        return index / self.fps if self.fps else time.monotonic() - self._began

    def _take(self, first: bool) -> Picture | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._queue or self._ended, self._timeout):
                raise TimeoutError(f"{self.name} sent no frame for {self._timeout:g} s")
            # The first frame is the one that the boxes were given for.
            while self.live and not first and len(self._queue) > 1:
                if time.monotonic() - self._queue[0][0] < _STALE:
                    break
                self._queue.popleft()
            self._changed.notify_all()
            return self._queue.popleft()[1] if self._queue else None

    def _receive(self) -> None:
        try:
            with closing(self._arrivals()) as pictures:
                for picture in pictures:
                    with self._changed:
                        self._changed.wait_for(
                            lambda: self.live or self._closed or len(self._queue) < _QUEUED_FRAMES
                        )
                        if self._closed:
                            return
                        if len(self._queue) == _QUEUED_LIVE_FRAMES:
                            del self._queue[1]
                        self._queue.append((time.monotonic(), picture))
                        self._changed.notify_all()
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()


class CameraSource(_Pushed):
    live = True

    def __init__(self, device: int | str, fps: float | None, timeout: float) -> None:
        super().__init__(fps, timeout)
        self.name = f"camera {device}"
        self._capture = cv2.VideoCapture(device)  # Here, since macOS asks for leave on the main thread only.
        if not self._capture.isOpened():
            raise OSError(f"cannot open {self.name}")
        self.rate = max(self._capture.get(cv2.CAP_PROP_FPS), 0) or None

    def _arrivals(self) -> Generator[Picture]:
        try:
            for index in count():
                if (image := self._capture.read()[1]) is None:
                    raise OSError(f"{self.name} stopped sending frames")
                yield Picture(index, self._arrival_time(index), image)
        finally:
            self._capture.release()


class StreamSource(_Pushed):
    """Stdin, a named pipe or a URL. What it holds is known once the first picture has come."""

    def __init__(self, address: str | Path, fps: float | None, timeout: float) -> None:
        super().__init__(fps, timeout)
        self._url, self.name = "fd:", "stdin"
        if isinstance(address, Path):
            self._url, self.name = f"file:{address.absolute()}", str(address)
        elif address != STDIN:
            scheme, rest = address.split(":", 1)
            if (scheme := scheme.lower()) not in _SCHEMES:
                raise ValueError(f"cannot read a {scheme}:// URL, only {', '.join(_SCHEMES)}")
            self._url, self.name = f"{scheme}:{rest}", _without_secrets(scheme, rest)
        self._channels = 0
        self._sound: deque[av.AudioFrame] = deque(maxlen=_QUEUED_SOUND)

    def sound(self, start: float) -> Sound | None:
        def arrived() -> Generator[av.AudioFrame | None]:
            while True:
                yield self._sound.popleft() if self._sound else None

        return Sound(self._channels, arrived()) if self._channels and not self.fps else None

    def _arrivals(self) -> Generator[Picture]:
        # UDP loses packets. The short analysis spares a wait of five seconds before the first frame.
        options = {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000"}
        verb = "open"
        try:
            with av.open(self._url, "r", options=options, timeout=2 * self._timeout) as container:
                verb = "go on reading"
                yield from self._decoded(container)
        except av.FFmpegError as error:  # Its own text holds the whole URL.
            raise OSError(f"cannot {verb} {self.name}: {error.strerror}") from None

    def _decoded(self, container: av.container.InputContainer) -> Generator[Picture]:
        video, audio = video_stream(container, self.name), audio_stream(container)
        # A file on a web server, like a pipe, can wait for us.
        is_file = container.duration or (container.format.name != "hls" and (container.size or 0) > 0)
        self.live = self._url.startswith("rtsp") or (self._url.startswith("http") and not is_file)
        if self.live:
            video.cctx.thread_type = "SLICE"  # Each frame thread adds a frame of delay.
        self.rate, self._channels = header_rate(video), audio.cctx.channels if audio else 0
        untimed = self.live and container.format.flags & av.format.Flags.no_timestamps.value  # Motion JPEG.
        developer, numbers = None, count()
        waiting: deque[av.Packet] = deque(maxlen=_QUEUED_SOUND)
        for packet in self._packets(container.demux(*filter(None, (video, audio)))):
            if packet and packet.stream is audio:
                waiting.append(packet)
            while developer and waiting:
                self._sound.extend(decode_sound(waiting.popleft(), developer.origin))
            try:
                frames = video.decode(packet) if packet is None or packet.stream is video else []
            except av.InvalidDataError:
                if self.live or not developer:  # Packets get lost, and a stream is joined anywhere.
                    continue
                raise
            for frame in frames:
                developer = developer or Developer(video, frame, self.interval, retime=bool(self.fps))
                self.look = developer.look
                picture = developer.picture(next(numbers), frame)
                if untimed:
                    picture.time = self._arrival_time(picture.index)
                yield picture

    def _packets(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet | None]:
        """An HTTP stream of unknown length ends by hanging up, which FFmpeg takes for an error."""
        try:
            yield from packets
        except av.FFmpegError as error:
            if not (self.live and error.errno == errno.EIO):
                raise
            yield None  # For the frames still in the decoder.


def _without_secrets(scheme: str, rest: str) -> str:
    """Only the host: cameras take passwords before it, in the path and in the query."""
    plain = re.fullmatch(r"//(?:[^/?#]*@)?((?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?)(?:[/?#][^@]*)?", rest)
    return f"{scheme}://{plain[1]}" if plain else f"the {scheme} stream"
