"""dlib's ``correlation_tracker``, without dlib: ``from cvcf.compat import dlib``."""

import copy
import math
from typing import Any, Unpack

import cv2
import numpy as np

from cvcf.boxes import Box, Pose, beside, checked_box
from cvcf.compat.rectangles import drectangle, edges_of, point, rectangle
from cvcf.confidence.judge import TRUSTED
from cvcf.patches import Frame
from cvcf.tracking.keywords import Keywords, spelt_out
from cvcf.tracking.tracker import create

__all__ = ["correlation_tracker", "drectangle", "point", "rectangle"]

# Programs compare the ratio with about 7, so no value lies near that.
_LOST_RATIOS, _FOUND_RATIOS = (0.0, 4.0), (10.0, 25.0)
_NEAR = 0.2  # Of the box's sides: a guess this close in place and size says nothing new.


class correlation_tracker:
    """One of cvcf's trackers behind dlib's interface. Frames are RGB or gray; dlib's own rectangles fit."""

    @spelt_out
    def __init__(self, name: str = "fast", **settings: Unpack[Keywords]) -> None:
        """The tracker of this name, with some settings changed."""
        self._tracker = create(name, **settings)
        self._box: Box | None = None

    def start_track(self, image: Any, bounding_box: Any) -> None:
        """Forget everything and learn the target in a rectangle."""
        box = _box_of(bounding_box)
        self._tracker.init(_bgr(image), box)
        self._box = box

    def update(self, image: Any, guess: Any = None) -> float:
        """Find the target in the next frame, looking first around ``guess`` if given.

        Returns the score on the scale of dlib's peak-to-sidelobe ratio: 10 to 25 if the target is found,
        and 0 to 4 if it is lost.
        """
        if self._box is None:
            raise RuntimeError("You must call start_track() first before calling update().")
        image, tracker = _bgr(image), self._tracker
        box = None if guess is None else checked_box(_box_of(guess), Frame(image).size)
        if box and not _is_near(box, tracker.box) and (score := self._found_around(image, box)) is not None:
            found = True
        else:
            found, score = tracker.update(image)[0], tracker.getTrackingScore()
        self._box = box if box and not found else tracker.box
        threshold = tracker.settings.loss_threshold
        scores, ratios = ((threshold, 1), _FOUND_RATIOS) if found else ((0, threshold), _LOST_RATIOS)
        return float(np.interp(score, scores, ratios))

    def get_position(self) -> drectangle:
        """The best guess, lost or not; empty before ``start_track``."""
        x, y, width, height = self._box or (0, 0, 0, 0)
        return drectangle(x, y, x + width - 1, y + height - 1)

    def _found_around(self, image: Any, guess: Box) -> float | None:
        """The score, if the target is there. A wrong guess must teach nothing, so a copy looks first."""
        scout, own, wanted = (
            copy.deepcopy(self._tracker),
            Pose.from_box(self._tracker.box),
            Pose.from_box(guess),
        )
        # It sees the frame moved so that the guess lies where it expects the target.
        zoom = math.sqrt(wanted.width / own.width * wanted.height / own.height)
        across, down = wanted.x - zoom * own.x, wanted.y - zoom * own.y
        to_frame = np.array([[zoom, 0, across + (zoom - 1) / 2], [0, zoom, down + (zoom - 1) / 2]])
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, image.shape[1::-1]
        found, _ = scout.update(cv2.warpAffine(image, to_frame, size, None, flags, cv2.BORDER_REPLICATE))
        if not found or scout.getTrackingScore() < TRUSTED:  # A correction is taken on trust.
            return None
        x, y, width, height = (zoom * value for value in scout.box)
        x, y = x + across, y + down
        if x >= size[0] or y >= size[1] or x + width <= 0 or y + height <= 0:
            return None
        self._tracker.correct(image, (x, y, width, height))
        return scout.getTrackingScore()


def _is_near(a: Box, b: Box) -> bool:
    growth = math.log(a[2] / b[2] * a[3] / b[3]) / 2
    return beside(Pose.from_box(a), Pose.from_box(b), _NEAR) and abs(growth) < _NEAR


def _box_of(given: Any) -> Box:
    left, top, right, bottom = edges_of(given)
    return left, top, right - left + 1, bottom - top + 1


def _bgr(image: Any) -> Any:
    """A view, so that only the pixels around the target are ever read."""
    Frame(image)
    return image[:, :, 2::-1] if image.ndim == 3 else image
