"""The base of all settings: frozen dataclasses whose fields are checked when they are made."""

import dataclasses
import numbers
from collections.abc import Collection
from typing import Any


def number(default: float, low: float, high: float) -> Any:
    """A field between two bounds, inclusive. An integer default admits only integers."""
    return dataclasses.field(default=default, metadata={"bounds": (low, high)})


def choice(default: str, *others: str) -> Any:
    """A field that holds one of some words."""
    return dataclasses.field(default=default, metadata={"choices": (default, *others)})


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checked:
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value: Any = getattr(self, field.name)
            if "choices" in field.metadata:
                check_choice(field.name, value, field.metadata["choices"])
            elif "bounds" in field.metadata:
                low, high = field.metadata["bounds"]
                whole = isinstance(field.default, int)
                kind = numbers.Integral if whole else numbers.Real
                if isinstance(value, bool) or not isinstance(value, kind) or not low <= value <= high:
                    what = "an integer" if whole else "a number"
                    raise ValueError(f"{field.name} must be {what} from {low:g} to {high:g}; got {value!r}")
                object.__setattr__(self, field.name, int(float(value)) if whole else float(value))
            elif isinstance(field.default, bool) and not isinstance(value, bool):
                raise ValueError(f"{field.name} must be True or False; got {value!r}")
