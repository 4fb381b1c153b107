"""Formats with a line for each row, which are written as the run goes."""

import csv
import json
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TextIO

from cvcf.pipeline.exports.base import STDOUT, check_text_output
from cvcf.pipeline.rows import Row
from cvcf.video import Picture, Source

COLUMNS = ("frame", "target", "x", "y", "w", "h", "found", "score", "time", "angle", "keyframe", "name")


class _Lines(ABC):
    _header = ""

    def __init__(self, path: Path, source: Source) -> None:
        check_text_output(path)
        self._path = path
        self._file: TextIO | None = None

    @abstractmethod
    def _put(self, file: TextIO, rows: list[Row]) -> None: ...

    def write(self, picture: Picture, rows: list[Row]) -> None:
        if self._file is None:
            self._file = sys.stdout if self._path == STDOUT else self._path.open("w", encoding="utf-8")
            self._file.write(self._header)
        self._put(self._file, rows)
        self._file.flush()

    def close(self) -> None:
        if self._file and self._path != STDOUT:
            self._file.close()


class Csv(_Lines):
    """A header, and a line for each row."""

    _header = ",".join(COLUMNS) + "\n"

    def _put(self, file: TextIO, rows: list[Row]) -> None:
        writer = csv.writer(file, lineterminator="\n")
        for row in rows:
            box = (f"{value:.2f}" for value in row.box)
            measures = (f"{row.score:.3f}", f"{row.time:.4f}", f"{row.angle:z.1f}")
            writer.writerow((row.frame, row.target, *box, int(row.found), *measures, row.keyframe, row.name))


class JsonLines(_Lines):
    """The CSV's columns. A lost target has nulls for its box."""

    def _put(self, file: TextIO, rows: list[Row]) -> None:
        for row in rows:
            box = (round(value, 2) if row.found else None for value in row.box)
            measures = (round(row.score, 3), round(row.time, 4), round(row.angle, 1))
            values = (row.frame, row.target, *box, row.found, *measures, row.keyframe, row.name)
            print(json.dumps(dict(zip(COLUMNS, values, strict=True))), file=file)


class Mot(_Lines):
    """MOTChallenge counts frames, targets and pixels from 1, and lets boxes cross the frame's edge."""

    def _put(self, file: TextIO, rows: list[Row]) -> None:
        for row in rows:
            if row.found:
                x, y, w, h = row.box
                box = f"{x + 1:.2f},{y + 1:.2f},{w:.2f},{h:.2f}"
                print(f"{row.frame + 1},{row.target + 1},{box},{row.score:.3f},-1,-1,-1", file=file)
