"""Run trackers side by side on the demo scene."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cvcf.demo import scene
from cvcf.evaluation import Sequence, TrackerSpec
from cvcf.evaluation.running.recorder import Recorder
from cvcf.evaluation.scoring import metrics
from cvcf.evaluation.trajectory import State, Trajectory
from cvcf.video.drawing import colour_of, draw_box, draw_notes
from cvcf.video.writing import VideoWriter


class Result(NamedTuple):
    label: str
    auc: float
    lost_frames: int
    update_seconds: float | None
    """The mean over successful updates; None if there was none."""


def compare(trackers: list[TrackerSpec], video: Path, on_frame: Callable[[], None]) -> list[Result]:
    """Score one pass of each tracker, and write a video with a panel for each."""
    sequence = Sequence("demo", "video", scene.true_boxes())
    recorders = [Recorder(tracker.create, len(sequence)) for tracker in trackers]
    with VideoWriter(video, scene.RATE) as writer:
        # One thread does everything in turn, so that nothing competes with a timed update.
        for index, frame in enumerate(scene.render_frames()):
            panels = []
            for number, (tracker, recorder) in enumerate(zip(trackers, recorders, strict=True)):
                if index == 0:
                    recorder.start(frame, sequence.boxes[0])
                else:
                    recorder.update(frame)
                panels.append(_panel(frame, tracker.label, number, recorder.trajectory, index))
            picture = np.hstack(panels)
            if index == 0:
                writer.open(picture)
            writer.write(picture)
            on_frame()
    return [
        _result(tracker.label, sequence, recorder.trajectory)
        for tracker, recorder in zip(trackers, recorders, strict=True)
    ]


def _panel(frame: np.ndarray, label: str, number: int, run: Trajectory, index: int) -> np.ndarray:
    panel, colour = frame.copy(), colour_of(number)
    lost = run.states[index] == State.LOST
    if not lost:
        draw_box(panel, run.boxes[index], colour)
    draw_notes(panel, [(f"{label}: lost" if lost else label, colour)])
    if number:
        panel[:, :2] = 0
    return panel


def _result(label: str, sequence: Sequence, run: Trajectory) -> Result:
    auc = metrics.curve_scores(*metrics.curves(sequence, [run]))["auc"]
    return Result(label, auc, int(np.sum(run.states == State.LOST)), metrics.mean_update_seconds([run]))
