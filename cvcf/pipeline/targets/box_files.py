"""Keyframes from a CSV file: ours, perhaps saved again by a spreadsheet, or one typed by hand."""

import csv
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path

from cvcf.pipeline.rows import BOX_GIVEN, GONE
from cvcf.pipeline.targets.keyframes import Keyframe

_MAX_BYTES = 256 << 20
_BOX = ("x", "y", "w", "h")
_ALIASES = frozendict(width="w", height="h", left="x", top="y", id="target", label="name")
# Thousands that cannot be decimals: 1 505 or 1,505.50 or 1.505,50.
_GROUPED = re.compile(r"-?\d{1,3}(?:([\s'])\d{3}(?:[.,]\d+)?|([.,])\d{3}(?!\2)[.,]\d+)")
_MARKS = (
    dict.fromkeys(("", "false", "no"), 0) | dict.fromkeys(("true", "yes", "x"), BOX_GIVEN) | {"gone": GONE}
)


def read_keyframes(path: Path) -> list[Keyframe]:
    """The rows marked in the `keyframe` column.

    Without that column every row counts, unless the file is a result of cvcf 0.2 or earlier, in which
    only each target's first box was given.
    """
    keyframes, targets = [], set()
    for line, cells in _records(path):
        try:
            target = _whole(cells, "target") if "target" in cells else None
            is_old_result = "found" in cells and "score" in cells
            mark = _mark(cells) if "keyframe" in cells else int(not (is_old_result and target in targets))
            targets.add(target)
            if mark:
                keyframes.append(_keyframe(cells, mark, target))
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    if not keyframes:
        raise ValueError(f"{path} has no keyframe; put 1 in the keyframe column of each row that counts")
    if unmarked := targets - {None} - {keyframe.target for keyframe in keyframes}:
        raise ValueError(f"{path} has no keyframe for target {unmarked.pop()}; mark one, or delete its rows")
    return keyframes


def _keyframe(cells: dict[str, str], mark: int, target: int | None) -> Keyframe:
    frame, name = _whole(cells, "frame") if "frame" in cells else None, cells.get("name") or None
    if target is None and name is None and frame is not None:
        target = 0  # Boxes at various frames, and nothing to tell targets apart.
    if mark == GONE:
        return Keyframe(None, frame, name, target)
    x, y, w, h = (_number(cells, column) for column in _BOX)
    return Keyframe((x, y, w, h), frame, name, target)


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the header, by line number and column."""
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {_MAX_BYTES >> 20} MB for a file of boxes")
    try:
        text = io.StringIO(path.read_text(encoding="utf-8-sig"))
        top, separator, columns = _header(path, text)
        rows = csv.reader(text, delimiter=separator, skipinitialspace=True)
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(columns) :]):
                raise ValueError(f"{path}, line {top + rows.line_num}: there are more values than columns")
            if any(cells) and not cells[0].startswith("#") and _column_names(cells) != columns:
                yield top + rows.line_num, dict(zip(columns, cells + [""] * len(columns), strict=False))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from None
    except csv.Error as error:
        raise ValueError(f"{path} is not CSV: {error}") from None


def _header(path: Path, text: io.StringIO) -> tuple[int, str, list[str]]:
    for number, line in enumerate(text, 1):
        for separator in ",;\t| ":
            cells = next(csv.reader([line.lstrip("#")], delimiter=separator, skipinitialspace=True), [])
            if set(_BOX) <= set(columns := _column_names(cells)):
                if twice := {name for name in columns if name and columns.count(name) > 1}:
                    raise ValueError(f"{path} has two columns for {twice.pop()}")
                return number, separator, columns
    raise ValueError(f"{path} has no header that names the columns x, y, w and h, such as frame,name,x,y,w,h")


def _column_names(cells: list[str]) -> list[str]:
    names = (re.sub(r"[\W_]", "", cell.casefold()) for cell in cells)
    return [_ALIASES.get(name, name) for name in names]


def _number(cells: dict[str, str], column: str) -> float:
    text = cells[column].replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"the comma in {column} = {text} could mark decimals or thousands; leave it out")
    try:
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise ValueError(f"{column} must be a number, got {cells[column]!r}")


def _whole(cells: dict[str, str], column: str) -> int:
    value = _number(cells, column)
    if value < 0 or not value.is_integer() or re.fullmatch(r"[1-9]\d{0,2}\.000", cells[column]):
        raise ValueError(f"{column} must be a whole number from 0, got {cells[column]!r}")
    return int(value)


def _mark(cells: dict[str, str]) -> int:
    word = cells["keyframe"].casefold()
    mark = _MARKS[word] if word in _MARKS else _number(cells, "keyframe")
    if mark not in (0, BOX_GIVEN, GONE):
        raise ValueError(f"keyframe must be 1, 0 or -1, got {cells['keyframe']!r}")
    return int(mark)
