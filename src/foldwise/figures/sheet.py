"""A figure with a heading, whose margins come from font metrics so that it is drawn only once.

All lengths are in points.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import (
    FixedFormatter,
    FixedLocator,
    LogLocator,
    MaxNLocator,
    NullLocator,
    SymmetricalLogLocator,
)
from matplotlib.transforms import Affine2D, offset_copy
from PIL import Image

from foldwise.core.formatting import number, scientific
from foldwise.figures.fonts import shorten, widest, width, wrap
from foldwise.figures.options import Drawn
from foldwise.figures.style import LABEL, MUTED, SMALL, TITLE, Look
from foldwise.figures.wording import tick_labels

EDGE, TICK, LINE = 12.0, 7.0, 1.3 * SMALL
HEADING, SMALLEST_WIDTH, KEY_ROW = 50.0, 400.0, 15.0
SLANT = math.radians(40)

Key = Sequence[tuple[str, Look]]
"""The entries of a legend: a label, and the look of what it names. A heading has no look."""


class Margins(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Sheet:
    """Draw on ``axes``, then call ``finish``. The figure grows around plots of a fixed size."""

    def __init__(self, size: tuple[float, float] = (340, 235), count: int = 1, columns: int = 1):
        self.figure = Figure()
        self.canvas = FigureCanvasAgg(self.figure)
        self.axes = [self.figure.add_axes((0, 0, 1, 1)) for _ in range(count)]
        self.ax = self.axes[0]
        self._size, self._columns = size, columns
        self._points = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        self._heading = [self._write(0, 0, "", size=TITLE), self._write(0, 0, "", color=MUTED)]
        self._changing: list[Artist] = []
        self._background: Any = None

    def finish(self, title: str, subtitle: str = "", key: Key = (), note: str = "") -> "Sheet":
        """Lay the plots out, with the heading above, the key beside and the note below them."""
        wide, high = self._size
        margins = [_dress(ax, wide, high) for ax in self.axes]
        left, bottom, right, top = (float(side) for side in np.max(margins, axis=0))
        step_x, step_y = left + wide + right, bottom + high + top
        plots_high = math.ceil(len(self.axes) / self._columns) * step_y
        key = _abridge(key, int((plots_high - top) // KEY_ROW))
        plots_wide = self._columns * step_x
        key_wide = widest(label for label, _ in key) + 30 if key else 0
        self._wide = max(plots_wide + key_wide + EDGE, SMALLEST_WIDTH)
        start = (self._wide - plots_wide - key_wide - EDGE) / 2
        note = wrap(note, self._wide - 2 * EDGE, most=4)
        foot = EDGE / 2 + (LINE * (note.count("\n") + 1) + 6 if note else 0)
        self._high = HEADING + plots_high + foot
        self.figure.set_size_inches(self._wide / 72, self._high / 72)
        for position, ax in enumerate(self.axes):
            row, column = divmod(position, self._columns)
            x, y = start + column * step_x + left, foot + plots_high - (row + 1) * step_y + bottom
            ax.set_position((x / self._wide, y / self._high, wide / self._wide, high / self._high))
        self._write(EDGE, foot - 4, note, color=MUTED, va="top")
        self._draw_key(key, start + plots_wide, foot + plots_high - top)
        self.head(title, subtitle)
        return self

    def head(self, title: str, subtitle: str) -> None:
        room = self._wide - 2 * EDGE
        size = max(min(TITLE, room / max(width(title, 1.01), 1)), LABEL)
        above, below = self._heading
        above.set(text=shorten(title, room, size), fontsize=size, position=(EDGE, self._high - 23))
        below.set(text=shorten(subtitle, room), position=(EDGE, self._high - 38))

    def vary(self, artists: Iterable[Artist]) -> None:
        """From now on only the heading and these artists of the first plot are drawn anew."""
        self._changing = sorted([*self._heading, *artists], key=Artist.get_zorder)
        for artist in self._changing:
            artist.set_animated(True)

    def render(self, dpi: int) -> Image.Image:
        if self._background is None:
            self.figure.set_dpi(dpi)
            self.canvas.draw()
            self._background = self.canvas.copy_from_bbox(self.figure.bbox)
        else:
            self.canvas.restore_region(self._background)
        for artist in self._changing:
            self.figure.draw_artist(artist)
        return Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")

    def _write(self, x: float, y: float, text: str, **style: Any) -> Any:
        return self.ax.text(x, y, text, transform=self._points, **style)

    def _draw_key(self, key: Key, left: float, top: float) -> None:
        """matplotlib's legend would take as long to lay out as the rest of a figure to draw."""
        for row, (label, style) in enumerate(key):
            y = top - (row + 0.5) * KEY_ROW
            if not style:
                self._write(left + 8, y - 0.35 * SMALL, label, color=MUTED)
                continue
            xs = [left + 2, left + 12, left + 22]
            sample = Line2D(xs, [y] * 3, markevery=[1], transform=self._points, **style)
            self.figure.add_artist(sample)
            self._write(left + 28, y - 0.35 * SMALL, label)


