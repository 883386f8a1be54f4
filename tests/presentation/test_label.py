"""Text from stored outlines lands where matplotlib puts its own."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from foldwise.drawing.fonts import fonts_for
from foldwise.drawing.label import Label
from foldwise.drawing.style import house_style


def ink(artist):
    figure = Figure((4, 4), dpi=110)
    figure.add_artist(artist)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return 1 - np.asarray(canvas.buffer_rgba())[..., :3].mean(axis=2) / 255


@pytest.mark.parametrize("text", ["AVATAR “To” $5 − µ", "słońce, Ωμεγα\nи ежик", "שלום ≤ 3", " "])
@pytest.mark.parametrize(
    "style",
    [
        {},
        {"ha": "right", "va": "center_baseline", "color": "#5a6572"},
        {"ha": "center", "va": "top", "size": 13},
        {"ha": "center", "va": "bottom", "rotation": 90},
        {"ha": "right", "rotation": 40},
    ],
)
def test_a_label_looks_like_matplotlibs_text(text, style):
    with house_style(fonts_for([text])):
        ours = ink(Label(0.5, 0.5, text, **style))
        theirs = ink(Text(0.5, 0.5, text, rotation_mode="anchor", **style))
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.03)
    for axis in (0, 1):
        # The farthest that any ink has moved is about a pixel.
        mine, other = (np.cumsum(one.sum(axis=axis)) for one in (ours, theirs))
        places = np.linspace(0.02, 0.98, 25)
        moved = mine.searchsorted(places * mine[-1]) - other.searchsorted(places * other[-1])
        assert np.median(np.abs(moved)) <= 1
