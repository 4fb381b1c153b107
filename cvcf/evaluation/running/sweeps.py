"""One tracker at every combination of some settings' values."""

from collections.abc import Iterable, Iterator, Mapping
from copy import replace
from itertools import product
from typing import Any

from cvcf.evaluation.running.trackers import TrackerSpec


def swept(
    specs: list[TrackerSpec], sweep: Mapping[str, Iterable[Any]]
) -> Iterator[tuple[TrackerSpec, dict[str, Any]]]:
    """Each variant, and what `summary.json` says of its place in the sweep."""
    if not specs:
        raise ValueError("a sweep needs a tracker to run")
    choices = {key: list(values) for key, values in sweep.items()}
    for key, values in choices.items():
        if not values or isinstance(sweep[key], str):
            raise ValueError(f"the sweep of {key} needs a list of values, got {sweep[key]!r}")
    for spec, chosen in product(specs, product(*choices.values())):
        settings = dict(zip(choices, chosen, strict=True))
        pairs = ",".join(f"{key}={value}" for key, value in settings.items())
        label = f"{spec.label}{',' if ':' in spec.label else ':'}{pairs}"
        place = {"tracker": spec.label, "values": {key: str(value) for key, value in settings.items()}}
        yield replace(spec, settings=spec.settings | settings, label=label), place
