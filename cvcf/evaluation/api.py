"""One call from a dataset and trackers to scores, trajectories and a report."""

import json
import pickle
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cvcf.evaluation.datasets import choose, find_sequences, read_sequence
from cvcf.evaluation.formats.files import file_name, write_whole
from cvcf.evaluation.formats.published import read_published
from cvcf.evaluation.formats.result_folders import tracker_folders
from cvcf.evaluation.running.executors import local_processes
from cvcf.evaluation.running.protocols import PROTOCOLS, Protocol
from cvcf.evaluation.running.runner import run_trackers
from cvcf.evaluation.running.sweeps import swept
from cvcf.evaluation.running.trackers import TrackerSpec
from cvcf.evaluation.scoring.summary import Scores, score
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Trajectory, describe
lazy from cvcf.evaluation.report.page import write_report


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns."""

    protocol: Protocol
    """The one that was run."""
    summary: dict[str, Scores]
    """What `summary.json` holds: each tracker's figures by label."""
    trajectories: dict[str, dict[str, list[Trajectory]]]
    """By label and sequence name, without the sequences that failed."""

    @property
    def failed(self) -> bool:
        """Whether any sequence could not be read, run or scored."""
        return any(scores["failed"] for scores in self.summary.values())


@dataclass(frozen=True)
class Published:
    """Finished trajectories to score."""

    folder: str | Path
    """One tracker's files or, without a label, a folder for each tracker."""
    label: str = ""
    """The tracker's name in tables. By default its folder's."""


def evaluate(
    dataset: str | Path | Iterable[Sequence],
    trackers: Any,
    *,
    output: str | Path | None = None,
    protocol: Protocol | None = None,
    sequences: Iterable[str] = (),
    sweep: Mapping[str, Iterable[Any]] | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    resume: bool = True,
    progress: bool = False,
) -> Evaluation:
    """Run and score trackers on a dataset.

    `trackers` is one tracker, a list, or a dict by label. Each is a name, a `TrackerSpec`, an object with
    `init` and `update`, a class or function that makes one, or `Published` trajectories.
    `sequences` are patterns, as for `load_dataset`. The protocol is by default "alov" on ALOV300++ and
    "ope" elsewhere. Sequences run on `executor`, or in `jobs` new processes, or else in this thread.
    `sweep` gives settings' values by name; each tracker runs with every combination.
    `output` gets the trajectories, `summary.json` and `report.html`, and lets a later call resume.
    """
    if protocol not in (None, *PROTOCOLS):
        raise ValueError(f"unknown protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
    if jobs is not None and executor is not None:
        raise ValueError("give jobs or an executor, not both")
    entries = _entries(trackers)
    readable, unreadable = _read(dataset, sequences)
    protocol = protocol or ("alov" if all(sequence.layout == "alov" for sequence in readable) else "ope")
    specs = [entry for entry in entries if isinstance(entry, TrackerSpec)]
    variants = list(swept(specs, sweep)) if sweep else []
    specs = [spec for spec, _ in variants] or specs
    folders = [
        (label, folder)
        for entry in entries
        if isinstance(entry, Published)
        for label, folder in _folders(entry, readable).items()
    ]
    _check_labels([spec.label for spec in specs] + [label for label, _ in folders])
    if specs and all(sequence.source is None for sequence in readable):
        raise ValueError("the dataset has labels but no frames, so it can only score --results")
    published = {label: read_published(label, folder, readable, protocol) for label, folder in folders}

    output = None if output is None else Path(output)
    with ExitStack() as stack:
        if jobs is not None:
            _check_picklable(specs)
            executor = stack.enter_context(local_processes(jobs))
        ours = run_trackers(
            specs, readable, protocol, output=output, executor=executor, resume=resume, progress=progress
        )
    outcomes = {label: own | unreadable for label, own in (ours | published).items()}
    summary = score(readable, outcomes, protocol)
    for spec in specs:
        summary[spec.label]["settings"] = {key: repr(value) for key, value in spec.settings.items()}
    for spec, place in variants:
        summary[spec.label]["sweep"] = place
    trajectories = {
        label: {name: runs for name, runs in sorted(own.items()) if not isinstance(runs, str)}
        for label, own in outcomes.items()
    }
    if output is not None:
        write_whole(output / "summary.json", json.dumps(summary, indent=1, allow_nan=False) + "\n")
        write_report(output, summary, protocol, readable, trajectories)
    return Evaluation(protocol, summary, trajectories)


def _entries(trackers: Any) -> list[TrackerSpec | Published]:
    def entry(tracker: Any) -> TrackerSpec | Published:
        return tracker if isinstance(tracker, TrackerSpec | Published) else TrackerSpec(tracker)

    if isinstance(trackers, Mapping):
        return [replace(entry(tracker), label=label) for label, tracker in trackers.items()]
    is_one = isinstance(trackers, str) or hasattr(trackers, "init") or not isinstance(trackers, Iterable)
    return [entry(tracker) for tracker in ([trackers] if is_one else trackers)]


def _read(
    dataset: str | Path | Iterable[Sequence], patterns: Iterable[str]
) -> tuple[list[Sequence], dict[str, str]]:
    """The sequences that can be read, and why the others cannot."""
    if not isinstance(dataset, str | Path):
        given = list(dataset)
        by_name = {sequence.name: sequence for sequence in given}
        if len(by_name) < len(given):
            raise ValueError("two sequences have the same name")
        return [by_name[name] for name in choose(by_name, patterns)], {}
    readers = find_sequences(Path(dataset))
    readable, unreadable = [], {}
    for name in choose(readers, patterns):
        try:
            readable.append(read_sequence(name, readers[name]))
        except (ValueError, OSError) as error:
            unreadable[name] = describe(error)
    if not readable:
        raise ValueError(next(iter(unreadable.values())))
    return readable, unreadable


def _folders(entry: Published, sequences: list[Sequence]) -> dict[str, Path]:
    return (
        {entry.label: Path(entry.folder)} if entry.label else tracker_folders(Path(entry.folder), sequences)
    )


def _check_labels(labels: list[str]) -> None:
    if not labels:
        raise ValueError("name at least one tracker")
    seen: dict[str, str] = {}
    for label in labels:
        if (key := file_name(label).casefold()) in seen:
            raise ValueError(f"the trackers {seen[key]!r} and {label!r} need labels that differ more")
        seen[key] = label


def _check_picklable(specs: list[TrackerSpec]) -> None:
    for spec in specs:
        try:
            pickle.dumps(spec)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise ValueError(
                f"{spec.label} cannot be sent to other processes ({error}); "
                "pass a class or function from the top level of a module, or leave out jobs"
            ) from None
