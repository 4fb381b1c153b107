"""`cvcf eval`: run and score trackers on a benchmark."""

import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, cast

import typer
lazy from rich.console import Console
lazy from rich.table import Column, Table

from cvcf.assignments import KEY, parse_settings
from cvcf.cli.options import SettingsOption
lazy import cvcf.evaluation as evaluation
lazy from cvcf.evaluation import Evaluation, Published, TrackerSpec
lazy from cvcf.evaluation.datasets import read_names
lazy from cvcf.evaluation.report import presentation
lazy from cvcf.evaluation.running.executors import usable_cores
lazy from cvcf.evaluation.running.protocols import Protocol

TRACKER_SYNTAX = "[LABEL=]NAME[:KEY=VALUE,...]"
_TRACKER = re.compile(r"(?:(?P<label>[^=:]+)=)?(?P<name>[^=:]+)(?::(?P<settings>.*))?")


def evaluate(
    dataset: Annotated[Path, typer.Argument(help="One sequence or a tree of them, as downloaded.")],
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets trajectories, summary.json and report.html.")
    ],
    tracker: Annotated[
        list[str] | None,
        typer.Option(
            metavar=TRACKER_SYNTAX,
            help="Such as fast, cv2.KCF:detect_thresh=0 or my_module.MyTracker. Repeat for more.",
        ),
    ] = None,
    settings: SettingsOption = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=V1,V2,...", help="Run and plot a setting's values. Repeat for a grid."),
    ] = None,
    results: Annotated[
        list[str] | None,
        typer.Option(metavar="[LABEL=]DIR", help="Finished trajectories to score. Repeat for more."),
    ] = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(metavar="ope|tre|sre|vot|alov", help="By default alov on ALOV300++, or else ope."),
    ] = None,
    sequence: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="A name, folder or wildcard; !PATTERN excludes. Repeat for more."
        ),
    ] = None,
    sequence_list: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file with a sequence's name first on each line.")
    ] = None,
    models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The model files of cv2.Vit and cv2.Nano.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Local processes. By default one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    resume: Annotated[bool, typer.Option(help="Reuse the finished runs in the output folder.")] = True,
) -> None:
    """Run and score trackers on a benchmark. The status is 1 if any sequence failed."""
    if protocol and len(protocol) > 1:
        raise ValueError("give one --protocol at a time; they can share an output folder")
    if scheduler and jobs:
        raise ValueError("give --jobs or --scheduler, not both")
    names = tracker or ([] if results else ["fast"])
    specs = [parse_tracker(name, models, parse_settings(settings)) for name in names]
    with evaluation.dask_cluster(scheduler) if scheduler else nullcontext() as cluster:
        result = evaluation.evaluate(
            dataset,
            [*specs, *map(_parse_results, results or ())],
            output=output,
            protocol=cast("Protocol", protocol[0].lower()) if protocol else None,
            sequences=(sequence or []) + (read_names(sequence_list) if sequence_list else []),
            sweep=parse_sweeps(sweep or []),
            jobs=None if cluster else jobs or usable_cores(),
            executor=cluster,
            resume=resume,
            progress=True,
        )
    _print_table(result)
    typer.echo(f"Report: {output / 'report.html'}")
    if result.failed:
        raise typer.Exit(1)


def parse_tracker(text: str, models: Path | None, shared: dict[str, Any] | None = None) -> TrackerSpec:
    """One `--tracker` value. Its own settings win over the `shared` ones."""
    match = _TRACKER.fullmatch(text)
    if match is None:
        raise ValueError(f"--tracker takes {TRACKER_SYNTAX}, got {text!r}")
    # A comma separates settings only before a key, so that values may be tuples.
    own = parse_settings(re.split(rf",(?=\s*{KEY}\s*=)", match["settings"]) if match["settings"] else ())
    label = match["label"] or TrackerSpec(match["name"].strip(), own).label
    spec = TrackerSpec(match["name"].strip(), (shared or {}) | own, label.strip(), models)
    if not spec.is_built_in and str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))  # As `python -m` does. Worker processes inherit it.
    return spec


def parse_sweeps(texts: list[str]) -> dict[str, list[Any]]:
    """The values of each `--sweep`. A comma inside brackets belongs to its value."""
    sweeps: dict[str, list[Any]] = {}
    for text in texts:
        key, _, listed = (part.strip() for part in text.partition("="))
        values = re.findall(r"(?:[(\[][^)\]]*[)\]]+|[^,])+", listed)
        if not (values and re.fullmatch(KEY, key)) or key in sweeps:
            raise ValueError(f"--sweep takes KEY=V1,V2,... once for each key, got {text!r}")
        sweeps[key] = [parse_settings([f"{key}={value}"])[key] for value in values]
    return sweeps


def _parse_results(text: str) -> Published:
    label, equals, folder = text.partition("=")
    return (
        Published(Path(folder).expanduser(), label) if equals and not Path(text).exists() else Published(text)
    )


def _print_table(result: Evaluation) -> None:
    summary, protocol = result.summary, result.protocol
    columns = {key: presentation.COLUMNS[key] for key in presentation.table_keys(summary, protocol)}
    table = Table("Tracker", *(Column(own.heading, justify="right") for own in columns.values()), box=None)
    for label in presentation.best_first(summary, protocol):
        cells = (column.show(summary[label][key]) for key, column in columns.items())
        table.add_row(presentation.row_name(label, summary[label]), *cells)
    console = Console(width=1000, markup=False, emoji=False, highlight=False)  # Never cut a figure short.
    console.print(presentation.heading(summary, protocol), table, sep="\n")
    for note in presentation.notes(summary, protocol):
        typer.echo(note, err=True)
