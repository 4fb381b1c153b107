"""What the terminal's table and the report both show: columns, order and notes."""

from typing import NamedTuple

from cvcf.evaluation.running.protocols import Protocol
from cvcf.evaluation.scoring.summary import Scores

TITLES = {
    "ope": "One-pass evaluation (OPE)",
    "tre": "Temporal robustness evaluation (TRE)",
    "sre": "Spatial robustness evaluation (SRE)",
    "vot": "VOT2015 supervised evaluation",
    "alov": "ALOV300++ evaluation",
}


class Column(NamedTuple):
    heading: str
    form: str
    lower_is_better: bool = False

    def show(self, value: float | None) -> str:
        return "-" if value is None else format(value, self.form).removesuffix("%")

    def cost(self, value: float | None) -> float:
        """Sorts the best first and the unknown last."""
        return float("inf") if value is None else value if self.lower_is_better else -value


COLUMNS = {
    "auc": Column("AUC %", ".2%"),
    "op": Column("OP %", ".2%"),
    "dp": Column("DP %", ".2%"),
    "f_score": Column("F-score", ".3f"),
    "accuracy": Column("Accuracy", ".3f"),
    "failures": Column("Failures", ".2f", lower_is_better=True),
    "eao": Column("EAO", ".3f"),
    "accuracy_rank": Column("Acc. rank", ".2f", lower_is_better=True),
    "robustness_rank": Column("Rob. rank", ".2f", lower_is_better=True),
    "final_rank": Column("Final rank", ".2f", lower_is_better=True),
    "fps": Column("fps", ".1f"),
}


def table_keys(protocol: Protocol) -> list[str]:
    if protocol == "vot":
        return ["accuracy", "failures", "eao", "accuracy_rank", "robustness_rank", "final_rank", "fps"]
    return ["f_score"] * (protocol == "alov") + ["auc", "op", "dp", "fps"]


def best_first(summary: dict[str, Scores], protocol: Protocol) -> list[str]:
    key = "final_rank" if protocol == "vot" else table_keys(protocol)[0]
    return sorted(summary, key=lambda label: COLUMNS[key].cost(summary[label][key]))


def heading(summary: dict[str, Scores], protocol: Protocol) -> str:
    return f"{TITLES[protocol]} on {counted(len(next(iter(summary.values()))['sequences']))}"


def counted(sequences: int) -> str:
    return f"{sequences} sequence{'s' * (sequences != 1)}"


def row_name(label: str, scores: Scores) -> str:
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
