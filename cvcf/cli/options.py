"""Options that several commands share."""

import ast
from collections.abc import Iterable
from typing import Annotated, Any

import typer

TrackerOption = Annotated[str, typer.Option(metavar="NAME", help="Such as fast, kcf or fusion.")]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A tracker setting. Repeat for more."),
]

_WORDS = {"true": True, "false": False, "none": None}


def parse_settings(assignments: Iterable[str] | None) -> dict[str, Any]:
    """Turn `key=value` strings into keyword arguments. A value is a Python literal or else a string."""
    settings = {}
    for assignment in assignments or ():
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not (equals and key.isidentifier()):
            raise ValueError(f"--set takes key=value, got {assignment!r}")
        settings[key] = _parse_value(value)
    return settings


def _parse_value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        # As a string, "false" would count as true.
        return _WORDS.get(text.lower(), text)
