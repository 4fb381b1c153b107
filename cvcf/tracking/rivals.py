"""Look-alikes that were seen while the target was in view, and so cannot be it."""

import math

from cvcf.boxes import Pose

_REMEMBERED = 8
_MARGIN = 0.1
_ATTAINABLE = 0.9  # Away from every rival, a score this high always convinces.


def beside(a: Pose, b: Pose, reach: float = 1.0) -> bool:
    """Whether b's centre is within ``reach`` of a's sides from a's."""
    return math.hypot((a.x - b.x) / a.width, (a.y - b.y) / a.height) < reach


class Rivals:
    def __init__(self) -> None:
        self._seen: list[tuple[Pose, float]] = []

    def note(self, pose: Pose, score: float) -> None:
        others = [rival for rival in self._seen if not beside(rival[0], pose)]
        self._seen = [*others[1 - _REMEMBERED :], (pose, score)]

    def outdone(self, pose: Pose, score: float) -> bool:
        """Whether a candidate beats them all. One that may be a rival keeps that rival's place current."""
        for index, (place, record) in enumerate(self._seen):
            if beside(place, pose) and score < record + _MARGIN:
                self._seen[index] = (pose, record)
                return False
        return all(score >= min(record, _ATTAINABLE) for _, record in self._seen)
