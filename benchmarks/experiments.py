"""The papers' comparisons, on any annotated video.

python benchmarks/experiments.py layers OTB100 --output out/layers
"""

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cvcf.evaluation import Sequence, TrackerSpec, evaluate, load_dataset
from cvcf.evaluation.running.protocols import PROTOCOLS, Protocol
from cvcf.evaluation.scoring.summary import Scores
from cvcf.features.hog import Hog
from cvcf.features.intensity import Intensity

_GRAY_SPREAD = 8  # Levels between a pixel's channels. Video coding tints gray frames by a few.


@dataclass(frozen=True)
class Experiment:
    about: str
    trackers: dict[str, TrackerSpec]
    """By label. The others are compared with the first."""
    colour_only: bool = False


def plain(name: str, **settings: Any) -> TrackerSpec:
    """The papers' trackers have neither loss handling nor a colour histogram."""
    return TrackerSpec(name, {"loss_threshold": 0, "colour_weight": 0, "colour_focus": 0} | settings)


def dcf_on(features: str) -> TrackerSpec:
    return plain("deepdcf", features=features, scale="fixed", squareness=0)


def kcf(**settings: Any) -> TrackerSpec:
    """Henriques's tracker, but for the settings: all of HOG's channels, one template and no scale."""
    return plain("kcf", **{"features": Hog(), "templates": 1, "scale": "fixed"} | settings)


_NEWEST: dict[str, Any] = {"templates": 2, "last_rate": 1}
_FIRST: dict[str, Any] = {"templates": 2, "last_rate": 0}
_GRAY: dict[str, Any] = {"features": Intensity(cell=1), "learning_rate": 0.075}

EXPERIMENTS = {
    "layers": Experiment(
        "a DCF without scale on layers 0 to 5 (Danelljan et al., Figure 2)",
        {f"Layer {layer}": dcf_on(f"conv{layer}") for layer in (1, 0, 2, 3, 4, 5)},
        colour_only=True,
    ),
    "features": Experiment(
        "the first layer against hand-crafted features (Figure 3)",
        {
            "Layer 1": dcf_on("conv1"),
            "Intensity": dcf_on("intensity"),
            "HOG": dcf_on("hog"),
            "CN": dcf_on("cn"),
            "HOG and CN": dcf_on("hog+cn"),
        },
        colour_only=True,
    ),
    "frameworks": Experiment(
        "DCF against SRDCF (Table 2)",
        {name: plain(name) for name in ("deepsrdcf", "deepdcf", "srdcf", "dcf")},
    ),
    "templates": Experiment(
        "KCF with multiple templates, with scale, and with both (Bibi and Ghanem)",
        {
            "KCF": kcf(),
            "MT newest": kcf(**_NEWEST),
            "MT newest, weak coupling": kcf(**_NEWEST, coupling=1e-6),
            "MT first": kcf(**_FIRST),
            "Scale": kcf(scale="map"),
            "MT newest and scale": kcf(**_NEWEST, scale="map"),
            "MT first and scale": kcf(**_FIRST, scale="map"),
        },
    ),
    "kernels": Experiment(
        "KCF's kernels and features",
        {
            "Gaussian HOG": kcf(),
            "Linear HOG": kcf(kernel="linear"),
            "Gaussian gray": kcf(**_GRAY),
            "Linear gray": kcf(**_GRAY, kernel="linear"),
            "Linear gray, MT newest": kcf(**_GRAY, **_NEWEST, kernel="linear"),
            "Linear gray, MT first": kcf(**_GRAY, **_FIRST, kernel="linear"),
        },
    ),
    "scale": Experiment(
        "KCF's scale by maximum likelihood against maximum a posteriori",
        {"ML": kcf(scale="ml"), "MAP": kcf(scale="map")},
    ),
}

_OVERLAP_COLUMNS = {"AUC %": "auc", "OP %": "op", "DP %": "dp"}
_VOT_COLUMNS = {
    "Accuracy": "accuracy",
    "Failures": "total_failures",
    "Accuracy rank": "accuracy_rank",
    "Robustness rank": "robustness_rank",
    "Rank": "final_rank",
}


