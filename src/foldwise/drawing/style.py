"""Colours, markers and type, the same in every figure."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
from matplotlib.colors import to_rgb

Look = dict[str, Any]
"""The properties of a line or of its markers."""

INK, MUTED, PALE = "#1c2530", "#5a6572", "#eceff2"

# The first six are Okabe and Ito's, the rest Paul Tol's. Ten colours and eleven markers share no
# factor, so a pair of them comes round again only after 110 classes.
BLUE, ORANGE, GREEN, PINK, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00"
COLOURS = (BLUE, ORANGE, GREEN, PINK, RED, "#56b4e9", "#332288", "#999933", "#882255", "#666666")
MARKERS = "o^sDvPX<>p*"

TITLE, LABEL, SMALL = 13.0, 10.5, 10.0

GUIDE: Look = {"color": MUTED, "linewidth": 1, "linestyle": (0, (3, 3))}
RING: Look = {"marker": "o", "markersize": 12, "color": INK, "mfc": "none", "linestyle": "none"}

_SETTINGS: dict[Any, Any] = {
    "font.size": SMALL,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "text.color": INK,
    "axes.titley": 1.0,  # or matplotlib would measure each axis to place a title
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "svg.hashsalt": "foldwise",
}


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def marker(position: int) -> str:
    return MARKERS[position % len(MARKERS)]


def tint(position: int) -> tuple[float, float, float]:
    """A class's colour as a background. Classes that share a colour differ in strength."""
    strength = 0.24 + 0.12 * (position // len(COLOURS) % 4)
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour(position)))
    return red, green, blue


def points(position: int, size: float, **changes: Any) -> Look:
    """How to plot the rows of a class."""
    return {
        "linestyle": "none",
        "marker": marker(position),
        "markersize": size * {"s": 0.88, "D": 0.8, "o": 1, "*": 1.5}.get(marker(position), 1.15),
        "color": colour(position),
        "markeredgecolor": "white",
        "markeredgewidth": size / 12,
        **changes,
    }


def house_style(fonts: dict[Any, Any]) -> AbstractContextManager[None]:
    """Set the user's own matplotlib settings aside for the length of a ``with`` block."""
    return matplotlib.style.context(["default", _SETTINGS, fonts])
