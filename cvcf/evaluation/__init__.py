"""Run trackers on benchmarks, score them and plot the scores."""

from cvcf.evaluation.api import Evaluation, Published, evaluate
from cvcf.evaluation.datasets import load_dataset
from cvcf.evaluation.running.executors import dask_cluster
from cvcf.evaluation.running.trackers import TrackerSpec
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import State, Trajectory

__all__ = [
    "Evaluation",
    "Published",
    "Sequence",
    "State",
    "TrackerSpec",
    "Trajectory",
    "dask_cluster",
    "evaluate",
    "load_dataset",
]
