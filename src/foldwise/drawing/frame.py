"""The ticks, labels and title around a plot. All lengths are in points.

matplotlib's own would take a third of a figure's time, and cannot be measured without drawing.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes

from foldwise.drawing.fonts import widest, width, wrap
from foldwise.drawing.style import LABEL, SMALL
from foldwise.drawing.ticks import Ticks, ticks_of

EDGE, MARK, TICK = 8.0, 3.5, 7.0
LINE, LABEL_LINE = 1.3 * SMALL, 1.3 * LABEL
SLANT = 40

Segment = list[tuple[float, float]]
Write = Callable[..., Any]


class Margins(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Frame:
    """Crowded numbers are thinned out, and crowded names are slanted."""

    def __init__(self, x: Ticks, y: Ticks, size: tuple[float, float], title: str = "") -> None:
        self.size, self.title = size, title
        wide, high = size
        self.y = y.thinned(max(math.ceil(len(y.labels) * LINE / high), 1))
        apart, longest = wide * min(np.abs(np.diff(x.places)), default=1), widest(x.labels)
        wordy = any(letter.isalpha() for label in x.labels for letter in label)
        self._slanted = wordy and longest + 4 > apart
        sine, cosine = math.sin(math.radians(SLANT)), math.cos(math.radians(SLANT))
        self.x = x.thinned(math.ceil((LINE / sine if self._slanted else longest + 4) / apart))
        before, after = 0.0, 0.0
        for place, label in zip(self.x.places, self.x.labels, strict=True):
            reach = width(label) * (cosine if self._slanted else 0.5)
            before = max(before, reach - place * wide)
            after = max(after, 0 if self._slanted else reach - (1 - place) * wide)
        self._beside = widest(self.y.labels) + TICK
        self._below = TICK + LINE + longest * sine * self._slanted
        self._titles = wrap(x.title, wide, LABEL), wrap(y.title, high, LABEL)
        self.margins = Margins(
            max(self._beside + _height(self._titles[1]), before) + EDGE,
            self._below + _height(self._titles[0]) + 4,
            max(after + 2, EDGE),
            _height(title) + 6,
        )

    @classmethod
    def take_over(cls, ax: Axes, size: tuple[float, float]) -> Self:
        """Read what a plot has asked of matplotlib's axes, and switch those off."""
        left, bottom = (
            ax.get_frame_on() and ax.spines[s].get_visible() for s in ("left", "bottom")
        )
        x = ticks_of(ax.xaxis, 6 if size[0] > 240 else 5, bottom)
        y = ticks_of(ax.yaxis, 6 if size[1] > 180 else 5, left)
        frame = cls(x, y, size, ax.get_title())
        ax.title.set_visible(False)
        ax.set_axis_off()
        return frame

    def write(self, write: Write, left: float, bottom: float) -> None:
        wide, high = self.size
        for place, label in zip(self.y.places, self.y.labels, strict=True):
            write(left - TICK, bottom + place * high, label, ha="right", va="center_baseline")
        slant = {"ha": "right", "rotation": SLANT}
        for place, label in zip(self.x.places, self.x.labels, strict=True):
            if self._slanted:
                write(left + place * wide + 3, bottom - TICK - 0.6 * SMALL, label, **slant)
            else:
                write(left + place * wide, bottom - TICK - 0.8 * SMALL, label, ha="center")
        centred: dict[str, Any] = {"size": LABEL, "ha": "center"}
        upright = {"rotation": 90, "va": "bottom"}
        write(left + wide / 2, bottom - self._below - 2, self._titles[0], va="top", **centred)
        write(left - self._beside - 4, bottom + high / 2, self._titles[1], **upright, **centred)
        write(left + wide / 2, bottom + high + 5, self.title, va="bottom", **centred)

    def lines(self, left: float, bottom: float) -> tuple[list[Segment], list[Segment]]:
        """The axes with their tick marks, and the grid."""
        right, top = left + self.size[0], bottom + self.size[1]
        xs = [left + place * self.size[0] for place in self.x.places]
        ys = [bottom + place * self.size[1] for place in self.y.places]
        axes: list[Segment] = []
        grid = [[(x, bottom), (x, top)] for x in xs if self.x.has_grid]
        grid += [[(left, y), (right, y)] for y in ys if self.y.has_grid]
        if self.x.has_line:
            axes += [[(left, bottom), (right, bottom)]]
            axes += [[(x, bottom), (x, bottom - MARK)] for x in xs]
        if self.y.has_line:
            axes += [[(left, bottom), (left, top)], *([(left, y), (left - MARK, y)] for y in ys)]
        return axes, grid


def _height(title: str) -> float:
    return LABEL_LINE * (title.count("\n") + 1) + 4 if title else 0
