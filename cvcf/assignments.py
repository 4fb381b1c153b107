"""Settings as they are typed on a command line."""

import ast
import re
from collections.abc import Iterable
from typing import Any

KEY = r"[^\W\d][\w.]*"  # A name, or a dotted path.
_WORDS = frozendict(true=True, false=False, none=None)


def parse_settings(assignments: Iterable[str] | None) -> dict[str, Any]:
    """Turn `key=value` strings into keyword arguments. A value is a Python literal or else a string."""
    settings = {}
    for assignment in assignments or ():
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not (equals and re.fullmatch(KEY, key)):
            raise ValueError(f"--set takes key=value, got {assignment!r}")
        settings[key] = _parse_value(value)
    return settings


def _parse_value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        # As a string, "false" would count as true.
        return _WORDS.get(text.lower(), text)
