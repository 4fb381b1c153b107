"""The papers' plots, as Matplotlib figures. No global Matplotlib state is touched."""

from contextlib import suppress
from itertools import product

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

_COLOURS = colormaps["tab10"](range(10))
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "osD^vP*X"


def colour_of(index: int) -> str:
    """The colour of the tracker at this place in the summary, as `#rrggbb`."""
    return to_hex(_COLOURS[index % 10])


def curve_plot(
    title: str,
    axis_names: tuple[str, str],
    x: np.ndarray,
    lines: dict[str, tuple[np.ndarray, float]],
    trackers: list[str],
) -> Figure:
    """One curve a tracker, listed best first with its score. Its place in `trackers` sets its colour."""
    figure, axes = _new(title, *axis_names)
    ranked = sorted(lines, key=lambda label: -lines[label][1])
    for place, label in enumerate(ranked):
        index = trackers.index(label)
        y = lines[label][0]
        axes.plot(
            x[: len(y)],
            y,
            color=_COLOURS[index % 10],
            linestyle=_DASHES[index // 10 % 4],
            linewidth=2,
            marker="o" if len(y) == 1 else "",
            zorder=3 - place / len(ranked),
        )
    if len(x) > 1:
        axes.set_xlim(x[0], x[-1])
    if x.dtype.kind == "i":
        axes.locator_params("x", integer=True)
    axes.set_ylim(0, 1.01)
    _legend(axes, [f"{label} [{lines[label][1]:.3f}]" for label in ranked])
    return figure


def point_plot(
    title: str,
    axis_names: tuple[str, str],
    limits: tuple[float, float],
    points: dict[str, tuple[float, float]],
    trackers: list[str],
) -> Figure:
    """One marker a tracker. Both axes run over `limits`, from worst to best."""
    figure, axes = _new(title, *axis_names)
    for label, point in points.items():
        index = trackers.index(label)
        marker, colour = _MARKERS[index % len(_MARKERS)], _COLOURS[index % 10]
        axes.plot(*point, marker, color=colour, markersize=9, alpha=0.8, clip_on=False)
    axes.set(xlim=limits, ylim=limits)
    _legend(axes, list(points))
    return figure


def sweep_plot(setting: str, figure_name: str, lines: dict[str, dict[str, float]]) -> Figure:
    """A figure against a setting's values. They are evenly spaced, numbers in their order."""
    figure, axes = _new(f"{figure_name} against {setting}", setting, figure_name)
    values = list(next(iter(lines.values())))
    with suppress(ValueError):
        values = sorted(values, key=float)
    for index, line in enumerate(lines.values()):
        axes.plot([line[value] for value in values], f"o{_DASHES[index // 10 % 4]}", color=colour_of(index))
    axes.set_xticks(range(len(values)), values, parse_math=False)
    _legend(axes, list(lines))
    return figure


def speed_plot(points: dict[str, tuple[float, float]]) -> Figure:
    """Labelled points of (milliseconds a frame, AUC). OpenCV's trackers are grey."""
    figure, axes = _new("Accuracy against speed", "Milliseconds a frame (log scale)", "Success AUC")
    figure.set_size_inches(7, 4.4)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    for label, point in points.items():
        axes.plot(*point, "o", markersize=8, color="dimgrey" if label.startswith("cv2.") else _COLOURS[0])
    times = [time for time, _ in points.values()] or [1]
    axes.set_xlim(min(times) / 2, max(times) * 2)
    axes.margins(y=0.15)
    _label_points(figure, axes, points)
    return figure


def _label_points(figure: Figure, axes: Axes, points: dict[str, tuple[float, float]]) -> None:
    """Put each label on the first side of its point where it covers nothing."""
    figure.draw_without_rendering()
    taken = [line.get_window_extent() for line in axes.lines]
    for label, point in points.items():
        text = axes.annotate(label, point, (0, 0), textcoords="offset points", va="center", parse_math=False)
        for rise, side in product((0, 11, -11, 22, -22), (1, -1)):
            text.set(position=(8 * side, rise), horizontalalignment="left" if side > 0 else "right")
            extent = text.get_window_extent()
            if not extent.count_overlaps(taken) and axes.bbox.x0 < extent.x0 < extent.x1 < axes.bbox.x1:
                break
        taken.append(extent)


def _new(title: str, x_name: str, y_name: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 4))
    figure.subplots_adjust(left=0.13, right=0.96, bottom=0.13, top=0.92)
    axes = figure.add_subplot(xlabel=x_name, ylabel=y_name)
    axes.set_title(title, fontsize=11, parse_math=False)
    axes.grid(alpha=0.3)
    return figure, axes


def _legend(axes: Axes, labels: list[str]) -> None:
    if labels:
        for text in axes.legend(list(axes.lines), labels, fontsize=8, loc="best").get_texts():
            text.set_parse_math(False)
