"""A progress bar on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


class Advance(Protocol):
    def __call__(self, stage: str = "", total: int | None = None, /) -> None: ...


@contextmanager
def frame_progress(total: int | None = None, *, hidden: bool = False) -> Iterator[Advance]:
    """Yield a function to call for each frame. The bar runs from the first call, on a terminal only.

    A call that names a new stage, with that stage's total, starts the bar again.
    """
    if hidden or not sys.stderr.isatty():  # Spares the import of Rich.
        yield lambda stage="", total=None: None
        return
    progress = Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        "frames",
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task, current = progress.add_task("", total=total), ""

    def advance(stage: str = "", total: int | None = None, /) -> None:
        nonlocal current
        if stage != current:
            progress.reset(task, total=total, description=(current := stage))
        progress.start()
        progress.advance(task)

    try:
        yield advance
    finally:
        progress.stop()
