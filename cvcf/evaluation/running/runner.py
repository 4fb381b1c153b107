"""Run every tracker on every sequence, reusing what is stored."""

from collections.abc import Iterator
from concurrent.futures import Executor, as_completed
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

from cvcf.evaluation.running.fingerprints import tracker_fingerprint
from cvcf.evaluation.running.protocols import Protocol, run_protocol
from cvcf.evaluation.running.store import Store
from cvcf.evaluation.running.trackers import TrackerSpec
from cvcf.evaluation.sequence import Sequence
from cvcf.evaluation.trajectory import Outcome, describe


class _Job(NamedTuple):
    spec: TrackerSpec
    sequence: Sequence


def run_trackers(
    specs: list[TrackerSpec],
    sequences: list[Sequence],
    protocol: Protocol,
    *,
    output: Path | None,
    executor: Executor | None,
    resume: bool,
    progress: bool,
) -> dict[str, dict[str, Outcome]]:
    """Outcomes by tracker label and sequence name. Without an executor, the work is done in this thread."""
    fingerprints = {spec.label: tracker_fingerprint(spec) for spec in specs}
    stores = {label: Store(output, label, mark, protocol) for label, mark in fingerprints.items() if output}
    outcomes: dict[str, dict[str, Outcome]] = {spec.label: {} for spec in specs}
    jobs = []
    for sequence in sorted(sequences, key=len, reverse=True):  # Short ones last keep every worker busy.
        for spec in specs:
            store = stores.get(spec.label)
            if store and resume and (runs := store.load(sequence)):
                outcomes[spec.label][sequence.name] = runs
                continue
            if store:
                store.forget(sequence)
            jobs.append(_Job(spec, sequence))

    total, console = len(specs) * len(sequences), Console(stderr=True, markup=False, highlight=False)
    reused = total - len(jobs)
    if progress and reused:
        console.print(f"Reusing {reused} of {total} results from {output}", soft_wrap=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=console, disable=not (progress and jobs), refresh_per_second=2) as bar:
        task = bar.add_task(f"{reused}/{total}", total=sum(len(job.sequence) for job in jobs))
        for done, ((spec, sequence), outcome) in enumerate(_finished(jobs, protocol, executor), reused + 1):
            outcomes[spec.label][sequence.name] = outcome
            if stores and not isinstance(outcome, str):
                stores[spec.label].save(sequence, outcome)
            bar.update(task, advance=len(sequence), description=f"{done}/{total}")
            if progress and (isinstance(outcome, str) or not console.is_terminal):  # A log shows no bar.
                verdict = "failed" if isinstance(outcome, str) else "done"
                console.print(f"{done}/{total} {spec.label} on {sequence.name}: {verdict}", soft_wrap=True)
    return outcomes


def _finished(
    jobs: list[_Job], protocol: Protocol, executor: Executor | None
) -> Iterator[tuple[_Job, Outcome]]:
    if executor is None:
        yield from ((job, _attempt(protocol, *job)) for job in jobs)
        return
    futures = {executor.submit(_attempt, protocol, *job): job for job in jobs}
    try:
        for future in as_completed(futures):
            error = future.exception()
            yield futures[future], describe(error) if error else future.result()
    finally:
        for future in futures:
            future.cancel()


def _attempt(protocol: Protocol, spec: TrackerSpec, sequence: Sequence) -> Outcome:
    try:
        return run_protocol(protocol, spec.create, sequence)
    except Exception as error:  # A tracker may raise anything, and not every exception can be pickled.
        return describe(error)
