import cv2
import numpy as np
import pytest

import cvcf
from tests.scenes import drifting, overlap

FRAMES, BOXES = drifting(5)


class Sliding:
    def init(self, image, box):
        self.box = box

    def update(self, image):
        self.box = np.add(self.box, (2.3, 1.4, 0, 0))
        return True, self.box


@pytest.mark.contrib
def test_a_tutorials_table_of_trackers_runs_in_one_container():
    names = ["CSRT", "KCF", "Boosting", "MIL", "TLD", "MedianFlow", "MOSSE"]
    table = {name: getattr(cvcf.legacy, f"Tracker{name}_create") for name in names}
    for name in set(names) - {"KCF"}:
        assert table[name] is getattr(cv2.legacy, f"Tracker{name}_create") and f"Tracker{name}" in dir(
            cvcf.legacy
        )
    multi, alone = cvcf.legacy.MultiTracker_create(), cv2.legacy.TrackerMedianFlow_create()
    trackers = [table[name]() for name in ("MedianFlow", "KCF", "CSRT", "MOSSE")]
    for tracker in (*trackers, cv2.TrackerCSRT_create(), cvcf.create(), Sliding()):
        assert multi.add(tracker, FRAMES[0], BOXES[0]) is True
    alone.init(FRAMES[0], BOXES[0])
    assert multi.add(alone, FRAMES[0], BOXES[0]) is False
    for frame, true in zip(FRAMES[1:], BOXES[1:], strict=True):
        ok, boxes = multi.update(frame)
        assert ok and boxes.shape == (7, 4) and all(overlap(box, true) > 0.6 for box in boxes)
        assert tuple(boxes[0]) == alone.update(frame)[1]


def test_a_missing_name_says_why(monkeypatch):
    with pytest.raises(AttributeError, match="TrackerNone_create"):
        cvcf.legacy.TrackerNone_create()
    monkeypatch.delattr(cv2, "legacy", raising=False)
    with pytest.raises(AttributeError, match="opencv-contrib-python"):
        cvcf.legacy.TrackerCSRT_create()


def test_any_tracker_in_a_multi_tracker_is_confirmed_by_detections():
    multi, own = cvcf.MultiTracker(), Sliding()
    multi.add(FRAMES[0], BOXES[0], own)
    assert multi[0] is own
    targets = multi.update(FRAMES[1], cvcf.Detections(xywh=np.add(BOXES[1], 3)))
    assert list(targets) == [0] and targets[0].guess == pytest.approx(BOXES[1]) and targets[0].score == 1
    assert multi.update(None)[0][:3] == (False, (0, 0, 0, 0), 0)
    with pytest.raises(ValueError, match="already follows"):
        multi.add(FRAMES[0], BOXES[0], own)
    for wrong in (Sliding, "fast"):
        with pytest.raises(TypeError, match="init and update"):
            multi.add(FRAMES[0], BOXES[0], wrong)
