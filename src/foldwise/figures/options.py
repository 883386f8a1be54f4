"""The settings of the figures, and the record of one that was drawn."""

from typing import Literal

from pydantic import Field

from foldwise.core.options import Options
from foldwise.core.records import Record


class LessonOptions(Options):
    """A text that opens the report, beside the figure whose name is ``picture``."""

    text: str
    picture: str


class FigureOptions(Options):
    """PNG is written whatever ``formats`` says. ``extras`` are the textbook figures.

    ``panel_models`` narrows the panel to some families or candidates.
    """

    dpi: int = Field(110, ge=30, le=600)
    formats: list[Literal["png", "svg", "pdf"]] = Field(["png"])
    extras: list[Literal["panel", "folds", "losses"]] = Field([])
    panel_models: list[str] = []
    lesson: LessonOptions | None = None


class Drawn(Record):
    """The file ``<name>.png``. It may belong to one ``trial``, or to one family: its ``model``.

    A page may show the ``tiles`` of a sheet of several plots apart (see ``Sheet``), with the title
    and the ``remarks`` as text. The figure that opens a study has its ``lesson``.
    """

    name: str
    kind: str
    title: str
    caption: str
    trial: int | None = None
    model: str | None = None
    tiles: list[tuple[float, float, float, float]] = []
    remarks: list[str] = []
    lesson: str = ""
