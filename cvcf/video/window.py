"""A window that shows pictures and reports keys, clicks and drags."""

import subprocess
import sys
from typing import NamedTuple

import cv2
import numpy as np

from cvcf.boxes import IntBox

_TITLE = "cvcf"
_LARGEST_START_SIZE = (1280, 800)
_SMALLEST_DRAG = 3  # Pixels; less is a click.
# The codes of X11, Windows and macOS.
_KEYS = {
    "escape": (27,),
    "enter": (10, 13, 0xFF8D),
    "backspace": (8, 127, 0xFF08),
    "delete": (0xFFFF, 0x2E0000, 0xF728),
    "left": (0xFF51, 0x250000, 0xF702),
    "up": (0xFF52, 0x260000, 0xF700),
    "right": (0xFF53, 0x270000, 0xF703),
    "down": (0xFF54, 0x280000, 0xF701),
    "home": (0xFF50, 0x240000, 0xF729),
    "end": (0xFF57, 0x230000, 0xF72B),
}
_KEY_NAMES = {code: name for name, codes in _KEYS.items() for code in codes}


class Gesture(NamedTuple):
    """The mouse, from where its button went down to where it is or came up."""

    start: tuple[int, int]
    end: tuple[int, int]

    def box(self, size: tuple[int, int]) -> IntBox | None:
        """What it encloses of a picture in the top left corner; None for a click."""
        left, top = np.minimum(self.start, self.end).clip(0, size).tolist()
        right, bottom = np.maximum(self.start, self.end).clip(0, size).tolist()
        box = (left, top, right - left, bottom - top)
        return box if min(box[2:]) >= _SMALLEST_DRAG else None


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
    """It opens with its first picture. Use it on the main thread. `held` is the gesture under way."""

    def __init__(self) -> None:
        self._opened = False
        self._events: list[str | Gesture] = []
        self.held: Gesture | None = None

    def show(self, picture: np.ndarray) -> None:
        if not self._opened:
            height, width = picture.shape[:2]
            zoom = min(1, _LARGEST_START_SIZE[0] / width, _LARGEST_START_SIZE[1] / height)
            cv2.namedWindow(_TITLE, cv2.WINDOW_NORMAL | cv2.WINDOW_GUI_NORMAL)
            cv2.resizeWindow(_TITLE, round(width * zoom), round(height * zoom))
            cv2.setMouseCallback(_TITLE, self._on_mouse)
            self._opened = True
        cv2.imshow(_TITLE, picture)

    def wait(self, seconds: float) -> list[str | Gesture]:
        """Finished gestures, and keys by name or lower-case character. Closing the window is "escape"."""
        code = cv2.waitKeyEx(max(1, round(1000 * seconds)))
        try:
            closed = cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) == 0
        except cv2.error:  # Qt forgets everything when its last window is closed.
            closed = True
        if closed:
            self._events.append("escape")
        elif code >= 0:
            # GTK puts the state of Num Lock and the like into the upper bits.
            name = _KEY_NAMES.get(code) or _KEY_NAMES.get(code & 0xFFFF)
            self._events.append(name or chr(code & 0xFFFF).lower())
        events, self._events = self._events, []
        return events

    def close(self) -> None:
        if self._opened:
            cv2.destroyAllWindows()
            cv2.waitKey(1)  # The window goes only when its events are handled.
            self._opened = False

    def _on_mouse(self, event: int, x: int, y: int, _flags: int, _data: object) -> None:
        if event in (cv2.EVENT_LBUTTONDOWN, cv2.EVENT_LBUTTONDBLCLK):
            self.held = Gesture((x, y), (x, y))
        elif self.held:
            self.held = Gesture(self.held.start, (x, y))
            if event == cv2.EVENT_LBUTTONUP:
                self._events.append(self.held)
                self.held = None
