"""Small multiples on one scale. They use no matplotlib axes, each of which costs as much to make
as a panel does to draw.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D

from foldwise.core.formatting import number
from foldwise.drawing import style
from foldwise.drawing.fonts import shorten
from foldwise.drawing.frame import Frame
from foldwise.drawing.sheet import Key, Sheet
from foldwise.drawing.ticks import Ticks, round_ticks

SIZE = (165.0, 105.0)
MAX_MARKED = 12
_SHADES = LinearSegmentedColormap.from_list("signed", [style.BLUE, "#f7f7f7", style.RED])
Limits = tuple[float, float]


class Scale(NamedTuple):
    """A column's values: rising numbers, or the levels of a category."""

    name: str
    values: Sequence[float] | Sequence[str]

    @property
    def is_category(self) -> bool:
        return isinstance(self.values[0], str)

    @property
    def places(self) -> np.ndarray:
        return np.arange(len(self.values)) if self.is_category else np.array(self.values, float)

    @property
    def limits(self) -> Limits:
        return (-0.5, len(self.values) - 0.5) if self.is_category else _padded(self.places, 0.04)

    @property
    def edges(self) -> np.ndarray:
        low, high = self.limits
        return np.array([low, *(self.places[1:] + self.places[:-1]) / 2, high])

    def ticks(self, room: float) -> Ticks:
        if not self.is_category:
            return round_ticks(*self.limits, 4)._replace(title=self.name)
        places = (self.places + 0.5) / len(self.values)
        return Ticks(places.tolist(), [shorten(str(v), room) for v in self.values], self.name)


class Curves(NamedTuple):
    """``heights`` has a row for each value of ``x``, and a column for each line.

    ``rug`` marks places along the foot of the panel.
    """

    x: Scale
    heights: np.ndarray
    label: str
    rug: Sequence[float] = ()


class HeatMap(NamedTuple):
    """``heights`` has a row for each value of ``x``, and a column for each of ``y``."""

    x: Scale
    y: Scale
    heights: np.ndarray
    title: str = ""


def small_multiples(
    panels: Sequence[Curves | HeatMap],
    columns: int,
    title: str,
    subtitle: str,
    key: Key = (),
    note: str = "",
    percent: bool = False,
) -> Sheet:
    """The curves share a vertical scale, and the heat maps their colours."""
    heights = [one.heights.ravel() for one in panels if isinstance(one, Curves)]
    view = _padded(np.concatenate(heights or [np.zeros(1)]), 0.08)
    shared = round_ticks(*view, 5, percent)._replace(has_grid=True)
    maps = [np.abs(one.heights).max() for one in panels if isinstance(one, HeatMap)]
    reach = float(f"{max(maps, default=0):.2g}") or 1
    sheet = Sheet(SIZE, 0, columns)
    for one in panels:
        if isinstance(one, Curves):
            sheet.frames.append(Frame(one.x.ticks(80), shared._replace(title=one.label), SIZE))
        else:
            sheet.frames.append(Frame(one.x.ticks(80), one.y.ticks(55), SIZE, one.title))
    sheet.finish(title, subtitle, [*key, *(_colour_key(reach) if maps else ())], note)
    for position, one in enumerate(panels):
        transform = sheet.within(
            position, one.x.limits, view if isinstance(one, Curves) else one.y.limits
        )
        for artist in _lines(one, view) if isinstance(one, Curves) else [_mesh(one, reach)]:
            artist.set_transform(transform)
            sheet.figure.add_artist(artist)
    return sheet


def _padded(values: np.ndarray, share: float) -> Limits:
    low, high = float(values.min()), float(values.max())
    reach = share * (high - low) if high - low > 1e-12 * abs(high) else 0.1 * abs(high) or 1
    return low - reach, high + reach


def _lines(panel: Curves, view: Limits) -> Iterator[Artist]:
    places = panel.x.places
    if view[0] < 0 < view[1]:
        yield Line2D(panel.x.limits, [0, 0], color=style.MUTED, linewidth=0.6)
    for position, heights in enumerate(panel.heights.T):
        look = style.points(position, 8 if panel.x.is_category else 5)
        if not panel.x.is_category:
            look |= {"linestyle": "-"} | ({"marker": ""} if len(places) > MAX_MARKED else {})
        yield Line2D(places, heights, **look)
    if len(panel.rug):
        foot = [view[0] + 0.025 * (view[1] - view[0])] * len(panel.rug)
        yield Line2D(panel.rug, foot, linestyle="none", marker="|", color=style.MUTED)


def _mesh(panel: HeatMap, reach: float) -> Artist:
    corners = np.stack(np.meshgrid(panel.x.edges, panel.y.edges), axis=-1)
    shades = Normalize(-reach, reach)
    return QuadMesh(
        corners, array=panel.heights.T, cmap=_SHADES, norm=shades, antialiased=False, lw=0
    )


def _colour_key(reach: float) -> Key:
    swatch = {"linewidth": 9, "solid_capstyle": "butt"}
    ends = {number(-reach): 0.0, "0": 0.5, f"+{number(reach)}": 1.0}
    return [("pairs", {}), *((text, swatch | {"color": _SHADES(at)}) for text, at in ends.items())]
