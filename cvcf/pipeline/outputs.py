"""What a tracking run writes: CSV rows and annotated frames."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cvcf import Target
from cvcf.video.drawing import colour_of, draw_box, draw_notes
from cvcf.video.folders import IMAGE_SUFFIXES
from cvcf.video.writing import VIDEO_CODECS, check_writable

CSV_HEADER = "frame,target,x,y,w,h,found,score\n"


def csv_rows(frame_index: int, targets: Mapping[int, Target]) -> str:
    """One line for each target, with its sub-pixel best guess."""
    rows = ""
    for target_id, target in targets.items():
        box = ",".join(f"{value:.2f}" for value in target.guess)
        rows += f"{frame_index},{target_id},{box},{target.found:d},{target.score:.3f}\n"
    return rows


def draw_targets(frame: np.ndarray, targets: Mapping[int, Target]) -> None:
    """Box the targets that were found and list the lost ones, in place."""
    lost = []
    for target_id, target in targets.items():
        if target.found:
            draw_box(frame, target.box, colour_of(target_id), f"{target_id}: {target.score:.2f}")
        else:
            lost.append((f"{target_id}: lost", colour_of(target_id)))
    draw_notes(frame, lost)


def check_outputs(source: Path | int, table: Path | None, video: Path | None) -> None:
    """Raise if an output would overwrite the input or the other output, or if the table cannot be written."""
    for output in filter(None, (table, video)):
        if isinstance(source, Path) and _same_file(output, source):
            raise ValueError(f"cannot write {output}: it would overwrite the input")
    if table is None:
        return
    if video is not None and _same_file(table, video):
        raise ValueError(f"cannot write both the rows and the video to {table}")
    # This also keeps the images of a folder safe.
    if table.resolve().suffix.lower() in IMAGE_SUFFIXES.union(VIDEO_CODECS):
        raise ValueError(f"cannot write CSV rows to {table}: it is named like a video or an image")
    check_writable(table)


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
