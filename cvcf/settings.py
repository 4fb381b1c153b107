"""The base of all settings: frozen dataclasses whose fields are checked when they are made."""

import dataclasses
import numbers
from collections.abc import Collection
from typing import Any, Self


def number(default: float, low: float, high: float, doc: str = "") -> Any:
    """A field between two bounds, inclusive. An integer default admits only integers."""
    return dataclasses.field(default=default, metadata={"bounds": (low, high)}, doc=doc)


def choice(default: str, *others: str, doc: str = "") -> Any:
    """A field that holds one of some words."""
    return dataclasses.field(default=default, metadata={"choices": (default, *others)}, doc=doc)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise ValueError, with the setting's name, unless its value is one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checked:
    """Settings that check their fields, and list each field's ``doc`` in ``help()``."""

    def __init_subclass__(cls) -> None:
        fields = {name: own for name, own in vars(cls).items() if isinstance(own, dataclasses.Field)}
        lines = [f"{name}: {field.doc}" for name, field in fields.items() if field.doc]
        cls.__doc__ = "\n\n".join(filter(None, [cls.__doc__, "\n".join(lines)]))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # They never change, and may hold a network.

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
