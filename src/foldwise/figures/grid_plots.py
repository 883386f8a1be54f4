"""Plots of a model on the prediction grid. Each is set up once and shows any model."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as PlotAxis
from matplotlib.collections import PathCollection

from foldwise.core.dataset import Schema
from foldwise.core.records import Axis, ModelSummary, PredictionGrid
from foldwise.drawing import style
from foldwise.drawing.fonts import shorten
from foldwise.drawing.regions import outlines
from foldwise.drawing.sheet import Key
from foldwise.drawing.style import Look
from foldwise.drawing.ticks import name_ticks

FIT: Look = {"color": style.BLUE, "linewidth": 2.2}
TRUTH: Look = {"color": style.RED, "linewidth": 1.5, "linestyle": (0, (4, 2))}


class GridPlot:
    """The training rows, with rings around support vectors.

    ``changing`` lists what must be drawn again after ``show``, and ``key`` names the marks.
    ``scale`` shrinks the markers for a small plot.
    """

    def __init__(self, ax: Axes, rows: np.ndarray, x: np.ndarray, y: np.ndarray, scale: float):
        self._rows, self._x, self._y = rows, x, y
        self._size = scale * float(np.interp(len(rows), [150, 1000], [5.8, 3.6]))
        self.ring: Look = {
            "linestyle": "none",
            "marker": "o",
            "markersize": self._size * 1.65,
            "markerfacecolor": "none",
            "markeredgecolor": style.INK,
            "markeredgewidth": self._size / 10,
        }
        (self._rings,) = ax.plot([], [], zorder=2.8, **self.ring)
        self.changing: list[Artist] = [self._rings]
        self.key: Key = []

    def show(self, summary: ModelSummary) -> None:
        ringed = np.isin(self._rows, [] if summary.support is None else summary.support)
        self._rings.set_data(self._x[ringed], self._y[ringed])


class BoundaryPlot(GridPlot):
    """Decision regions. With one feature they are bands, and each class's rows get a lane."""

    def __init__(self, ax: Axes, where: PredictionGrid, schema: Schema, scale: float = 1):
        lanes = Axis(name=schema.target, grid=np.zeros(1), points=where.y, levels=schema.classes)
        across, up = [*where.axes, lanes][:2]
        x, y = _jittered(across, seed=0), _jittered(up, seed=1)
        super().__init__(ax, where.rows, x, y, scale)
        (self._xs, self._columns), (self._ys, self._lines) = _probes(across), _probes(up)
        self._regions = PathCollection([], linewidths=0.7, edgecolors=style.MUTED, zorder=1)
        ax.add_collection(self._regions, autolim=False)
        self.changing += [self._regions]
        # Rare classes are drawn last, on top.
        labels, counts = np.unique(where.y.astype(np.intp), return_counts=True)
        for label in labels[np.argsort(-counts, kind="stable")]:
            own = where.y == label
            self.changing += ax.plot(x[own], y[own], zorder=2.9, **style.points(label, self._size))
        classes = [(name, style.points(k, 7)) for k, name in enumerate(schema.classes)]
        self.key = [(shorten(schema.target, 130), {}), *classes]
        ax.set(xlim=_limits(self._xs), ylim=_limits(self._ys))
        _label(ax.xaxis, across)
        _label(ax.yaxis, up)

    def show(self, summary: ModelSummary) -> None:
        super().show(summary)
        surface = np.atleast_2d(summary.surface)[self._lines][:, self._columns]
        regions = outlines(self._xs, self._ys, surface)
        self._regions.set_paths(list(regions.values()))
        self._regions.set_facecolor([style.tint(label) for label in regions])


class CurvePlot(GridPlot):
    """A fitted curve among the rows. The view follows the rows, however wild the fit."""

    def __init__(self, ax: Axes, where: PredictionGrid, schema: Schema, scale: float = 1):
        across = where.axes[0]
        x = _jittered(across, seed=0)
        super().__init__(ax, where.rows, x, where.y, scale)
        self._xs, self._columns = _probes(across)
        rows = style.points(0, self._size, color="#7d8894")
        ax.plot(x, where.y, **rows)
        self.key = [("training rows", rows | {"markersize": 6}), ("fitted", FIT)]
        if where.truth is not None:
            ax.plot(self._xs, where.truth[self._columns], **TRUTH)
            self.key = [*self.key, ("true", TRUTH)]
        (self._fit,) = ax.plot([], [], zorder=3, **FIT)
        self.changing.append(self._fit)
        low, high = _limits(where.y)
        below = 0.03 if schema.task == "count" else 0.15
        ax.set_ylim(low - below * (high - low), high + 0.15 * (high - low))
        left, right = _limits(self._xs)
        ax.set_xlim(left - 0.03 * (right - left), right + 0.03 * (right - left))
        ax.set_ylabel(schema.target)
        _label(ax.xaxis, across)

    def show(self, summary: ModelSummary) -> None:
        super().show(summary)
        self._fit.set_data(self._xs, summary.surface[self._columns])


def _probes(axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    """Where to draw, and which grid point speaks for each place. A level fills a band."""
    if axis.levels is None:
        return axis.grid, np.arange(len(axis.grid))
    count = len(axis.levels)
    places = np.linspace(-0.4999, count - 0.5001, max(200, 4 * count))
    return places, np.abs(places.round()[:, None] - axis.grid).argmin(axis=1)


def jitter(axis: Axis) -> float:
    """How far to spread rows that would hide one another: categories, and a few numbers."""
    if axis.levels is not None:
        return 0.3
    values = np.unique(axis.points[np.isfinite(axis.points)])
    if not 1 < len(values) <= min(5, len(axis.points) / 10):
        return 0.0
    return float(min(0.3 * np.diff(values).min(), 0.025 * np.ptp(values)))


def _jittered(axis: Axis, seed: int) -> np.ndarray:
    return axis.points + jitter(axis) * np.random.default_rng(seed).uniform(-1, 1, len(axis.points))


def _limits(values: np.ndarray) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    reach = 0 if high > low else max(abs(low) * 0.1, 0.5)
    return low - reach, high + reach


def _label(plot_axis: PlotAxis, axis: Axis) -> None:
    plot_axis.set_label_text(axis.name)
    if axis.levels is not None:
        name_ticks(plot_axis, range(len(axis.levels)), [shorten(v, 100) for v in axis.levels])
