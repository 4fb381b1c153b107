"""Text files of numbers, however they were saved: labels, tags and trajectories."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_MAX_BYTES = 256 << 20  # Ten hours of rotated boxes at 30 frames a second take 70 MB.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_QUOTED_DECIMAL = re.compile(r'"(-?\d+),(\d+)"')
_SPACED_PAIRS = re.compile(r"[-\d.]+(,[-\d.]+)?( +[-\d.]+(,[-\d.]+)?)+")
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # A spreadsheet's #N/A or #REF! is a damaged cell.
_SEPARATOR = re.compile(r"\s*[,;|]\s*|\s+")


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    """The lower-case names on the last line above the numbers; empty if there is none."""
    rows: list[list[float]]
    line_numbers: list[int]

    def error(self, row: int, cause: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.line_numbers[row]}: {cause}")


def read_lines(path: Path) -> list[str]:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {_MAX_BYTES >> 20} MB for a text file")
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_table(path: Path, unused_columns: Callable[[list[str]], list[int]] = lambda header: []) -> Table:
    """Rows of numbers. Blank lines, `#` comments and text above the first row are passed over.

    `unused_columns` picks from a header the columns that may hold anything; they read as NaN.
    """
    header: list[str] = []
    unused: list[int] = []
    rows: list[list[float]] = []
    line_numbers = []
    for line_number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if "," in line and _SPACED_PAIRS.fullmatch(line):
            raise ValueError(
                f"{path}, line {line_number}: the commas could be separators or decimal points; "
                "use one separator, and points for decimals"
            )
        fields, is_comment = _fields(line), _COMMENT.match(line)
        if not fields or (rows and is_comment):
            continue
        fields += [""] * sum(index >= len(fields) for index in unused)
        numbers = [np.nan if index in unused else _number(field) for index, field in enumerate(fields)]
        words = numbers.count(None)
        if not rows and (2 * words >= len(fields) or is_comment):
            header = [field.casefold() for field in _fields(line.lstrip("# \t"))]
            unused = unused_columns(header)
        elif words:
            field = fields[numbers.index(None)]
            hint = " (masks are not supported)" if re.fullmatch(r"m\d+", field) else ""
            raise ValueError(f"{path}, line {line_number}: {field!r} is not a number{hint}")
        else:
            rows.append([number for number in numbers if number is not None])
            line_numbers.append(line_number)
    if not rows:
        raise ValueError(f"{path} holds no rows of numbers")
    return Table(path, header, rows, line_numbers)


def read_values(path: Path) -> np.ndarray:
    """Every number of a file that has one value a frame, on one line or on many."""
    return np.array([value for row in read_table(path).rows for value in row])


def _fields(line: str) -> list[str]:
    # "1,5;2,5": where another sign separates the fields, a comma between digits is a decimal point.
    if ";" in line.rstrip(";") or ("\t" in line and ",\t" not in line):
        line = _DECIMAL_COMMA.sub(".", line)
    elif '"' in line:
        line = _QUOTED_DECIMAL.sub(r"\1.\2", line)
    fields = [field.strip("\"'()[]") for field in _SEPARATOR.split(line)]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _number(field: str) -> float | None:
    try:
        return float(field)
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(field.casefold())
