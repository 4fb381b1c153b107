"""Time `cvcf track` against decoding alone, and its rendering against OpenCV's MPEG-4 writer.

python benchmarks/pipeline.py VIDEO --box x,y,w,h
"""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Annotated

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does.

import cv2
import typer

from cvcf.cli.track import parse_box
from cvcf.pipeline import Row, track_video
from cvcf.pipeline.rendering.overlay import draw_rows
from cvcf.pipeline.stages import write_behind
from cvcf.video import Picture, open_source, read_frames


def main(
    video: Path,
    box: Annotated[list[str], typer.Option()],
    tracker: str = "fast",
    frames: int = 180,
    runs: int = 3,
) -> None:
    """Print milliseconds a frame, elapsed and of processor time, from the best of runs that take turns."""
    boxes = [parse_box(text) for text in box]
    with tempfile.TemporaryDirectory() as folder:
        table, rendered = Path(folder, "boxes.csv"), Path(folder, "boxes.mp4")

        def decode_to_yuv() -> int:
            with closing(open_source(video).pictures()) as pictures:
                return sum(1 for _ in islice(pictures, frames))

        def decode() -> int:
            with closing(read_frames(video)) as images:
                return sum(1 for _ in islice(images, frames))

        def track(
            render: Path | None = None, on_frame: Callable[[Picture, list[Row]], None] | None = None
        ) -> int:
            return track_video(
                video, boxes, end=frames - 1, tracker=tracker, output=table, render=render, on_frame=on_frame
            ).frames

        def render_with_opencv() -> int:
            size = next(read_frames(video)).shape[1::-1]
            writer = cv2.VideoWriter(str(rendered), cv2.VideoWriter.fourcc(*"mp4v"), 30, size)

            def write(picture: Picture) -> None:
                writer.write(picture.image)

            with write_behind(write, 8, writer.release) as encode:

                def draw(picture: Picture, rows: list[Row]) -> None:
                    draw_rows(picture.image, rows)
                    encode(picture)

                return track(on_frame=draw)

        jobs: dict[str, Callable[[], int]] = {
            "Decoding alone, to the codec's YUV": decode_to_yuv,
            "Decoding alone, to BGR (`read_frames`)": decode,
            "To CSV": track,
            "To CSV and H.264": lambda: track(rendered),
            "To CSV and MPEG-4 through `cv2.VideoWriter`": render_with_opencv,
        }
        rounds = [{name: milliseconds(job) for name, job in jobs.items()} for _ in range(runs)]
    best = {name: min(times[name] for times in rounds) for name in jobs}
    yuv, bgr, *_ = (elapsed for elapsed, _ in best.values())
    print("| Job | Elapsed | Processor time | Speed over decoding to BGR | To YUV |\n|---|---|---|---|---|")
    for name, (elapsed, used) in best.items():
        print(f"| {name} | {elapsed:.1f} | {used:.1f} | {bgr / elapsed:.0%} | {yuv / elapsed:.0%} |")


def milliseconds(job: Callable[[], int]) -> tuple[float, float]:
    began, used = time.perf_counter(), time.process_time()
    count = job()
    return 1000 * (time.perf_counter() - began) / count, 1000 * (time.process_time() - used) / count


if __name__ == "__main__":
    typer.run(main)
