"""Time `cvcf track --render` against its three stages alone.

python benchmarks/pipeline.py VIDEO --box x,y,w,h
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import cvcf
from cvcf.cli.track import parse_box
from cvcf.pipeline.track import DEFAULT_RATE, track_source
from cvcf.video import read_frames
from cvcf.video.writing import VideoWriter


def best_seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Elapsed time, and processor time over all threads."""
    times = []
    for _ in range(3):
        began, used = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - began, time.process_time() - used))
    return min(times)


def main(video: Path, box: Annotated[list[str], typer.Option()], tracker: str = "fast") -> None:
    """Print milliseconds a frame, the best of three runs. The whole video is held in memory."""
    boxes = [parse_box(text) for text in box]
    frames = list(read_frames(video))

    def decode() -> None:
        for _ in read_frames(video):
            pass

    def track() -> None:
        targets = cvcf.MultiTracker(tracker)
        for start in boxes:
            targets.add(frames[0], start)
        for frame in frames[1:]:
            targets.update(frame)

    def encode() -> None:
        with VideoWriter(rendered, DEFAULT_RATE) as writer:
            writer.open(frames[0])
            for frame in frames:
                writer.write(frame)

    def together() -> None:
        track_source(cvcf.MultiTracker(tracker), video, boxes, table=table, video=rendered)

    with tempfile.TemporaryDirectory() as folder:
        table, rendered = Path(folder, "boxes.csv"), Path(folder, "boxes.mp4")
        seconds = {work.__name__: best_seconds(work) for work in (decode, track, encode, together)}
    for name, (elapsed, used) in seconds.items():
        print(f"{name:9}{1000 * elapsed / len(frames):7.2f} ms, {1000 * used / len(frames):7.2f} ms of CPU")
    print(f"{seconds.pop('together')[0] / max(seconds.values())[0]:.2f} times the slowest stage")


if __name__ == "__main__":
    typer.run(main)
