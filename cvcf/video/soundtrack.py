"""Carry a source's sound into a video that is being written."""

lazy import av
lazy from av.container import OutputContainer
lazy from av.filter import Graph

from cvcf.video.sources.base import Sound

_RATE = 48_000
_BITS_PER_CHANNEL = 96_000


class Soundtrack:
    """Encodes `sound` from `start` seconds on. Gaps become silence, so that it stays in step."""

    def __init__(self, container: OutputContainer, codec: str, sound: Sound, start: float) -> None:
        self._container, self._frames, self._start = container, sound.frames, start
        self._layout = "mono" if sound.channels == 1 else "stereo"
        options = {"aac_coder": "fast"} if codec == "aac" else {}
        stream = container.add_stream(codec, _RATE, options, layout=self._layout)
        assert isinstance(stream, av.AudioStream)
        stream.cctx.bit_rate = _BITS_PER_CHANNEL * min(sound.channels, 2)
        self._stream = stream
        self._graph: Graph | None = None
        self._kind: tuple[object, ...] = ()
        self._samples = 0

    def write_until(self, seconds: float) -> None:
        """Go on to at least `seconds` after the start, as far as the source has come."""
        while self._samples < seconds * _RATE and (frame := next(self._frames, None)):
            if frame.pts is not None:
                frame.pts -= round(self._start / float(frame.time_base))
                if (frame.time or 0) + frame.samples / frame.sample_rate <= 0:
                    continue
            graph = self._graph_for(frame)
            graph.push(frame)
            while True:
                try:
                    even = graph.pull()
                except BlockingIOError:
                    break
                assert isinstance(even, av.AudioFrame)
                self._samples += even.samples
                self._container.mux(self._stream.encode(even))

    def finish(self, seconds: float) -> None:
        self.write_until(seconds)
        self._container.mux(self._stream.encode(None))

    def _graph_for(self, frame: av.AudioFrame) -> Graph:
        """A broadcast changes its channels or rate midway, which a graph cannot follow."""
        kind = (frame.format.name, frame.layout.name, frame.sample_rate)
        if self._graph is None or kind != self._kind:
            first = round(self._samples * frame.sample_rate / _RATE)
            self._graph, self._kind = (graph := Graph()), kind
            graph.link_nodes(
                graph.add_abuffer(frame),
                graph.add("aresample", f"{_RATE}:async=1:min_hard_comp=0.02:first_pts={first}"),
                graph.add("aformat", f"sample_fmts=fltp:channel_layouts={self._layout}"),
                graph.add("abuffersink"),
            ).configure()
        return self._graph
