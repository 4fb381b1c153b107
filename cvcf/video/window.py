"""A window to watch frames and to drag boxes in."""

import subprocess
import sys
import time
from collections.abc import Iterator
from types import TracebackType
from typing import Self

import cv2
import numpy as np

from cvcf.boxes import IntBox
from cvcf.video.drawing import colour_of, draw_box, draw_notes

_TITLE = "cvcf"
_LARGEST_START_SIZE = (1280, 720)
_SMALLEST_DRAG = 3  # Pixels; less is a click.
_QUIT_KEYS = (27, ord("q"), ord("Q"))
_ACCEPT_KEYS = (10, 13, ord(" "))
_UNDO_KEYS = (8, 127)
_WHITE = (255, 255, 255)


def missing_display() -> str | None:
    """Why no window can be opened, or None if one can."""
    if not cv2.currentUIFramework():
        return "this OpenCV is a headless build"
    # Qt aborts the whole process when it cannot reach a display, so another process has to try.
    probe = [sys.executable, "-c", "import cv2; cv2.namedWindow('probe')"]
    if sys.platform == "linux" and subprocess.run(probe, capture_output=True).returncode:
        return "no display can be reached"
    return None


class Window:
    """A context manager; the window opens with its first frame. Use it on the main thread."""

    def __init__(self) -> None:
        self._opened = False
        self._shown_at = 0.0

    def play(self, frame: np.ndarray, interval: float) -> bool:
        """Show a frame until `interval` seconds after the last call ended. False if the user quits."""
        self._show(frame)
        key = self._wait(self._shown_at + interval - time.monotonic())
        self._shown_at = time.monotonic()
        return key not in _QUIT_KEYS

    def choose_frame(self, frames: Iterator[np.ndarray]) -> np.ndarray | None:
        """Play live frames until the user freezes one. None if the user quits."""
        for frame in frames:
            canvas = frame.copy()
            draw_notes(canvas, [("Space: freeze the picture   Esc: quit", _WHITE)])
            self._show(canvas)
            key = self._wait(0)
            if key in _ACCEPT_KEYS:
                return frame
            if key in _QUIT_KEYS:
                break
        return None

    def choose_boxes(self, frame: np.ndarray) -> list[IntBox]:
        """Let the user drag any number of boxes. Empty if the user quits."""
        # cv2.selectROIs prints to stdout, where the rows go, and goes on waiting when its window is closed.
        selection = _Selection(frame)
        self._show(frame)
        cv2.setMouseCallback(_TITLE, selection.on_mouse)
        while True:
            self._show(selection.picture())
            key = self._wait(0.02)
            if key in _QUIT_KEYS:
                return []
            if key in _ACCEPT_KEYS and selection.boxes:
                return list(selection.boxes)
            if key in _UNDO_KEYS:
                del selection.boxes[-1:]

    def close(self) -> None:
        if self._opened:
            cv2.destroyAllWindows()
            cv2.waitKey(1)  # The window goes only when its events are handled.
            self._opened = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _show(self, frame: np.ndarray) -> None:
        if not self._opened:
            height, width = frame.shape[:2]
            zoom = min(1, _LARGEST_START_SIZE[0] / width, _LARGEST_START_SIZE[1] / height)
            cv2.namedWindow(_TITLE, cv2.WINDOW_NORMAL | cv2.WINDOW_GUI_NORMAL)
            cv2.resizeWindow(_TITLE, round(width * zoom), round(height * zoom))
            self._opened = True
        cv2.imshow(_TITLE, frame)

    def _wait(self, seconds: float) -> int:
        """The key pressed, if any. Closing the window counts as Esc."""
        key = cv2.waitKey(max(1, round(1000 * seconds)))
        try:
            closed = cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) == 0
        except cv2.error:  # Qt forgets everything when its last window is closed.
            closed = True
        return _QUIT_KEYS[0] if closed else key


class _Selection:
    def __init__(self, frame: np.ndarray) -> None:
        self.boxes: list[IntBox] = []
        self._frame = frame
        self._anchor: tuple[int, int] | None = None
        self._dragged = (0, 0, 0, 0)

    def on_mouse(self, event: int, x: int, y: int, _flags: int, _data: object) -> None:
        height, width = self._frame.shape[:2]
        x, y = min(max(x, 0), width), min(max(y, 0), height)
        if event == cv2.EVENT_LBUTTONDOWN:
            self._anchor = (x, y)
        if self._anchor is None:
            return
        x0, y0 = self._anchor
        self._dragged = (min(x, x0), min(y, y0), abs(x - x0), abs(y - y0))
        if event == cv2.EVENT_LBUTTONUP:
            self._anchor = None
            if min(self._dragged[2:]) >= _SMALLEST_DRAG:
                self.boxes.append(self._dragged)

    def picture(self) -> np.ndarray:
        canvas = self._frame.copy()
        for index, box in enumerate([*self.boxes, self._dragged] if self._anchor else self.boxes):
            draw_box(canvas, box, colour_of(index), str(index))
        hints = ("Drag a box around each target", "Enter: track   Backspace: undo   Esc: quit")
        draw_notes(canvas, [(hint, _WHITE) for hint in hints])
        return canvas
