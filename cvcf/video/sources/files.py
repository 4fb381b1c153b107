"""A video file, which can be entered at any frame."""

from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cached_property
from itertools import chain, dropwhile, islice, pairwise
from pathlib import Path

lazy import av
lazy from av.container import InputContainer

from cvcf.video.sources.base import TIME_SLACK, Picture, Sound, Source
from cvcf.video.sources.decoding import Developer, audio_stream, decode_sound, header_rate, video_stream

_SEEK_LEADS = (0, 2, 20)  # Seconds. Some containers seek only roughly, and land too late.
_CHECKED_FRAMES = 16
_UNKNOWN_AVI_LENGTH = 1 << 30
_DURATION_SLACK = 0.25  # Seconds by which a whole Matroska file may fall short of its header.


class FileSource(Source):
    def __init__(self, path: Path, fps: float | None) -> None:
        super().__init__(fps)
        path.open("rb").close()  # The system says best why a file cannot be read.
        self._path, self.name, self.files = path, str(path), [path]
        with self._open() as (container, stream):
            self.rate, self._tick = header_rate(stream), float(stream.time_base)
            # AVI stores no times, and FFmpeg guesses them badly once frames are reordered.
            self._retimed = bool(fps) or (container.format.name == "avi" and stream.cctx.has_b_frames)
            seconds = (container.duration or 0) / av.time_base
            self.count = stream.frames % _UNKNOWN_AVI_LENGTH or round(seconds * (self.rate or 0)) or None

    def pictures(self, start: int = 0) -> Generator[Picture]:
        index, fault = -1, None
        with self._open() as (container, stream), closing(self._seek(start)) as sought:
            try:
                frames = _decoded(container, stream)
                if first := next(frames, None):
                    developer = Developer(stream, first, self.interval, self._retimed)
                    self.look = developer.look
                    numbered = enumerate(chain([first], frames))
                    if entry := next(sought, None):
                        numbered = enumerate(chain([entry], sought), start)
                    for index, frame in numbered:
                        picture = developer.picture(index, frame)
                        if index >= start:
                            yield picture
                else:
                    fault = "has no frame that can be decoded"
            except av.FFmpegError:
                fault = f"is damaged after {index + 1} frames"
        if self._is_truncated:
            fault = f"is truncated: it breaks off after {index + 1} frames"
        if fault:
            raise ValueError(f"{self.name} {fault}")

    def length(self) -> int:
        return len(self._stamps)

    def index_at(self, seconds: float) -> int:
        if self._retimed or not self._stamps_rise:
            return super().index_at(seconds)
        return bisect_left(self._stamps, self._stamps[0] + (seconds - TIME_SLACK) / self._tick)

    def sound(self, start: float) -> Sound | None:
        with self._open() as (container, _):
            stream = audio_stream(container)
            return Sound(stream.cctx.channels, self._sound(start)) if stream and not self.fps else None

    def _sound(self, start: float) -> Generator[av.AudioFrame | None]:
        origin = self._decoded_stamps(1)[0] * self._tick
        with self._open() as (container, _), suppress(av.FFmpegError):  # The pictures report damage.
            if start > _SEEK_LEADS[-1]:
                container.seek(round((origin + start - _SEEK_LEADS[-1]) * av.time_base))
            for packet in container.demux(audio_stream(container) or ()):
                yield from decode_sound(packet, origin)

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        try:
            container = av.open(f"file:{self._path.absolute()}", "r")  # Else "a:b.mp4" is a URL.
        except av.FFmpegError:
            raise ValueError(f"{self.name} is not a video, or is truncated or damaged") from None
        with container:
            yield container, video_stream(container, self.name)

    def _frame_bytes(self) -> int:
        with self._open() as (container, stream):
            return sum(plane.buffer_size for plane in next(_decoded(container, stream)).planes)

    def _seek(self, start: int) -> Generator[av.VideoFrame]:
        """The frames from `start` on, or none if it is better to decode from the first."""
        if not (start > _CHECKED_FRAMES and self._stamps_rise and start < len(self._stamps)):
            return
        wanted = self._stamps[start]
        for lead in _SEEK_LEADS:
            with self._open() as (container, stream):
                try:
                    container.seek(wanted - round(lead / self._tick), stream=stream)
                    packets = dropwhile(lambda packet: not packet.is_keyframe, container.demux(stream))
                    key = next(packets, None)
                except av.FFmpegError:
                    continue
                if key is None or key.pts is None or key.pts > wanted:
                    continue
                decoded = (frame for packet in chain([key], packets) for frame in packet.decode())
                frames = dropwhile(lambda frame: (frame.best_effort_timestamp or 0) < wanted, decoded)
                if (frame := next(frames, None)) and frame.best_effort_timestamp == wanted:
                    yield frame
                    yield from frames
                    return

    @cached_property
    def _stamps(self) -> list[int]:
        """Every frame's timestamp: from the packets, which is quick, if each is known to hold one frame."""
        with self._open() as (container, stream), suppress(av.FFmpegError):
            hides_frames = stream.cctx.name == "vp8"
            packets = [p.pts for p in container.demux(stream) if p.size and not p.is_discard]
            if (
                None not in packets
                and not hides_frames
                and (opening := self._decoded_stamps(_CHECKED_FRAMES))
            ):
                stamps = sorted(stamp for stamp in packets if stamp is not None and stamp >= opening[0])
                if stamps[:_CHECKED_FRAMES] == opening and len(set(stamps)) == len(stamps):
                    return stamps
        return self._decoded_stamps(None)

    def _decoded_stamps(self, most: int | None) -> list[int]:
        stamps: list[int] = []
        with self._open() as (container, stream), suppress(av.FFmpegError):
            stamps.extend(f.best_effort_timestamp or 0 for f in islice(_decoded(container, stream), most))
        return stamps

    @cached_property
    def _stamps_rise(self) -> bool:
        return bool(self._stamps) and all(a < b for a, b in pairwise(self._stamps))

    @cached_property
    def _is_truncated(self) -> bool:
        """Whether the file ends before what its index or header declares. A stream declares nothing."""
        with self._open() as (container, stream), suppress(av.FFmpegError):
            if any(entry.pos + entry.size > (container.size or 0) for entry in stream.index_entries):
                return True
            if container.format.name == "avi":
                last = max((packet.dts or 0 for packet in container.demux(stream)), default=0)
                return last + 1 < stream.frames < _UNKNOWN_AVI_LENGTH
            if "matroska" in container.format.name and container.duration_estimation_method == "stream":
                # Sound or subtitles may well outlast the pictures.
                ends = (((p.pts or 0) + (p.duration or 0)) * float(p.time_base) for p in container.demux())
                slack = max(_DURATION_SLACK, 2 / (self.rate or 1))
                return max(ends, default=0) + slack < (container.duration or 0) / av.time_base
        return False


def _decoded(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """A recording that was cut from a stream begins with packets that cannot be decoded."""
    begun = False
    for packet in container.demux(stream):
        begun |= packet.is_keyframe
        with nullcontext() if begun else suppress(av.InvalidDataError):
            yield from packet.decode()
