"""The window on a source that comes only once."""

from cvcf.pipeline.editor.controls import Controls
from cvcf.pipeline.rendering.overlay import Trails
from cvcf.pipeline.rows import Row
from cvcf.pipeline.targets.streamed import with_keyframes
from cvcf.video import Picture, Source


class Monitor:
    """A pause freezes the picture, while a live source goes on. Without `show`, Enter closes the window."""

    def __init__(self, controls: Controls, source: Source, show: bool) -> None:
        self._controls, self._source, self._show = controls, source, show
        self._trails = Trails()
        self._time: float | None = None

    def watch(self, picture: Picture, tracked: list[Row]) -> bool:
        """Show a picture for as long as the user wants. False if the run is to stop."""
        controls, live = self._controls, self._source.live
        if self._time is None and live and not controls.tracks:
            controls.state = "playing"
        seconds = 0 if live or self._time is None else picture.time - self._time
        self._time = picture.time
        self._trails.extend(tracked)
        controls.history.clear()  # Earlier rows are written.
        while self._show or controls.state != "finishing":
            rows = with_keyframes(tracked, controls.tracks, picture)
            controls.show(picture, rows, self._trails, more_keys="Right: step")
            others = list(controls.handle(picture, rows, seconds))
            if controls.state != "paused" or {"right", "."}.intersection(others):
                break
        if controls.state == "finishing" and not self._show:
            controls.window.close()
        return controls.state != "stopped"
