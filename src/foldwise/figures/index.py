"""The stored list of a result's figures, by which MLflow's runs find theirs."""

from pathlib import Path

from foldwise.core.records import Record
from foldwise.figures.options import Drawn
from foldwise.store.codec import read_record, write_record
from foldwise.store.manifest import read_manifest

_NAME = "plotted/figures"


class FigureIndex(Record):
    figures: list[Drawn]


def write_figure_index(drawn: list[Drawn], folder: Path) -> None:
    write_record(FigureIndex(figures=drawn), folder, _NAME)


def read_figure_index(folder: Path) -> list[Drawn]:
    return read_record(FigureIndex, folder, _NAME, read_manifest(folder, "plot")).figures
