"""What the TraX server adds to a frame's time: `vot_supervised.py --measure overhead`."""

import pickle
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
lazy from vot.region import Rectangle
lazy from vot.tracker import ObjectStatus
lazy from vot.workspace import Workspace

from cvcf.evaluation import Sequence, TrackerSpec
from cvcf.video import read_image
from vot_integration.registry import identifier
from vot_integration.workspace import write_workspace

# The least that a tracker in another process can do: wake on a byte, work, and answer with a byte.
BARE_LOOP = """
import os, pickle, sys
from cvcf.video import read_image
spec, paths, box = pickle.load(sys.stdin.buffer)
tracker = spec.create()
tracker.init(read_image(paths[0]), box)
for path in paths[1:]:
    os.write(1, b"\\n")
    os.read(0, 1)
    tracker.update(read_image(path))
os.write(1, b"\\n")
"""


def server_overhead(specs: list[TrackerSpec], sequences: list[Sequence], workspace: Path) -> list[list[str]]:
    """Median milliseconds a frame: of direct calls, and what each way to another process adds to them."""
    write_workspace(sequences, workspace, trackers=specs)
    toolkit = Workspace.load(str(workspace))
    rows = [["Tracker", "Frames", "Direct", "+ bare pipe", "+ server", "+ toolkit's client"]]
    for spec in specs:
        entry = toolkit.registry[identifier(spec)]
        times = 1000 * np.concatenate([_time_frames(spec, entry, sequence) for sequence in toolkit.dataset])
        steps = np.median(np.diff(times, prepend=0), axis=0)
        rows.append([spec.label, str(len(times)), *(f"{ms:.2f}" for ms in steps)])
    return rows


def _time_frames(spec: TrackerSpec, entry: Any, sequence: Any) -> np.ndarray:
    """Four copies of a tracker get each frame in random order, so that all meet the same machine load."""
    first = Rectangle.convert(sequence.groundtruth(0))
    box = tuple(map(round, (first.x, first.y, first.width, first.height)))
    frames = list(sequence)
    paths = [Path(frame.filename()) for frame in frames]
    tracker = spec.create()
    tracker.init(read_image(paths[0]), box)
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with (
        start([sys.executable, "-c", BARE_LOOP]) as bare,
        start(shlex.split(entry.describe()["command"])) as server,
        entry.runtime() as runtime,
    ):
        _ask(bare, pickle.dumps((spec, paths, box)))
        _ask(server, b"")
        _ask(server, f'@@TRAX:initialize "{",".join(map(str, box))}"\n'.encode() + _request(paths[0]))
        runtime.initialize(frames[0], [ObjectStatus(Rectangle(*box), {})])
        ways = (
            lambda index: tracker.update(read_image(paths[index])),
            lambda index: _ask(bare, b"\n"),
            lambda index: _ask(server, _request(paths[index])),
            lambda index: runtime.update(frames[index], []),
        )
        seconds, shuffler = np.zeros((len(frames), len(ways))), np.random.default_rng(0)
        for index in range(1, len(frames)):
            for way in shuffler.permutation(len(ways)):
                began = perf_counter()
                ways[way](index)
                seconds[index, way] = perf_counter() - began
    return seconds[1:]


def _request(path: Path) -> bytes:
    return f'@@TRAX:frame "file://{path}"\n'.encode()


def _ask(process: Any, message: bytes) -> None:
    process.stdin.write(message)
    process.stdin.flush()
    if not process.stdout.readline():
        raise OSError("a timed process ended early")
