"""Run trackers on benchmarks, score them and plot the scores."""

from cvcf.evaluation.datasets import load_dataset
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trackers import TrackerSpec

__all__ = ["Sequence", "TrackerSpec", "load_dataset"]
