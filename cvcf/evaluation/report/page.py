"""`report.html`: one page that needs no other file, and its plots as SVG files."""

import base64
import io
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from cvcf.evaluation.formats.files import file_name, write_whole
from cvcf.evaluation.report import figures, presentation
from cvcf.evaluation.report.failures import timelines
from cvcf.evaluation.report.plots import colour_of
from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.scoring.summary import Scores
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Trajectory

_SEQUENCE_KEYS = ("accuracy", "failures", "f_score", "ao", "auc", "op", "dp", "tracking_f", "wrong", "fps")


class _Plot(NamedTuple):
    title: str
    svg: bytes


def write_report(
    output: Path,
    summary: dict[str, Scores],
    protocol: Protocol,
    sequences: list[Sequence],
    trajectories: dict[str, dict[str, list[Trajectory]]],
) -> None:
    """Write the page and its plots into `output`."""
    folder = output / "plots" / protocol
    for kind in ("success-", "precision-", "norm_precision", "sweep-"):
        for stale in folder.glob(f"{kind}*.svg"):
            stale.unlink()
    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0], "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    ranked = {label: summary[label] for label in presentation.best_first(summary, protocol)}
    keys = presentation.table_keys(summary, protocol)
    page = environment.get_template("report.html.jinja").render(
        title=presentation.heading(summary, protocol),
        notes=presentation.notes(summary, protocol),
        protocol=protocol,
        summary=ranked,
        colours={label: colour_of(index) for index, label in enumerate(summary)},
        keys=keys,
        sequence_keys=[key for key in keys if key in _SEQUENCE_KEYS],
        columns=presentation.COLUMNS,
        row_name=presentation.row_name,
        row_names=presentation.row_names,
        is_best=_is_best,
        overall_plots=_saved(folder, figures.overall_plots(summary, protocol)),
        sweep_plots=_saved(folder, figures.sweep_plots(summary, protocol)),
        attribute_plots=[]
        if protocol == "vot"
        else _saved(folder, figures.attribute_plots(summary, protocol)),
        timelines=timelines(sequences, {label: trajectories[label] for label in ranked}, protocol),
    )
    write_whole(output / "report.html", page)


def _saved(folder: Path, plots: figures.Plots) -> list[_Plot]:
    saved = []
    for name, figure in plots:
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
        write_whole(folder / f"{file_name(name)}.svg", svg.getvalue())
        saved.append(_Plot(figure.axes[0].get_title(), svg.getvalue()))
    return saved


def _is_best(key: str, entry: Scores, entries: list[Scores]) -> bool:
    value, values = entry.get(key), [own.get(key) for own in entries]
    cost = presentation.COLUMNS[key].cost
    return value is not None and len(set(values)) > 1 and value == min(values, key=cost)
