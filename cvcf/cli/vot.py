"""`cvcf vot`: prepare the official VOT toolkit's workspaces."""

import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from cvcf.cli.eval import TRACKER_SYNTAX, parse_tracker
from cvcf.cli.progress import frame_progress
lazy from cvcf.evaluation import load_dataset
lazy from vot_integration import registry
lazy from vot_integration.workspace import write_workspace

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

ExtraTrackers = Annotated[
    list[str] | None,
    typer.Option(
        metavar=TRACKER_SYNTAX, help="Register this too, such as cv2.CSRT or wide=fast:padding=5. Repeatable."
    ),
]
Models = Annotated[Path | None, typer.Option(metavar="DIR", help="The model files of cv2.Vit and cv2.Nano.")]


@app.callback()
def _require_toolkit() -> None:
    """Run cvcf's trackers in the official VOT toolkit."""
    if not (find_spec("vot") and find_spec("trax")):
        raise ImportError('this needs the VOT toolkit: run pip install ".[vot]" in the cvcf source folder')


@app.command()
def workspace(
    dataset: Annotated[Path, typer.Argument(help="One sequence or a tree of them, as downloaded.")],
    directory: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    stack: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="supervised (VOT2015's protocol), unsupervised, multistart, realtime, "
            "one of the toolkit's stacks such as vot2015, or a YAML file.",
        ),
    ] = "supervised",
    sequence: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="A name, folder or wildcard; !PATTERN excludes. Repeatable."),
    ] = None,
    tracker: ExtraTrackers = None,
    models: Models = None,
) -> None:
    """Write a workspace with a dataset's sequences and all of cvcf's trackers."""
    specs = [parse_tracker(text, models) for text in tracker or ()]
    sequences = load_dataset(dataset, sequence or ())
    # Unwind as for Ctrl-C, so that no half of a workspace is left.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with frame_progress(sum(map(len, sequences))) as advance:
        names = write_workspace(sequences, directory, stack=stack, trackers=specs, on_frame=advance)
    cuts = len(names) - len(sequences)
    note = f" ({len(sequences)} before they were cut where labels are missing)" if cuts else ""
    typer.echo(f"Wrote {directory}. Sequences: {len(names)}{note}.")
    typer.echo("Next, in that folder: vot evaluate cvcf_fast")


@app.command()
def register(
    directory: Annotated[Path, typer.Argument(help="A workspace of the toolkit.")],
    tracker: ExtraTrackers = None,
    models: Models = None,
) -> None:
    """Add cvcf's trackers to a workspace. Its other entries stay as they are."""
    names = registry.register(directory, [parse_tracker(text, models) for text in tracker or ()])
    typer.echo(f"Registered in {directory / registry.REGISTRY_FILE}: {', '.join(names)}")
