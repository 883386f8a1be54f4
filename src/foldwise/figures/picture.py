"""What a function that draws yields."""

from typing import NamedTuple

from foldwise.drawing.sheet import Sheet
from foldwise.figures.options import Drawn


class Picture(NamedTuple):
    """Render it before asking for the next, which may be drawn on the same sheet."""

    drawn: Drawn
    sheet: Sheet
