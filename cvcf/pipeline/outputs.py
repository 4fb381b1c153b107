"""Write a run's results on a thread of their own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import combinations
from pathlib import Path

from cvcf.pipeline.exports.base import STDOUT, Export
from cvcf.pipeline.rendering.renderer import Renderer
from cvcf.pipeline.rows import Row
from cvcf.pipeline.stages import write_behind
from cvcf.video import Picture

_QUEUED_FRAMES = 8


def check_apart(inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    """Raise if an output would overwrite an input or another output."""
    paths = [path for path in outputs if path and path != STDOUT]
    for first, second in combinations(paths, 2):
        if _same_file(first, second):
            raise ValueError(f"cannot write both outputs to {first}")
    existing = [path for path in paths if path.exists()]
    for given in inputs if existing else ():
        for path in existing:
            if _same_file(path, given) or (path.is_dir() and path.resolve() in given.resolve().parents[:2]):
                raise ValueError(f"cannot write {path}: it would overwrite the input")


@contextmanager
def writing(
    renderer: Renderer | None, exports: Sequence[Export]
) -> Iterator[Callable[[tuple[Picture, list[Row]]], None]]:
    """A function that takes each picture with its rows. No file changes before the first row.

    Signals reach only the main thread, so no output is ever left in the middle of a frame.
    """
    begun = False

    def write(item: tuple[Picture, list[Row]]) -> None:
        nonlocal begun
        if renderer:
            renderer.write(*item)
        if begun := begun or bool(item[1]):
            for export in exports:
                export.write(*item)

    def finish() -> None:
        with ExitStack() as stack:  # One that fails does not keep the others from finishing.
            for export in exports if begun else ():
                stack.callback(export.close)
            if renderer:
                stack.callback(renderer.close)

    with write_behind(write, _QUEUED_FRAMES, finish) as submit:
        yield submit


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
