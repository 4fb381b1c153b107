"""What the keys and the mouse do to the targets, on any source."""

import copy
import time
from collections.abc import Iterable, Iterator
from typing import Literal

from cvcf.boxes import Box, pixel_box
from cvcf.pipeline.editor.panel import HERE, with_panel
from cvcf.pipeline.rendering.overlay import Trails, draw_rows, title
from cvcf.pipeline.rows import Row
from cvcf.pipeline.targets.keyframes import Track
from cvcf.video import Picture
from cvcf.video.drawing import Colour, draw_box
from cvcf.video.window import Gesture, Window, missing_display

_IDLE = 0.03  # Seconds between pictures while paused.
_KEYS = "Space: play or pause   Enter: finish   T: trail   Backspace: undo   Esc: stop here"


class Controls:
    """Edits `tracks` in place. In the state "finishing" the video plays, and the run ends with it."""

    def __init__(self, tracks: dict[int, Track], trail: bool) -> None:
        if cause := missing_display():
            raise OSError(f"cannot open a window: {cause}; give --box x,y,w,h and leave out --show")
        self.tracks, self.trail = tracks, trail
        self.state: Literal["paused", "playing", "finishing", "stopped"] = "finishing" if tracks else "paused"
        self.history: list[dict[int, Track]] = []
        self.window = Window()
        self._selected: int | None = None
        self._shown_at = 0.0

    def show(
        self,
        picture: Picture,
        rows: list[Row],
        trails: Trails,
        marks: Iterable[tuple[float, float, Colour]] = (),
        more_keys: str = "",
    ) -> None:
        """Put a picture in the window, with its rows and whatever is being dragged."""
        frame = picture.canvas()
        draw_rows(frame, rows, trails if self.trail else None)
        if (held := self.window.held) and held.start[1] < picture.size[1] and (box := held.box(picture.size)):
            draw_box(frame, box, HERE)
        hint = "Drag: add a target   Click it or type its number: select"
        for row in rows:
            if row.target == self._selected:
                hint = f"Drag: redraw {title(row)}   Delete or X: drop it from here on"
                if row.found:
                    draw_box(frame, pixel_box(row.box, picture.size), HERE)
        lines = [f"Frame {picture.index}, {picture.time:.2f} s   {hint}", _KEYS, more_keys]
        self.window.show(with_panel(frame, lines, marks))

    def handle(self, picture: Picture, rows: list[Row], seconds: float) -> Iterator[str | Gesture]:
        """Wait until `seconds` after the last call, and yield the events that are not about the targets."""
        events = self.window.wait(
            _IDLE if self.state == "paused" else self._shown_at + seconds - time.monotonic()
        )
        self._shown_at = time.monotonic()
        if self.window.held:
            self.state = "paused"
        for event in events:
            match event:
                case Gesture(start=(_, y)) if y < picture.size[1]:
                    self._on_gesture(event, picture, rows)
                case " ":
                    self.state = "playing" if self.state == "paused" else "paused"
                case "enter" if self.tracks:
                    self.state = "finishing"
                case "escape" | "q":
                    self.state = "stopped"
                    return
                case "t":
                    self.trail = not self.trail
                case "backspace" if self.history:
                    self.tracks.clear()
                    self.tracks.update(self.history.pop())
                    self._selected = None
                case "delete" | "x" if self._selected is not None:
                    self._edit(picture.index, None)
                case str() if event.isdecimal():
                    number = int(event)
                    self._selected = number if number in self.tracks and number != self._selected else None
                    self.state = "paused"
                case _:
                    yield event

    def _on_gesture(self, gesture: Gesture, picture: Picture, rows: list[Row]) -> None:
        self.state = "paused"
        if box := gesture.box(picture.size):
            self._edit(picture.index, box)
            return
        x, y = gesture.end
        under = [
            r for r in rows if r.found and 0 <= x - r.box[0] <= r.box[2] and 0 <= y - r.box[1] <= r.box[3]
        ]
        self._selected = min(under, key=lambda row: row.box[2] * row.box[3]).target if under else None

    def _edit(self, frame: int, box: Box | None) -> None:
        self.history.append(copy.deepcopy(self.tracks))
        number = max(self.tracks, default=-1) + 1 if self._selected is None else self._selected
        track = self.tracks.setdefault(number, Track(number))
        if box is None:
            track.keys = {at: kept for at, kept in track.keys.items() if at < frame}
            track.timed = {}
        track.keys[frame] = box
        if not any(track.keys.values()):
            del self.tracks[number]
        self._selected = None
