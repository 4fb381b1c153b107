"""From pictures and rows to a video file."""

from pathlib import Path

import numpy as np

from cvcf.pipeline.rendering.blur import Blur
from cvcf.pipeline.rendering.follow import Follow
from cvcf.pipeline.rendering.overlay import Trails, draw_rows
from cvcf.pipeline.rows import Row
from cvcf.video import Picture, Source
from cvcf.video.writing import VIDEO_CODECS, VideoWriter, check_writable


class Renderer:
    """Boxes are drawn only without `blur` and `follow`."""

    def __init__(
        self, path: Path, source: Source, blur: Blur | None, follow: Follow | None, trail: bool
    ) -> None:
        check_writable(path, VIDEO_CODECS)
        self._path, self._source, self._blur, self._follow = path, source, blur, follow
        self._trails = Trails() if trail else None
        self._writer: VideoWriter | None = None
        self._had_rows = False

    def write(self, picture: Picture, rows: list[Row]) -> None:
        """Render the next picture."""
        frame = picture.canvas()
        if self._writer is None:
            source, start = self._source, picture.time
            like = np.empty((*self._follow.size[::-1], 0)) if self._follow else frame
            self._writer = VideoWriter(self._path, 1 / source.interval)
            self._writer.open(like, source.sound(start), source.look, start)
        if self._blur:
            self._blur.apply(frame, rows)
        elif not self._follow:
            if self._trails is not None:
                self._trails.extend(rows)
            draw_rows(frame, rows, self._trails)
        for ready in self._follow.add(frame, picture.time, rows) if self._follow else [(frame, picture.time)]:
            self._writer.write(*ready)
        self._had_rows |= bool(rows)

    def close(self) -> None:
        """Finish the video, or discard it if there never was a row."""
        if self._writer is None:
            return
        with self._writer as writer:
            if not self._had_rows:
                writer.discard()
            elif self._follow:
                for ready in self._follow.finish():
                    writer.write(*ready)
