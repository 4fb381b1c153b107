"""One path between two keyframes, from a forward and a backward pass.

Each pass ends on the other's keyframe, which shows whether it kept the target and how far it drifted.
"""

from typing import NamedTuple

import numpy as np

from cvcf.pipeline.rows import Estimate

_SAME_OBJECT = 0.1  # The overlap above which two boxes are taken to be on one object.
_LEAST_RISK = 0.05  # Of a frame with a perfect score, beside 1 for a score of 0.
_LEAST_MISS = 0.1  # What a pass that ends exactly on the keyframe is still taken to be off by.
_LOST_UNDER = 0.5
_TINY = 1e-9


class _Leg(NamedTuple):
    """A pass, judged by how it ended. A pose is a centre, the logarithms of the sides, and an angle."""

    poses: np.ndarray
    found: np.ndarray
    scores: np.ndarray
    revised_scores: np.ndarray
    weights: np.ndarray


def combine(forward: list[Estimate], backward: list[Estimate]) -> list[Estimate]:
    """Both passes come in the frames' order, from one keyframe to the other, and each starts at angle 0."""
    ahead = _judged(forward, backward[-1])
    back = _Leg(*(array[::-1] for array in _judged(backward[::-1], forward[0])))
    share = back.weights / (ahead.weights + back.weights)
    back_wins = (back.found > ahead.found) | ((back.found == ahead.found) & (share > 0.5))
    both = ahead.found & back.found
    agree = both & (_overlap(ahead.poses, back.poses) > _SAME_OBJECT)

    # The angles are made to meet where the one pass hands over to the other.
    handover = np.argmax(back_wins)
    back.poses[:, 4] += ahead.poses[handover, 4] - back.poses[handover, 4]
    poses = ahead.poses + np.where(agree, share, back_wins)[:, None] * (back.poses - ahead.poses)

    scores = np.where(back_wins, back.revised_scores, ahead.revised_scores)
    scores = np.where(both, np.minimum(scores, np.maximum(share, 1 - share)), scores)
    scores = np.where(agree, np.maximum(ahead.scores, back.scores), scores)
    sides = np.exp(poses[:, 2:4])
    columns = np.column_stack([poses[:, :2] - sides / 2, sides, scores, poses[:, 4]]).tolist()
    path = []
    for index, (x, y, w, h, score, angle) in enumerate(columns):
        winner = (backward if back_wins[index] else forward)[index]
        found = winner.found and score >= min(winner.score, _LOST_UNDER)
        path.append(Estimate((x, y, w, h), found, score, angle, winner.spread))
    return path


def _judged(estimates: list[Estimate], goal: Estimate) -> _Leg:
    poses, end = _poses(estimates), _poses([goal])
    found, scores = np.array([e.found for e in estimates]), np.array([e.score for e in estimates])
    # Whatever went wrong most likely did so where the score was low. This is its share so far.
    risk = np.cumsum([0, *(_LEAST_RISK + 1 - scores[1:])])
    risk /= risk[-1]
    overlap = _overlap(poses[-1:], end)[0]
    arrived = found[-1] and overlap > _SAME_OBJECT
    if arrived:
        miss, sides = (end - poses[-1])[0], np.exp(poses[:, 2:4])
        poses[:, :2] += risk[:, None] * miss[:2] * sides / sides[-1]
        poses[:, 2:4] += risk[:, None] * miss[2:4]
    on_target = scores if arrived else scores * (1 - risk)
    variance = risk * (_LEAST_MISS - np.log(max(overlap, _SAME_OBJECT))) ** 2
    weights = (found * on_target + _TINY) / (variance + _TINY)
    # A pass that ends lost has claimed nothing that is known to be false.
    return _Leg(poses, found, scores, on_target if found[-1] else scores, weights)


def _poses(estimates: list[Estimate]) -> np.ndarray:
    boxes = np.array([estimate.box for estimate in estimates], float)
    angles = [estimate.angle for estimate in estimates]
    return np.column_stack([boxes[:, :2] + boxes[:, 2:] / 2, np.log(boxes[:, 2:]), angles])


def _overlap(poses: np.ndarray, others: np.ndarray) -> np.ndarray:
    sides, other_sides = np.exp(poses[:, 2:4]), np.exp(others[:, 2:4])
    reach = (sides + other_sides) / 2 - np.abs(poses[:, :2] - others[:, :2])
    shared = np.minimum(reach, np.minimum(sides, other_sides)).clip(0).prod(1)
    return shared / (sides.prod(1) + other_sides.prod(1) - shared)
