"""Time every tracker through every interface, on three kinds of frame, with one thread and the default.

python benchmarks/interfaces.py VIDEO --box x,y,w,h [--tracker NAME ...]

Python and MultiTracker get arrays. The others read JPEG files, or PNG for 16 bits, and that time counts.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
import trax
import typer
from threadpoolctl import threadpool_limits
from trax.client import Client

import cvcf
from cvcf.boxes import Box
from cvcf.cli.track import parse_box
from cvcf.evaluation import Sequence, evaluate
from cvcf.evaluation.running.executors import local_processes
from cvcf.pipeline import track_video
from cvcf.video import image_files, read_frames

UNTIMED, TIMED = 6, 24  # Frames. The first ones fill caches and queues.
TARGETS = 8

type Tick = Callable[[], None]
type Interface = Callable[[Clip, Tick], None]


class Clip(NamedTuple):
    folder: Path
    box: Box
    frames: list[np.ndarray]


def write_clips(video: Path, box: Box, scratch: Path) -> dict[str, Clip]:
    """The 16-bit frames use a narrow range, as a thermal camera's do, so their levels must be followed."""
    colour = list(islice(read_frames(video), UNTIMED + TIMED))
    gray = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in colour]
    deep = [frame.astype(np.uint16) * 8 + 7000 for frame in gray]
    clips = {}
    for kind, frames, suffix in (("BGR", colour, "jpg"), ("gray", gray, "jpg"), ("16-bit", deep, "png")):
        (folder := scratch / kind).mkdir()
        for index, frame in enumerate(frames):
            cv2.imwrite(str(folder / f"{index:03}.{suffix}"), frame)
        clips[kind] = Clip(folder, box, frames)
    return clips


def reading(clip: Clip, tick: Tick) -> None:
    for _ in read_frames(clip.folder):
        tick()


def python(name: str, clip: Clip, tick: Tick) -> None:
    tracker = cvcf.create(name)
    tracker.init(clip.frames[0], clip.box)
    for frame in clip.frames[1:]:
        tracker.update(frame)
        tick()


def many(name: str, threads: int | None, clip: Clip, tick: Tick) -> None:
    multi = cvcf.MultiTracker(name, threads=threads)
    for shift in np.linspace(-2, 2, TARGETS):
        multi.add(clip.frames[0], np.add(clip.box, (shift, shift, 0, 0)))
    for frame in clip.frames[1:]:
        multi.update(frame)
        tick()


def track(name: str, clip: Clip, tick: Tick) -> None:
    with threadpool_limits(1, "blas"):  # As the command has it.
        table = clip.folder.with_suffix(".csv")
        track_video(clip.folder, [clip.box], tracker=name, output=table, on_frame=lambda *_: tick())


def evaluation(name: str, clip: Clip, tick: Tick) -> None:
    class Ticking(cvcf.Tracker):
        def update(self, image: Any) -> Any:
            tick()
            return super().update(image)

    sequence = Sequence("clip", "otb", np.tile(clip.box, (len(clip.frames), 1)), source=clip.folder)
    if evaluate([sequence], partial(Ticking, cvcf.create(name).settings)).failed:
        raise RuntimeError(f"{name} failed on {clip.folder}")


@contextmanager
def trax_server(name: str) -> Iterator[Interface]:
    def ask(clip: Clip, tick: Tick) -> None:
        first, *others = ({"color": trax.FileImage.create(str(path))} for path in image_files(clip.folder))
        client.initialize(first, [(trax.Rectangle.create(*clip.box), {})], {})
        for image in others:
            client.frame(image, {}, [])
            tick()

    command = [sys.executable, "-m", "vot_integration", name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        client = Client((server.stdin.fileno(), server.stdout.fileno()), log=lambda _: None)
        yield ask
        client.quit()


def milliseconds(interface: Interface, clip: Clip) -> float:
    ticks: list[float] = []
    interface(clip, lambda: ticks.append(time.perf_counter()))
    return 1000 * (ticks[-1] - ticks[-1 - TIMED]) / TIMED


def measure(names: list[str], clips: dict[str, Clip], threads: int | None) -> dict[str, list[list[float]]]:
    """For each tracker and interface, the milliseconds a frame and target on each clip."""
    grid = {"reading": [[milliseconds(reading, clip) for clip in clips.values()]]}
    for name in names:
        with trax_server(name) as ask:
            interfaces: list[Interface] = [*(partial(one, name) for one in (python, track, evaluation)), ask]
            grid[name] = [[milliseconds(one, clip) for clip in clips.values()] for one in interfaces]
        crowd = partial(many, name, threads)
        grid[name].append([milliseconds(crowd, clip) / TARGETS for clip in clips.values()])
    return grid


def main(video: Path, box: Annotated[str, typer.Option()], tracker: list[str] | None = None) -> None:
    """Print the grid, by default for every tracker."""
    names = tracker or list(cvcf.TRACKER_NAMES)
    with tempfile.TemporaryDirectory() as scratch:
        clips = write_clips(video, parse_box(box), Path(scratch))
        with local_processes(1) as process:
            grids = {"one": process.submit(measure, names, clips, 1).result()}
        for variable in [name for name in os.environ if "_THREADS" in name]:
            del os.environ[variable]
        # Importing the command, as this file does, would otherwise hold BLAS to one thread there too.
        os.environ["OPENBLAS_NUM_THREADS"] = str(os.process_cpu_count())
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            grids["default"] = process.submit(measure, names, clips, None).result()

    def cells(row: list[list[float]]) -> str:
        return " | ".join(" / ".join(f"{value:.{2 if value < 1 else 1}f}" for value in cell) for cell in row)

    print(f"Milliseconds a frame and target on {' / '.join(clips)} frames.", end=" ")
    print(f"Reading the files alone takes {cells(grids['one']['reading'])}.\n")
    print(f"| Tracker | Threads | Python | `cvcf track` | `cvcf eval` | TraX | `MultiTracker` of {TARGETS} |")
    print("|---" * 7 + "|")
    for name in names:
        for threads, grid in grids.items():
            print(f"| `{name}` | {threads} | {cells(grid[name])} |")


if __name__ == "__main__":
    typer.run(main)
