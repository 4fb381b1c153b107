"""Makes the toolkit's reports and its supervised, multistart, realtime and redetection experiments run.

Its runtimes take and return lists of objects, but these experiments were left speaking of one object.
"""

import asyncio
import atexit
from collections.abc import Callable
from typing import Any

from vot.dataset.proxy import FrameMapSequence
from vot.experiment import Experiment, MultiStartExperiment, SupervisedExperiment
from vot.experiment.multistart import find_anchors
from vot.experiment.transformer import Redetection
from vot.region import Special
from vot.tracker import ObjectQuery, OnlineTrackerRuntime, Trajectory

from vot_integration.redetection import displaced


class _Online(OnlineTrackerRuntime):
    """Gives a runtime the type and the `run` that experiments expect, and never hands it None for a list."""

    def __init__(self, runtime: Any) -> None:
        super().__init__(runtime.tracker)
        self._inner = runtime

    @property
    def multiobject(self) -> bool:
        return self._inner.multiobject

    def stop(self) -> None:
        self._inner.stop()

    def restart(self) -> None:
        self._inner.restart()

    def initialize(self, frame: Any, new: Any = None) -> Any:
        return self._inner.initialize(frame, new)

    def update(self, frame: Any, new: Any = None) -> Any:
        return self._inner.update(frame, new or [])


class _OneObject(_Online):
    def initialize(self, frame: Any, new: Any = None) -> Any:
        [status], seconds = super().initialize(frame, [new])
        return status, seconds

    def update(self, frame: Any, new: Any = None) -> Any:
        [status], seconds = super().update(frame)
        return status, seconds


def _run_from_anchors(
    experiment: Any, tracker: Any, sequence: Any, force: bool = False, callback: Callable | None = None
) -> None:
    ahead, back = find_anchors(sequence, experiment.anchor)
    runs = [range(anchor, len(sequence)) for anchor in ahead] + [range(anchor, -1, -1) for anchor in back]
    store = experiment.results(tracker, sequence)
    if experiment.scan(tracker, sequence)[0] and not force:  # It also refuses a sequence without anchors.
        return
    with experiment._get_runtime(tracker, sequence) as runtime:
        for done, frames in enumerate(runs, 1):
            name = f"{sequence.name}_{frames[0]:08d}"
            if force or not Trajectory.exists(store, name):
                _one_pass(runtime, FrameMapSequence(sequence, list(frames))).write(store, name)
            if callback:
                callback(done / len(runs))


def _one_pass(runtime: Any, clip: Any) -> Any:
    [statuses], times = runtime.run(clip, [ObjectQuery(clip.groundtruth(0), {}, 0)])
    trajectory = Trajectory(len(clip))
    for index, ((region, properties), seconds) in enumerate(zip(statuses, times, strict=True)):
        shown = region if index else Special(Trajectory.INITIALIZATION)
        trajectory.set(index, shown, properties | {"time": seconds})
    return trajectory


def repair_experiments() -> None:
    """Replace the faulty parts, for every tracker in this process."""
    stock_runtime = Experiment._get_runtime

    def repaired_runtime(experiment: Any, *args: Any, **kwargs: Any) -> Any:
        runtime = stock_runtime(experiment, *args, **kwargs)
        if experiment.realtime is not None:
            runtime._runtime = _Online(runtime._runtime)
            runtime = _Online(runtime)
        if isinstance(experiment, SupervisedExperiment) and isinstance(runtime, OnlineTrackerRuntime):
            runtime = _OneObject(runtime)
        return runtime

    Experiment._get_runtime = repaired_runtime
    MultiStartExperiment.execute = _run_from_anchors
    Redetection.__call__ = displaced


def provide_event_loop() -> None:
    """`vot report` reads a stack and then asks for the current loop, which Python does not make for it."""
    try:
        asyncio.get_event_loop()
    except RuntimeError:
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        atexit.register(loop.close)
