"""How the caller's box sits on the pose that the model follows."""

import math
from typing import NamedTuple

from cvcf.boxes import Box, Pose, RotatedBox


class Framing(NamedTuple):
    """A detector draws its boxes in its own way, and a box may be too small to sample. Either way the
    model keeps its own pose, and the box keeps these offsets and sides, in fractions of that pose's box.
    """

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def between(cls, pose: Pose, box: Box) -> Framing:
        x, y, width, height = pose.to_box()
        return cls((box[0] - x) / width, (box[1] - y) / height, box[2] / width, box[3] / height)

    def box(self, pose: Pose) -> Box:
        x, y, width, height = pose.to_box()
        return (x + self.x * width, y + self.y * height, self.width * width, self.height * height)

    def rotated_box(self, pose: Pose) -> RotatedBox:
        x, y, width, height = self.box(pose)
        sides = (self.width * pose.width, self.height * pose.height)
        return (x + width / 2, y + height / 2), sides, math.degrees(math.remainder(pose.angle, math.tau))

    def pose(self, like: Pose, box: Box) -> Pose:
        """A pose of the given one's shape whose box has this box's centre and area."""
        _, _, width, height = self.box(like)
        factor = math.sqrt(box[2] / width * box[3] / height)
        resized = like.scaled(factor, factor)
        now, wanted = Pose.from_box(self.box(resized)), Pose.from_box(box)
        return resized._replace(x=like.x + wanted.x - now.x, y=like.y + wanted.y - now.y)