def has_colour(sequence: Sequence) -> bool:
    return bool(np.ptp(sequence.frame(0), axis=2).max() > _GRAY_SPREAD)


def shortened(sequence: Sequence, count: int) -> Sequence:
    """The sequence's first frames."""
    if count >= len(sequence):
        return sequence
    return replace(
        sequence,
        boxes=sequence.boxes[:count],
        polygons=None if sequence.polygons is None else sequence.polygons[:count],
        practical=None if sequence.practical is None else sequence.practical[:count],
        tags={tag: flags[:count] for tag, flags in sequence.tags.items()},
        reaches_end=False,
    )


def auc_difference(own: Scores, baseline: Scores) -> str:
    """In points: the mean over targets of the paired difference, and its standard error."""
    gaps = [100 * (row["auc"] - baseline["sequences"][name]["auc"]) for name, row in own["sequences"].items()]
    error = f" ± {np.std(gaps, ddof=1) / len(gaps) ** 0.5:.1f}" if len(gaps) > 1 else ""
    return f"{np.mean(gaps):+.1f}{error}"


def markdown_table(summary: dict[str, Scores], protocol: Protocol) -> str:
    first, baseline = next(iter(summary.items()))
    if protocol == "vot":
        headings = list(_VOT_COLUMNS)
        rows = {label: [f"{own[key]:.2f}" for key in _VOT_COLUMNS.values()] for label, own in summary.items()}
    else:
        headings = [*_OVERLAP_COLUMNS, f"AUC less {first}'s"]
        rows = {
            label: [f"{100 * own[key]:.1f}" for key in _OVERLAP_COLUMNS.values()]
            + ["" if own is baseline else auc_difference(own, baseline)]
            for label, own in summary.items()
        }
    lines = [["Tracker", *headings], ["---"] * (len(headings) + 1)]
    lines += [[label, *cells] for label, cells in rows.items()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    listing = "\n".join(f"{name}: {experiment.about}" for name, experiment in EXPERIMENTS.items())
    parser.add_argument("experiment", choices=EXPERIMENTS, help=listing)
    parser.add_argument("dataset", type=Path, help="a folder of annotated video")
    parser.add_argument("--sequence", action="append", default=[], help="a name, folder or wildcard")
    parser.add_argument("--frames", type=int, metavar="N", help="only the first N frames of each target")
    parser.add_argument("--protocol", choices=PROTOCOLS, default="ope", help="vot gives ranks")
    parser.add_argument("--output", type=Path, help="keep the report and plots, and resume from there")
    parser.add_argument("--jobs", type=int, metavar="N", help="processes; by default, this one")
    arguments = parser.parse_args()
    if arguments.frames is not None and arguments.frames < 2:
        parser.error("--frames must be at least 2")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    experiment = EXPERIMENTS[arguments.experiment]
    sequences = load_dataset(arguments.dataset, arguments.sequence)
    if experiment.colour_only and not (sequences := list(filter(has_colour, sequences))):
        raise ValueError("this experiment takes colour videos, and these are all gray")
    if arguments.frames:
        sequences = [shortened(sequence, arguments.frames) for sequence in sequences]
    if unlabelled := [sequence.name for sequence in sequences if sequence.labelled.sum() < 2]:
        raise ValueError(f"nothing to score: {', '.join(unlabelled)} has fewer than two labelled frames")
    result = evaluate(
        sequences,
        experiment.trackers,
        protocol=arguments.protocol,
        output=arguments.output,
        jobs=arguments.jobs,
        progress=True,
    )
    for label, scores in result.summary.items():
        for name, cause in scores["failed"].items():
            raise ValueError(f"{label} failed on {name}: {cause}")
    print(f"Targets: {len(sequences)}. Frames: {sum(map(len, sequences))}.\n")
    print(markdown_table(result.summary, result.protocol))


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"Error: {error}")
