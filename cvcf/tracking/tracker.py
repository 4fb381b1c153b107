"""The tracking loop behind OpenCV's Tracker interface."""

from typing import Any, Unpack

from cvcf import __version__
from cvcf._numeric.arrays import Floats
from cvcf.boxes import NO_BOX, Box, Framing, IntBox, Pose, RotatedBox, checked_box, pixel_box
from cvcf.features.steps import Steps, run
from cvcf.patches import Frame, Levels, as_array
from cvcf.settings import check_choice
from cvcf.tracking.keywords import Keywords, spelt_out
from cvcf.tracking.loop import Loop
from cvcf.tracking.motion import MIN_SIDE
from cvcf.tracking.overrides import overridden
from cvcf.tracking.pickles import unpickled
from cvcf.tracking.presets import PRESETS
from cvcf.tracking.settings import Settings

TRACKER_NAMES = tuple(PRESETS)
_WHOLE = Framing(0, 0, 1, 1)


@spelt_out
def create(name: str = "fast", **settings: Unpack[Keywords]) -> Tracker:
    """A tracker by name, with some settings changed. Any weights are loaded now.

    A dotted path names any nested setting: ``**{"assistants.0.branch.filter.learning_rate": 0.01}``.
    """
    return Tracker(preset(name, **settings))


def preset(name: str, /, **settings: Any) -> Settings:
    """A named tracker's settings, with some changed."""
    check_choice("the tracker's name", name, PRESETS)
    return overridden(PRESETS[name], settings)


class Tracker:
    """Follows one target. It can be pickled or copied at any time, and serves one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        for branch in settings.branches:
            branch.layout()
        if settings.refiner:
            settings.refiner.load()
        self.settings = settings
        self._started: Loop | None = None
        self._levels: Levels | None = None
        self._framing = _WHOLE
        self._score = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickled, (type(self), __version__), vars(self)

    def init(self, image: Any, boundingBox: Any) -> None:
        """Forget everything and learn the target in ``boundingBox``: x, y, width, height in pixels."""
        frame = Frame(image)
        box = checked_box(boundingBox, frame.size)
        pose = Pose.from_box(box)._replace(width=max(box[2], MIN_SIDE), height=max(box[3], MIN_SIDE))
        self._started = Loop(self.settings, frame, pose)
        self._framing = Framing.between(pose, box)
        self._report(frame)

    def update(self, image: Any) -> tuple[bool, IntBox]:
        """The target's box in the next frame, clipped to it, or ``(False, (0, 0, 0, 0))`` if it is lost."""
        return run(self.update_steps(image))

    def update_steps(self, image: Any) -> Steps[tuple[bool, IntBox]]:
        """``update`` for callers that batch the network's work over many trackers."""
        loop = self._loop
        image = as_array(image)
        if image is None:
            self._score = 0.0
            return False, NO_BOX
        frame = Frame(image, self._levels)
        yield from loop.step(frame)
        return self._report(frame)

    def correct(self, image: Any, boundingBox: Any) -> None:
        """Go on from a detector's box, keeping what was learned. Call it after ``update`` or in its place."""
        loop = self._loop
        frame = Frame(image, self._levels)
        box = checked_box(boundingBox, frame.size)
        if loop.is_blank:
            self.init(image, box)
            return
        run(loop.place(frame, self._outline.pose(loop.pose, box)))
        self._framing = _WHOLE
        self._framing = Framing.between(Pose.from_box(self.box), box)
        self._report(frame)

    def getTrackingScore(self) -> float:
        """The probability that the latest ``box`` is on the target: that it overlaps it by 0.1 or more."""
        return self._score

    def response_map(self) -> Floats:
        """The fused response (side, side) that last found the target, centred where the tracker looked."""
        return self._loop.follower.localiser.response_map()

    def filter_maps(self) -> Floats:
        """The main filter (channels, side, side), centred on the target; for KCF, its first template."""
        return self._loop.follower.localiser.filter_maps()

    @property
    def box(self) -> Box:
        """The best guess, lost or not: sub-pixel and unclipped."""
        return self._outline.box(self._loop.pose)

    @property
    def rotated_box(self) -> RotatedBox:
        """The best guess as in ``cv2.RotatedRect``: (centre x, y), (width, height) and clockwise degrees."""
        return self._outline.rotated_box(self._loop.pose)

    @property
    def _outline(self) -> Framing:
        blend = self._loop.follower.blend
        return self._framing.within(blend.outline) if blend else self._framing

    @property
    def _loop(self) -> Loop:
        if self._started is None:
            raise RuntimeError("the tracker has no target yet: call init(image, boundingBox) first")
        return self._started

    def _report(self, frame: Frame) -> tuple[bool, IntBox]:
        self._levels = frame.levels
        self._score = self._loop.score
        return (True, pixel_box(self.box, frame.size)) if self._loop.found else (False, NO_BOX)
