"""Text files of numbers, however they were saved: labels, tags and trajectories."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

_MAX_BYTES = 256 << 20  # Ten hours of rotated boxes at 30 frames a second take 70 MB.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_QUOTED_DECIMAL = re.compile(r'"(-?\d+),(\d+)"')
_SPACED_PAIRS = re.compile(r"[-\d.]+(,[-\d.]+)?( +[-\d.]+(,[-\d.]+)?)+")
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # A spreadsheet's #N/A or #REF! is a damaged cell.
_SEPARATOR = re.compile(r"\s*[,;|]\s*|\s+")
_UNIT = re.compile(r"|px|pixels?|m?s|deg|[-%]")
_BRACKETED = re.compile(r'[\s"]*\(([\d.]+)\)[\s"]*')  # How a spreadsheet may write a negative number.
_WRAPPING = " \t\"'()[]"


@dataclass(frozen=True)
class Table:
    """The rows of numbers in a file, and the header above them."""

    path: Path
    header: list[str]
    """The lower-case names on the header or, failing that, on the last line above the numbers."""
    rows: list[list[float]]
    line_numbers: list[int]
    header_fits: bool = False
    """Whether `header` is laid out like the rows, and so is no mere title."""

    def error(self, row: int, cause: str) -> ValueError:
        """An error that names the file and the line of a row."""
        return ValueError(f"{self.path}, line {self.line_numbers[row]}: {cause}")


class _Heading(NamedTuple):
    """A line of text above the rows."""

    names: list[str]
    delimiter: str
    is_comment: bool


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file."""
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {_MAX_BYTES >> 20} MB for a text file")
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_table(
    path: Path,
    unused_columns: Callable[[list[str]], list[int]] = lambda header: [],
    translate: Callable[[str], str] = str,
) -> Table:
    """Rows of numbers. Blank lines, `#` comments and text above the first row are passed over.

    `unused_columns` picks from a header the columns that may hold anything; text in them reads as NaN.
    `translate` rewrites each line before it is split.
    """
    above: list[_Heading] = []
    heading, fits, unused = _Heading([], "", True), False, unused_columns([])
    rows: list[list[float]] = []
    line_numbers = []
    for line_number, whole in enumerate(read_lines(path), 1):
        line = translate(whole.strip())
        if "," in line and _SPACED_PAIRS.fullmatch(line):
            raise ValueError(
                f"{path}, line {line_number}: the commas could be separators or decimal points; "
                "use one separator, and points for decimals"
            )
        is_comment = bool(_COMMENT.match(line))
        if not line.strip(',;|\t" ') or (rows and is_comment):
            continue
        if above and not rows:
            heading, fits = _header_for(whole, above)
            unused = unused_columns(heading.names)
        cells = _cells(whole, heading)
        fields = cells or _fields(line)
        fields += [""] * sum(index >= len(fields) for index in unused)
        numbers = [_number(field, np.nan if index in unused else None) for index, field in enumerate(fields)]
        if sum(not cell for index, cell in enumerate(cells) if index not in unused) > 3 and (rows or fits):
            # Spreadsheets and pandas write an absent box as four empty cells.
            numbers = [number if field else np.nan for field, number in zip(fields, numbers, strict=True)]
        words = numbers.count(None)
        if not rows and (is_comment or (words and 2 * words >= len(fields) - len(unused))):
            above.append(_heading(whole, is_comment))
        elif words:
            raise ValueError(f"{path}, line {line_number}: {fields[numbers.index(None)]!r} is not a number")
        else:
            rows.append([number for number in numbers if number is not None])
            line_numbers.append(line_number)
    if not rows:
        raise ValueError(f"{path} holds no rows of numbers")
    is_header = fits and all(_number(name) is None for name in heading.names)
    return Table(path, heading.names, rows, line_numbers, is_header and len(rows[0]) > 1)


def read_values(path: Path) -> np.ndarray:
    """Every number of a file that has one value a frame, on one line or on many."""
    return np.array([value for row in read_table(path).rows for value in row])


def _header_for(line: str, above: list[_Heading]) -> tuple[_Heading, bool]:
    """The line above that most likely names a row's columns, and whether it is laid out as the row is."""

    def fit(own: _Heading) -> tuple[bool, bool, bool]:
        is_as_wide = len(own.names) == len(_cells(line, own) or _fields(line.strip()))
        is_alike = not own.is_comment and own.delimiter == _delimiter(line.strip())
        return not all(map(_UNIT.fullmatch, own.names)), is_as_wide, is_alike

    best = max(reversed(above), key=fit)
    return best, all(fit(best))


def _delimiter(line: str) -> str:
    """The sign that splits a line into four or more cells, or else into any, or else a space."""
    return max(";\t|, ", key=lambda sign: (line.count(sign) > 2 and sign != " ", sign in line))


def _heading(line: str, is_comment: bool) -> _Heading:
    text = re.sub(r"^[^,;|\t]*:\s", "", line.lstrip("# "))  # "# Format: x, y, w, h"
    delimiter = _delimiter(text)
    names = [cell.strip(_WRAPPING).casefold() for cell in _split(text, delimiter)]
    while names and not names[-1]:
        names.pop()
    return _Heading(names, delimiter, is_comment)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # A cell of over 128 KB.
        return [line]


def _cells(line: str, heading: _Heading) -> list[str]:
    """A row split as its header is, so that a cell may hold any text; empty if it does not fit."""
    count = len(heading.names)
    cells = _split(line, heading.delimiter) if count > 3 else []
    if len(cells) < count or any(map(str.strip, cells[count:])):
        return []
    return [_unwrapped(_DECIMAL_COMMA.sub(".", cell)) for cell in cells[:count]]


def _fields(line: str) -> list[str]:
    # "1,5;2,5": where another sign separates the fields, a comma between digits is a decimal point.
    if ";" in line.rstrip(";") or ("\t" in line and ",\t" not in line):
        line = _DECIMAL_COMMA.sub(".", line)
    elif '"' in line:
        line = _QUOTED_DECIMAL.sub(r"\1.\2", line)
    fields = [_unwrapped(field) for field in _SEPARATOR.split(line)]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _unwrapped(cell: str) -> str:
    negative = _BRACKETED.fullmatch(cell)
    return f"-{negative[1]}" if negative else cell.strip(_WRAPPING)


def _number(field: str, otherwise: float | None = None) -> float | None:
    try:
        return float(field)
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(field.casefold(), otherwise)
