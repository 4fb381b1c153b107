"""What the terminal's table and the report both show: columns, order and notes."""

from typing import NamedTuple

from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.scoring import longterm
from cvcf.evaluation.scoring.summary import Scores

TITLES = {
    "ope": "One-pass evaluation (OPE)",
    "tre": "Temporal robustness evaluation (TRE)",
    "sre": "Spatial robustness evaluation (SRE)",
    "vot": "VOT2015 supervised evaluation",
    "alov": "ALOV300++ evaluation",
}


class Column(NamedTuple):
    """How one figure of the summary is shown."""

    heading: str
    form: str
    lower_is_better: bool = False

    def show(self, value: float | None) -> str:
        """The text of a cell."""
        return "-" if value is None else format(value, self.form).removesuffix("%")

    def cost(self, value: float | None) -> float:
        """Sorts the best first and the unknown last."""
        return float("inf") if value is None else value if self.lower_is_better else -value


COLUMNS = {
    "auc": Column("AUC %", ".2%"),
    "op": Column("OP %", ".2%"),
    "dp": Column("DP %", ".2%"),
    "norm_dp": Column("Norm. DP %", ".2%"),
    "ao": Column("AO %", ".2%"),
    "sr50": Column("SR 0.5 %", ".2%"),
    "sr75": Column("SR 0.75 %", ".2%"),
    "tracking_precision": Column("Pr", ".3f"),
    "tracking_recall": Column("Re", ".3f"),
    "tracking_f": Column("F", ".3f"),
    "wrong": Column("Wrong %", ".1%", lower_is_better=True),
    "missed": Column("Missed %", ".1%", lower_is_better=True),
    "absent": Column("Absent %", ".1%"),
    "f_score": Column("F-score", ".3f"),
    "accuracy": Column("Accuracy", ".3f"),
    "failures": Column("Failures", ".2f", lower_is_better=True),
    "eao": Column("EAO", ".3f"),
    "accuracy_rank": Column("Acc. rank", ".2f", lower_is_better=True),
    "robustness_rank": Column("Rob. rank", ".2f", lower_is_better=True),
    "final_rank": Column("Final rank", ".2f", lower_is_better=True),
    "fps": Column("fps", ".1f"),
}


def table_keys(summary: dict[str, Scores], protocol: Protocol) -> list[str]:
    """The figures of the main table: the benchmark's own first, and long-term ones if a target is absent."""
    if protocol == "vot":
        return ["accuracy", "failures", "eao", "accuracy_rank", "robustness_rank", "final_rank", "fps"]
    keys = (
        ["f_score"] * (protocol == "alov") + ["auc", "op", "dp"] + ["norm_dp"] * has_layout(summary, "lasot")
    )
    first = next(iter(summary.values()))
    if "ao" in first:
        own = ["ao", "sr50", "sr75"]
        keys = own + keys if first["layouts"] == ["got10k"] else keys + own
    if any(scores["absent"] is not None for scores in summary.values()):
        keys += [*longterm.FIGURES, *longterm.SHARES]
    return [*keys, "fps"]


def has_layout(summary: dict[str, Scores], layout: str) -> bool:
    """Whether any sequence is that benchmark's."""
    return any(layout in scores["layouts"] for scores in summary.values())


def row_names(summary: dict[str, Scores], section: str) -> list[str]:
    """All sequences, attributes or tags that any tracker has figures for."""
    return sorted({name for scores in summary.values() for name in scores[section]}, key=str.casefold)


def best_first(summary: dict[str, Scores], protocol: Protocol) -> list[str]:
    """The labels, ranked by the main figure."""
    key = "final_rank" if protocol == "vot" else table_keys(summary, protocol)[0]
    return sorted(summary, key=lambda label: COLUMNS[key].cost(summary[label][key]))


def heading(summary: dict[str, Scores], protocol: Protocol) -> str:
    """The protocol and the number of sequences."""
    return f"{TITLES[protocol]} on {counted(len(next(iter(summary.values()))['sequences']))}"


def counted(sequences: int) -> str:
    """`1 sequence`, `2 sequences`."""
    return f"{sequences} sequence{'s' * (sequences != 1)}"


def row_name(label: str, scores: Scores) -> str:
    """A tracker's label, with the number of sequences on which it failed."""
    return f"{label} ({len(scores['failed'])} failed)" if scores["failed"] else label


def notes(summary: dict[str, Scores], protocol: Protocol) -> list[str]:
    """What a reader must know before trusting the means."""
    failures: dict[tuple[str, str], list[str]] = {}
    for label, scores in summary.items():
        for failure in scores["failed"].items():
            failures.setdefault(failure, []).append(label)
    lines = [f"{name} failed for {', '.join(labels)}: {cause}" for (name, cause), labels in failures.items()]
    if lines and protocol == "vot":
        lines.append("A tracker with a failed sequence gets no overall VOT figures.")
    elif lines:
        lines.append("A failed sequence scores 0 in the means.")
    if unlabelled := {name for scores in summary.values() for name in scores["unlabelled"]}:
        lines.append(f"Not scored, because only the first frame is labelled: {counted(len(unlabelled))}.")
    return lines
