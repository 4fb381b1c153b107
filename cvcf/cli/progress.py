"""A progress bar on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


@contextmanager
def frame_progress(total: int | None, *, hidden: bool = False) -> Iterator[Callable[[], None]]:
    """Yield a function to call for each frame. The bar runs from the first call, on a terminal only."""
    console = Console(stderr=True)
    progress = Progress(
        BarColumn(),
        MofNCompleteColumn(),
        "frames",
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=hidden or not console.is_terminal,
    )
    task = progress.add_task("", total=total)

    def advance() -> None:
        progress.start()
        progress.advance(task)

    try:
        yield advance
    finally:
        progress.stop()
