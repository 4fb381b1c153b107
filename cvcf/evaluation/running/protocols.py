"""Where each benchmark starts a tracker, and when it starts it again."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from cvcf.evaluation.regions import pixel_overlap
from cvcf.evaluation.running.recorder import Recorder
from cvcf.evaluation.running.trackers import Tracker
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Trajectory

type Protocol = Literal["ope", "tre", "sre", "vot", "alov"]
PROTOCOLS = get_args(Protocol.__value__)

_TRE_RUNS = 20
_TRE_SHORTEST_RUN = 20
_SRE_SHIFTS = [(-1, 0), (1, 0), (0, -1), (0, 1)]
_SRE_CORNERS = [(-1, -1), (1, -1), (-1, 1), (1, 1)]
_SRE_SCALES = [0.8, 0.9, 1.1, 1.2]
_VOT_RESTART_DELAY = 5
VOT_REPETITIONS = 15
_VOT_IDENTICAL_REPETITIONS = 3


def run_protocol(protocol: Protocol, create: Callable[[], Tracker], sequence: Sequence) -> list[Trajectory]:
    """Every run that the protocol asks for on one sequence."""
    if protocol == "vot":
        return _repeat_with_restarts(create, sequence)
    return [one_pass(create, sequence, start, box) for start, box in starts(protocol, sequence)]


def starts(protocol: Protocol, sequence: Sequence) -> list[tuple[int, np.ndarray]]:
    """The first frame and box of each run."""
    labelled = np.flatnonzero(sequence.labelled)
    first = int(labelled[0])
    if protocol == "tre":
        last = max(int(np.sum(labelled <= len(sequence) - _TRE_SHORTEST_RUN)), 1)
        picks = [run * last // (_TRE_RUNS - 1) for run in range(_TRE_RUNS - 1)] + [last - 1]
        return [(int(frame), sequence.boxes[frame]) for frame in labelled[picks]]
    if protocol == "sre":
        return [(first, box) for box in _perturbed(sequence.boxes[first], sequence.frame_size)]
    return [(first, sequence.boxes[first])]


def one_pass(create: Callable[[], Tracker], sequence: Sequence, start: int, box: np.ndarray) -> Trajectory:
    """Track from `box` in the frame `start` to the sequence's end."""
    recorder = Recorder(create, len(sequence) - start)
    frames = sequence.frames(start)
    recorder.start(next(frames), box)
    for frame in frames:
        recorder.update(frame)
    return recorder.trajectory


def with_restarts(create: Callable[[], Tracker], sequence: Sequence) -> Trajectory:
    """VOT's supervised run: no overlap is a failure, and a new tracker starts five frames later."""
    recorder = Recorder(create, len(sequence))
    labelled = sequence.labelled
    restart: int | None = 0
    for index, frame in enumerate(sequence.frames()):
        if restart is None:
            box = recorder.update(frame)
            if labelled[index] and pixel_overlap(box, sequence.regions[index], sequence.frame_size) == 0:
                recorder.fail()
                restart = index + _VOT_RESTART_DELAY
        elif index >= restart and labelled[index]:
            recorder.start(frame, sequence.boxes[index])
            restart = None
        else:
            recorder.skip()
    return recorder.trajectory


def _repeat_with_restarts(create: Callable[[], Tracker], sequence: Sequence) -> list[Trajectory]:
    runs = [with_restarts(create, sequence) for _ in range(_VOT_IDENTICAL_REPETITIONS)]
    if not all(np.array_equal(run.boxes, runs[0].boxes, equal_nan=True) for run in runs):
        runs += [with_restarts(create, sequence) for _ in range(VOT_REPETITIONS - len(runs))]
    return runs


def _perturbed(box: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
    """SRE's twelve first boxes: four shifted, four with a corner pushed out, four scaled.

    They are in whole pixels, rounded as in OTB's toolkit: 1-based, and halves away from zero.
    """

    def rounded(values: np.ndarray) -> np.ndarray:
        return np.trunc(values + np.copysign(0.5, values))

    low, size = box[:2] + 1, box[2:]
    boxes = [(low + np.ceil(0.1 * size) * way, size) for way in _SRE_SHIFTS]
    for way in _SRE_CORNERS:
        first = rounded(low + 0.1 * size * np.minimum(way, 0))
        boxes.append((first, rounded(low + size - 1 + 0.1 * size * np.maximum(way, 0)) - first + 1))
    boxes += [(low + size / 2 - scale * size / 2, scale * size) for scale in _SRE_SCALES]
    lows, sizes = rounded(np.array(boxes)).swapaxes(0, 1)
    lows = np.clip(lows, 1, frame_size) - 1
    return np.hstack([lows, np.clip(sizes, 1, frame_size - lows)])
