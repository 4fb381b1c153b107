"""`report.html`: one page that needs no other file, and its plots as SVG files."""

import base64
import io
from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cvcf.evaluation.formats.files import file_name, write_whole
from cvcf.evaluation.report import presentation
from cvcf.evaluation.report.plots import curve_plot, point_plot
from cvcf.evaluation.report.presentation import COLUMNS, Column
from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.scoring.metrics import DISTANCE_THRESHOLDS, OVERLAP_THRESHOLDS
from cvcf.evaluation.scoring.summary import Scores

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1040px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.6em; } h2 { margin-top: 1.8em; }
img { width: 500px; max-width: 100%; }
.scroll { overflow-x: auto; margin-bottom: 1em; }
table { border-collapse: collapse; font-size: .95em; font-variant-numeric: tabular-nums; }
th, td { padding: .25em .5em; white-space: nowrap; text-align: right; border-bottom: 1px solid #ddd; }
th:first-child { text-align: left; } tbody th { font-weight: normal; }
th[colspan] { text-align: center; } thead { background: #f3f3f3; }
.first { border-left: 1px solid #bbb; } .best { font-weight: bold; }
.failed, .notes { color: #a00; } .method { color: #555; font-size: .9em; }
"""
_CURVE_METHOD = (
    "AUC is the area under the success curve. OP is the share of frames with an overlap above 0.5, and DP "
    "the share with a centre error of at most 20 pixels. Means are over sequences."
)
_METHODS = {
    "vot": "Accuracy is the mean overlap while tracking, and failures the restarts in a sequence; both are "
    "weighted by sequence length. Ranks are per sequence, shared among equivalent trackers, and averaged.",
    "alov": "The F-score counts labelled frames with an overlap of at least 0.5. " + _CURVE_METHOD,
}
_Plots = Iterator[tuple[str, Figure]]


def write_report(output: Path, summary: dict[str, Scores], protocol: Protocol) -> None:
    folder = output / "plots" / protocol
    for kind in ("success", "precision"):
        for stale in folder.glob(f"{kind}-*.svg"):
            stale.unlink()
    title = presentation.heading(summary, protocol)
    parts = [f"<h1>{escape(title)}</h1>", _overall_table(summary, protocol)]
    if notes := presentation.notes(summary, protocol):
        parts.append(f"<ul class=notes>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ul>")
    parts.append(f"<p class=method>{_METHODS.get(protocol, _CURVE_METHOD)} Speed leaves out decoding.</p>")
    parts += _images(folder, _vot_plots(summary) if protocol == "vot" else _overall_plots(summary, protocol))

    ranked = {label: summary[label] for label in presentation.best_first(summary, protocol)}
    keys = ["accuracy", "failures"] if protocol == "vot" else presentation.table_keys(protocol)[:-1]
    parts += _breakdown(ranked, "Sequence", "sequences", [*keys, "fps"])
    if protocol == "vot":
        parts += _breakdown(ranked, "Tag", "tags", keys)
    else:
        parts += _breakdown(ranked, "Attribute", "attributes", ["auc", "op", "dp"])
        parts += _images(folder, _attribute_plots(summary, protocol))
    head = (
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
        '<meta name=viewport content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>"
    )
    write_whole(output / "report.html", "\n".join([head, *parts, "</html>\n"]))


def _images(folder: Path, plots: _Plots) -> Iterator[str]:
    for name, figure in plots:
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
        write_whole(folder / f"{file_name(name)}.svg", svg.getvalue())
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
        yield f'<img alt="{escape(figure.axes[0].get_title())}" src="{source}">'


def _overall_plots(summary: dict[str, Scores], protocol: Protocol) -> _Plots:
    scored = {label: scores for label, scores in summary.items() if scores["auc"] is not None}
    if scored and protocol == "alov":
        lines = {}
        for label, scores in scored.items():
            f_scores = [row["f_score"] for row in scores["sequences"].values() if "f_score" in row]
            lines[label] = np.sort(f_scores)[::-1], scores["f_score"]
        videos = np.arange(max(len(curve) for curve, _ in lines.values())) + 1
        names = ("Sequences, from best to worst", "F-score")
        yield "survival", curve_plot("Survival curve [mean F-score]", names, videos, lines, list(summary))
    if scored:
        yield from _curve_plots(scored, list(summary), protocol)


def _attribute_plots(summary: dict[str, Scores], protocol: Protocol) -> _Plots:
    for attribute in _row_names(summary, "attributes"):
        group = {
            label: own["attributes"][attribute]
            for label, own in summary.items()
            if attribute in own["attributes"]
        }
        subject = f"{attribute} ({next(iter(group.values()))['count']})"
        for name, figure in _curve_plots(group, list(summary), protocol, subject):
            yield f"{name}-{attribute}", figure


def _curve_plots(
    group: dict[str, Scores], trackers: list[str], protocol: Protocol, subject: str = ""
) -> _Plots:
    name = "OPE" if protocol == "alov" else protocol.upper()
    for kind, key, x, axis_names in (
        ("success", "auc", OVERLAP_THRESHOLDS, ("Overlap threshold", "Success rate")),
        ("precision", "dp", DISTANCE_THRESHOLDS, ("Location error threshold (pixels)", "Precision")),
    ):
        title = f"{name} {kind} [{key.upper()}]" + (f": {subject}" if subject else "")
        lines = {label: (np.array(scores[kind]), scores[key]) for label, scores in group.items()}
        yield kind, curve_plot(title, axis_names, x, lines, trackers)


def _vot_plots(summary: dict[str, Scores]) -> _Plots:
    ranked = [label for label in presentation.best_first(summary, "vot") if summary[label]["final_rank"]]
    ranks = (
        ("robustness_rank", "accuracy_rank"),
        ("Robustness rank", "Accuracy rank"),
        (len(ranked) + 0.5, 0.5),
    )
    scores = ("reliability", "accuracy"), ("Robustness (S = 30)", "Accuracy"), (0.0, 1.0)
    for name, title, ((x, y), axis_names, limits) in (
        ("ranking", "Ranking plot", ranks),
        ("ar", "AR plot", scores),
    ):
        if points := {label: (summary[label][x], summary[label][y]) for label in ranked}:
            yield name, point_plot(f"{title} (best at top right)", axis_names, limits, points, list(summary))


def _overall_table(summary: dict[str, Scores], protocol: Protocol) -> str:
    keys = presentation.table_keys(protocol)
    head = "<tr><th>Tracker" + "".join(f"<th>{COLUMNS[key].heading}" for key in keys)
    rows = [
        f"<tr><th>{escape(presentation.row_name(label, summary[label]))}"
        + "".join(
            _cell(COLUMNS[key], summary[label][key], [own[key] for own in summary.values()]) for key in keys
        )
        for label in presentation.best_first(summary, protocol)
    ]
    return _table(head, rows)


def _breakdown(summary: dict[str, Scores], subject: str, section: str, keys: list[str]) -> list[str]:
    """One row for each entry of a section of the scores, and a group of columns for each tracker."""
    head = f"<tr><th rowspan=2>{subject}"
    head += "".join(f"<th class=first colspan={len(keys)}>{escape(label)}" for label in summary)
    head += "<tr>" + "".join(
        f"<td{' class=first' * (key == keys[0])}>{COLUMNS[key].heading}" for key in keys
    ) * len(summary)
    rows = []
    for name in _row_names(summary, section):
        entries = [scores[section].get(name, {}) for scores in summary.values()]
        row = f"<tr><th>{escape(name)}"
        for scores, entry in zip(summary.values(), entries, strict=True):
            if section == "sequences" and name in scores["failed"]:
                row += f'<td class="first failed" colspan={len(keys)}>failed'
                continue
            for key in keys:
                row += _cell(
                    COLUMNS[key], entry.get(key), [rival.get(key) for rival in entries], key == keys[0]
                )
        rows.append(row)
    return [f"<h2>By {subject.lower()}</h2>", _table(head, rows)] if rows else []


def _row_names(summary: dict[str, Scores], section: str) -> list[str]:
    return sorted({name for scores in summary.values() for name in scores[section]}, key=str.casefold)


def _cell(column: Column, value: float | None, rivals: list[float | None], first: bool = False) -> str:
    best = value is not None and len(set(rivals)) > 1 and value == min(rivals, key=column.cost)
    classes = " ".join(["first"] * first + ["best"] * best)
    return (f'<td class="{classes}">' if classes else "<td>") + column.show(value)


def _table(head: str, rows: list[str]) -> str:
    return "\n".join([f"<div class=scroll><table><thead>{head}<tbody>", *rows, "</table></div>"])
