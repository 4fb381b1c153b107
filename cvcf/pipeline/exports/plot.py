"""Each target's path, and its position against time."""

from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import Patch

from cvcf.pipeline.rows import Row, by_target
from cvcf.video import Picture, to_bgr
from cvcf.video.writing import check_writable, replacing

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")
_MOST_NAMED = 12


class Plot:
    """`backdrop` says whether the paths lie over the first frame."""

    def __init__(self, path: Path, backdrop: bool) -> None:
        check_writable(path, _SUFFIXES)
        self._path, self._backdrop = path, backdrop
        self._rows: list[Row] = []
        self._first: Picture | None = None

    def write(self, picture: Picture, rows: list[Row]) -> None:
        """Collect a picture's rows."""
        self._first = self._first or picture
        self._rows += rows

    def close(self) -> None:
        """Draw the figure and save it."""
        with replacing(self._path) as draft:
            self.figure().savefig(draft, dpi=120)

    def figure(self) -> Figure:
        """The paths in the picture, and x and y against time."""
        assert self._first
        figure = Figure((12, 5.5), layout="constrained")
        axes = figure.subplot_mosaic([["path", "x"], ["path", "y"]])
        width, height = self._first.size
        if self._backdrop:
            image = cv2.cvtColor(to_bgr(self._first.image), cv2.COLOR_BGR2RGB)
            axes["path"].imshow(image, extent=(0, width, height, 0), alpha=0.45)
        axes["path"].set(xlim=(0, width), ylim=(height, 0), aspect="equal", xlabel="x (px)", ylabel="y (px)")
        axes["x"].set(ylabel="x of the centre (px)")
        axes["y"].set(ylabel="y of the centre (px)", xlabel="time (s)")
        axes["y"].sharex(axes["x"])
        axes["y"].invert_yaxis()  # Up on the screen is up in the plot.
        handles = []
        for target, rows in by_target(self._rows).items():
            colour, times = f"C{target % 10}", np.array([row.time for row in rows])
            x, y = np.array([row.centre if row.found else (np.nan, np.nan) for row in rows]).T
            given = [index for index, row in enumerate(rows) if row.keyframe and row.found]
            for name, across, down in (("x", times, x), ("y", times, y), ("path", x, y)):
                (line,) = axes[name].plot(across, down, "-o", color=colour, markevery=given, markersize=5)
            line.set_label(f"{target} {rows[0].name}")
            handles.append(line)
            for lost, run in groupby(enumerate(rows), lambda numbered: numbered[1].lost):
                if lost:
                    indices = [index for index, _ in run]
                    ends = [max(indices[0] - 1, 0), min(indices[-1] + 1, len(rows) - 1)]
                    axes["path"].plot(x[ends], y[ends], ":x", color=colour)
                    for name in "xy":
                        axes[name].axvspan(*times[ends], color=colour, alpha=0.2, linewidth=0)
        lost_key = [Patch(color="gray", alpha=0.3, label="lost")] * any(row.lost for row in self._rows)
        legend = figure.legend(handles=handles[:_MOST_NAMED] + lost_key, loc="outside upper center", ncols=7)
        for text in legend.get_texts():
            text.set_parse_math(False)
        return figure