class Picture(NamedTuple):
    """Render it before asking for the next, which may be drawn on the same sheet."""

    drawn: Drawn
    sheet: Sheet


def name_ticks(axis: Axis, positions: Iterable[float], labels: Sequence[str]) -> None:
    axis.set_major_locator(FixedLocator(list(positions)))
    axis.set_major_formatter(FixedFormatter(labels))


def _abridge(key: Key, rows: int) -> Key:
    if len(key) > rows:
        key = [*key[: rows - 1], (f"and {len(key) - rows + 1} more", {})]
    return [(shorten(label, 190), style) for label, style in key]


def _ticks(axis: Axis, most: int) -> tuple[list[float], list[str]]:
    """The ticks in view: those that the plot has named, or else a few round numbers."""
    low, high = sorted(axis.get_view_interval())
    formatter, locator = axis.get_major_formatter(), axis.get_major_locator()
    if isinstance(formatter, FixedFormatter):
        return list(locator()), list(formatter.seq)
    if isinstance(locator, MaxNLocator):
        locator.set_params(nbins=most, steps=[1, 2, 5, 10])
    elif isinstance(locator, LogLocator | SymmetricalLogLocator):
        locator.set_params(numticks=most + 1)
    slack = (high - low) * 1e-9 if axis.get_scale() == "linear" else 0
    positions = [float(tick) for tick in locator() if low - slack <= tick <= high + slack]
    if axis.get_scale() == "linear":
        return positions, tick_labels(positions)
    powers = any(tick and not 1e-4 <= abs(tick) <= 1e4 for tick in positions)
    return positions, [scientific(tick) if powers else number(tick) for tick in positions]


def _fix_ticks(axis: Axis, positions: list[float], labels: list[str], step: int) -> list[str]:
    name_ticks(axis, positions[::step], labels[::step])
    axis.set_minor_locator(NullLocator())
    return labels[::step]


def _dress(ax: Axes, wide: float, high: float) -> Margins:
    """Settle a plot's ticks and labels, and return the room that they need."""
    if not ax.axison:
        return Margins(EDGE, 0, 0, 0)
    positions, labels = _ticks(ax.yaxis, 6 if high > 180 else 5)
    step = max(math.ceil(len(labels) * LINE / high), 1)
    left = widest(_fix_ticks(ax.yaxis, positions, labels, step)) + TICK
    bottom, overhang_left, overhang_right = _dress_x(ax, wide)
    left += _place_label(ax, ax.yaxis, high, x=-left - 5)
    bottom += _place_label(ax, ax.xaxis, wide, y=-bottom - 5)
    title = ax.get_title()
    top = 1.3 * LABEL * (title.count("\n") + 1) + 8 if title else 4
    return Margins(max(left, overhang_left) + EDGE, bottom + 6, max(overhang_right, 10), top)


def _dress_x(ax: Axes, wide: float) -> tuple[float, float, float]:
    """Thin out crowded numbers and slant crowded names. Returns the room below, left and right."""
    positions, labels = _ticks(ax.xaxis, 7 if wide > 240 else 5)
    low, high, *places = ax.xaxis.get_transform().transform(np.array([*ax.get_xlim(), *positions]))
    apart = wide * min(np.diff(places), default=high - low) / (high - low)
    longest = widest(labels)
    wordy = any(letter.isalpha() for label in labels for letter in label)
    if wordy and longest + 4 > apart:
        _fix_ticks(ax.xaxis, positions, labels, math.ceil(LINE / math.sin(SLANT) / apart))
        ax.tick_params("x", labelrotation=math.degrees(SLANT), labelrotation_mode="xtick")
        return TICK + LINE + longest * math.sin(SLANT), longest * math.cos(SLANT), 0
    _fix_ticks(ax.xaxis, positions, labels, math.ceil((longest + 4) / apart))
    ends = [width(label) / 2 for label in labels] or [0]
    return TICK + LINE, ends[0], ends[-1]


def _place_label(ax: Axes, axis: Axis, room: float, x: float = 0, y: float = 0) -> float:
    text = wrap(axis.get_label_text(), room, LABEL)
    axis.set_label_text(text)
    shifted = offset_copy(ax.transAxes, ax.get_figure(root=True), x, y, units="points")
    axis.set_label_coords(0 if x else 0.5, 0 if y else 0.5, shifted)
    return 1.3 * LABEL * (text.count("\n") + 1) + 5 if text else 0
