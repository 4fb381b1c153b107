"""Write a workspace in which the toolkit's own commands run."""

import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import yaml

from cvcf.evaluation import Sequence, TrackerSpec
from vot_integration.clips import plan_clips
from vot_integration.export import export_clips
from vot_integration.registry import CONFIG_FILE, REGISTRY_FILE, register
from vot_integration.stacks import STACK_FILE, find_stack


def write_workspace(
    sequences: list[Sequence],
    directory: Path,
    *,
    stack: str = "supervised",
    trackers: Iterable[TrackerSpec] = (),
    on_frame: Callable[[], None] = lambda: None,
) -> list[str]:
    """Fill a new or empty directory, or else leave nothing in it. Returns the toolkit's sequence names.

    `trackers` are registered beside all of cvcf's.
    """
    _check_directory(directory)
    chosen = find_stack(stack, max(map(len, sequences)))
    plan = plan_clips(sequences, labelled_throughout=chosen.is_supervised)
    chosen = find_stack(stack, max(clip.span.stop - clip.span.start for clips in plan for clip in clips))
    names = [clip.name for clips in plan for clip in clips]
    folder = directory / "sequences"
    folder.mkdir(parents=True)
    try:
        if chosen.reference == STACK_FILE:
            (directory / STACK_FILE).write_text(chosen.text, encoding="utf-8")
        config = {"registry": [f"./{REGISTRY_FILE}"], "stack": chosen.reference}
        (directory / CONFIG_FILE).write_text(yaml.safe_dump(config))
        # With this list there, the toolkit never downloads the stack's own dataset.
        (folder / "list.txt").write_text("".join(f"{name}\n" for name in names))
        register(directory, trackers)
        for clips in plan:
            export_clips(clips, folder, chosen, on_frame)
    except BaseException:
        shutil.rmtree(folder)
        for name in (STACK_FILE, CONFIG_FILE, REGISTRY_FILE):
            (directory / name).unlink(missing_ok=True)
        raise
    return names


def _check_directory(directory: Path) -> None:
    if unusable := re.search(r"[^ -~]|[%\[]", str(directory.absolute())):
        raise ValueError(
            f"the toolkit cannot work in {directory.absolute()} because of the {unusable[0]!r}: "
            "choose an ASCII path without % or ["
        )
    if (directory / CONFIG_FILE).exists():
        raise ValueError(f"{directory} is a workspace already; `cvcf vot register` adds trackers to it")
    if directory.exists() and any(directory.iterdir()):
        raise ValueError(f"{directory} is not empty")
