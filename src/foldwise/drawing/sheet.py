"""A figure with a heading, whose margins come from font metrics so that it is drawn only once.

All lengths are in points.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Bbox, Transform
from PIL import Image

from foldwise.drawing.fonts import shorten, width, wrap
from foldwise.drawing.frame import EDGE, LINE, Frame, Margins, Segment
from foldwise.drawing.label import Label
from foldwise.drawing.style import LABEL, MUTED, PALE, SMALL, TITLE, Look

# A phone shows a sheet this wide at three quarters of its size, which can still be read.
NARROW = 356.0
PLOT = (285.0, 205.0)
KEY_ROW, KEY_SAMPLE, MAX_KEY_ROWS = 16.0, 25.0, 6

Key = Sequence[tuple[str, Look]]
"""The entries of a legend: a label, and the look of what it names. A heading has no look."""


class Sheet:
    """Draw on ``axes``, then call ``finish``. The figure grows around plots of a fixed size.

    A sheet of several plots has ``tiles``: each plot and the key, as the left, top, right and
    bottom shares of the picture, so that a page can set them in as many columns as it has room for.
    """

    def __init__(self, size: tuple[float, float] = PLOT, count: int = 1, columns: int = 1):
        self.figure = Figure()
        self.canvas = FigureCanvasAgg(self.figure)
        self.axes = [self.figure.add_axes((0, 0, 1, 1)) for _ in range(count)]
        self.frames: list[Frame] = []
        self.tiles: list[tuple[float, float, float, float]] = []
        self.subtitle = self.note = ""
        self.size, self._columns = size, columns
        self._points = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        self._corners: list[tuple[float, float]] = []
        self._changing: list[Artist] = []
        self._background: Any = None

    @property
    def ax(self) -> Axes:
        return self.axes[0]

    def finish(self, title: str, subtitle: str = "", key: Key = (), note: str = "") -> Self:
        """Lay the plots out, with the heading above them, and the key and the note below."""
        self.frames += [Frame.take_over(ax, self.size) for ax in self.axes if ax.axison]
        margins = [frame.margins for frame in self.frames] or [Margins(EDGE, 0, EDGE, 0)]
        left, _, right, top = np.max(margins, axis=0).tolist()
        step, columns = left + self.size[0] + right, min(self._columns, len(margins))
        rows = [margins[first : first + columns] for first in range(0, len(margins), columns)]
        heights = [top + self.size[1] + max(one.bottom for one in row) for row in rows]
        self._wide = max(columns * step, NARROW)
        room, is_tiled = self._wide - 2 * EDGE, len(margins) > 1
        key_rows = _flow(key, NARROW - 2 * EDGE if is_tiled else room)
        self.note, note = note, wrap(note, room, most=5)
        key_bottom = 4 + (LINE * (note.count("\n") + 1) + 4 if note else 0)
        foot = key_bottom + KEY_ROW * len(key_rows)
        self._subtitle_lines = wrap(subtitle, room).count("\n") + 1
        self._high = foot + sum(heights) + 30 + LINE * self._subtitle_lines
        self.figure.set_size_inches(self._wide / 72, self._high / 72)

        for position in range(len(margins)):
            row, column = divmod(position, columns)
            x, y = (self._wide - columns * step) / 2 + column * step, foot + sum(heights[row:])
            self._corners.append((x + left, y - top - self.size[1]))
            self.tiles += [self._shares(x, y, x + step, y - heights[row])] * is_tiled
        self.tiles += [self._shares(0, foot, NARROW, key_bottom)] * (is_tiled and bool(key))
        for ax, corner in zip(self.axes, self._corners, strict=False):
            ax.set_position(tuple(np.divide([*corner, *self.size], [self._wide, self._high] * 2)))
        self._draw_frames()
        self._draw_key(key_rows, foot)
        self._write(EDGE, key_bottom - 3, note, color=MUTED, va="top")
        self._heading = [
            self._write(EDGE, self._high - 20, " "),
            self._write(EDGE, self._high - 27, " ", color=MUTED, va="top"),
        ]
        self.head(title, subtitle)
        return self

    def head(self, title: str, subtitle: str) -> None:
        room = self._wide - 2 * EDGE
        size = max(min(TITLE, room / max(width(title, 1.01), 1)), LABEL)
        above, below = self._heading
        above.set(text=shorten(title, room, size), fontsize=size)
        below.set_text(wrap(subtitle, room, most=self._subtitle_lines))
        self.subtitle = subtitle

    def within(self, position: int, x: tuple[float, float], y: tuple[float, float]) -> Transform:
        """The way from data to a finished frame that has no axes, given the data's limits."""
        view = Bbox.from_extents(x[0], y[0], x[1], y[1])
        scaled = Affine2D().translate(-view.x0, -view.y0)
        scaled.scale(self.size[0] / view.width, self.size[1] / view.height)
        return scaled.translate(*self._corners[position]) + self._points

    def vary(self, artists: Iterable[Artist]) -> None:
        """From now on only the heading and these artists of the first plot are drawn anew."""
        self._changing = sorted([*self._heading, self._lines, *artists], key=Artist.get_zorder)
        self._animate(True)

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

    def save(self, path: Path, metadata: Any) -> None:
        """Write a vector format, with the artists that vary, which matplotlib would leave out."""
        self._animate(False)
        self.figure.savefig(path, metadata=metadata)
        self._animate(True)

    def _animate(self, on: bool) -> None:
        for artist in self._changing:
            artist.set_animated(on)

    def _shares(
        self, left: float, top: float, right: float, bottom: float
    ) -> tuple[float, float, float, float]:
        return left / self._wide, 1 - top / self._high, right / self._wide, 1 - bottom / self._high

    def _write(self, x: float, y: float, text: str, **style: Any) -> Any:
        if not text:
            return None
        return self.figure.add_artist(Label(x, y, text, transform=self._points, **style))

    def _draw_frames(self) -> None:
        axes: list[Segment] = []
        grid: list[Segment] = []
        for frame, corner in zip(self.frames, self._corners, strict=False):
            frame.write(self._write, *corner)
            lines = frame.lines(*corner)
            axes, grid = axes + lines[0], grid + lines[1]
        thin: dict[str, Any] = {"linewidths": 0.8, "transform": self._points}
        self._lines = LineCollection(axes, colors=MUTED, zorder=2.5, capstyle="projecting", **thin)
        self.figure.add_artist(self._lines)
        self.figure.add_artist(LineCollection(grid, colors=PALE, zorder=-1, **thin))

    def _draw_key(self, rows: list[Key], top: float) -> None:
        """matplotlib's legend would take as long to lay out as the rest of a figure to draw."""
        for row, entries in enumerate(rows):
            x, y = EDGE, top - (row + 0.5) * KEY_ROW
            for label, style in entries:
                if style:
                    xs = [x + 1, x + 10, x + 19]
                    sample = Line2D(xs, [y] * 3, markevery=[1], transform=self._points, **style)
                    self.figure.add_artist(sample)
                    self._write(x + KEY_SAMPLE, y - 0.35 * SMALL, label)
                else:
                    self._write(x, y - 0.35 * SMALL, label, color=MUTED)
                x += _entry_width(label, style)


def _entry_width(label: str, style: Look) -> float:
    return width(label) + KEY_SAMPLE * bool(style) + 12


def _flow(key: Key, room: float) -> list[Key]:
    """Break a key into rows. The last of too many says how much is left out."""
    rows: list[list[tuple[str, Look]]] = []
    used = room
    for label, style in key:
        label = shorten(label, room - KEY_SAMPLE - 12)
        if used + _entry_width(label, style) > room + 10:
            rows, used = [*rows, []], 0
        rows[-1].append((label, style))
        used += _entry_width(label, style)
        if len(rows) > MAX_KEY_ROWS:
            kept = rows[: MAX_KEY_ROWS - 1]
            return [*kept, [(f"and {len(key) - sum(map(len, kept)):,} more", {})]]
    return list(rows)
