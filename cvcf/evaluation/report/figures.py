"""Which plots a report has. Each comes with the name of its SVG file."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from cvcf.evaluation.report import presentation
from cvcf.evaluation.report.plots import curve_plot, point_plot, sweep_plot
from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.scoring.metrics import DISTANCE_THRESHOLDS, NORMALISED_THRESHOLDS, OVERLAP_THRESHOLDS
from cvcf.evaluation.scoring.summary import Scores

type Plots = Iterator[tuple[str, Figure]]

_CURVES = (
    ("success", "auc", OVERLAP_THRESHOLDS, ("Overlap threshold", "Success rate")),
    ("precision", "dp", DISTANCE_THRESHOLDS, ("Location error threshold (pixels)", "Precision")),
    (
        "norm_precision",
        "norm_dp",
        NORMALISED_THRESHOLDS,
        ("Location error threshold (box sides)", "Precision"),
    ),
)


def overall_plots(summary: dict[str, Scores], protocol: Protocol) -> Plots:
    """The protocol's own plots of the whole dataset."""
    if protocol == "vot":
        yield from _vot_plots(summary)
        return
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
        yield from _curve_plots(scored, summary, protocol)


def attribute_plots(summary: dict[str, Scores], protocol: Protocol) -> Plots:
    """The curves of the sequences that have each attribute."""
    for attribute in presentation.row_names(summary, "attributes"):
        group = {
            label: own["attributes"][attribute]
            for label, own in summary.items()
            if attribute in own["attributes"]
        }
        subject = f"{attribute} ({next(iter(group.values()))['count']})"
        for name, figure in _curve_plots(group, summary, protocol, subject):
            yield f"{name}-{attribute}", figure


def _curve_plots(
    group: dict[str, Scores], summary: dict[str, Scores], protocol: Protocol, subject: str = ""
) -> Plots:
    name = "OPE" if protocol == "alov" else protocol.upper()
    for kind, key, x, axis_names in _CURVES[: 3 if presentation.has_layout(summary, "lasot") else 2]:
        figure = presentation.COLUMNS[key].heading.removesuffix(" %")
        title = f"{name} {kind.replace('norm_', 'normalised ')} [{figure}]" + f": {subject}" * bool(subject)
        lines = {label: (np.array(scores[kind]), scores[key]) for label, scores in group.items()}
        yield kind, curve_plot(title, axis_names, x, lines, list(summary))


def _vot_plots(summary: dict[str, Scores]) -> Plots:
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


def sweep_plots(summary: dict[str, Scores], protocol: Protocol) -> Plots:
    """The main figures against each swept setting, with a line for each tracker and other setting."""
    swept = [scores for scores in summary.values() if "sweep" in scores]
    main = ["accuracy", "failures"] if protocol == "vot" else presentation.table_keys(summary, protocol)[:1]
    for setting in swept[0]["sweep"]["values"] if swept else ():
        for key in (*main, "fps"):
            column = presentation.COLUMNS[key]
            lines: dict[str, dict[str, float]] = defaultdict(dict)
            for scores in swept:
                values = scores["sweep"]["values"]
                others = (f"{name}={value}" for name, value in values.items() if name != setting)
                figure = np.nan if scores[key] is None else scores[key] * (100 if "%" in column.form else 1)
                lines[" ".join([scores["sweep"]["tracker"], *others])][values[setting]] = figure
            yield f"sweep-{setting}-{key}", sweep_plot(setting, column.heading, lines)
