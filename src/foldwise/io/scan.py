"""What the cells of a column say about their own spelling, and who decides when they do not."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import ALWAYS_MISSING, RawTable, first, quote
from foldwise.io.names import Names
from foldwise.io.options import DataOptions


class Marks(NamedTuple):
    """How to read one column: by the user's settings, and as a stored model's training did."""

    missing: Sequence[str] = ()
    labels: Sequence[str] = ()
    strip: bool = False
    scaled: bool = True  # 1.2k is 1200
    dash_is_zero: bool = True  # beside a currency, as spreadsheets show it to accountants

    @property
    def gaps(self) -> set[str]:
        return {*ALWAYS_MISSING, *self.missing}


def column_marks(name: str, columns: Names, options: DataOptions) -> Marks:
    """A mark holds for every column, unless it is written ``column:mark``."""

    def own(marks: list[str]) -> list[str]:
        cuts = [(mark, colon.start()) for mark in marks for colon in re.finditer(":", mark)]
        return marks + [mark[at + 1 :] for mark, at in cuts if columns.match(mark[:at]) == name]

    stripped = name in map(columns.locate, options.strip)
    return Marks(own(options.missing), own(options.labels), stripped)


class Cell(NamedTuple):
    position: int
    text: str

    def where(self, rows_before: int = 0) -> str:
        return f"{quote(self.text)} in row {rows_before + self.position + 1}"


def first_cell(text: Any, mask: np.ndarray) -> Cell | None:
    position = first(mask)
    return None if position is None else Cell(position, text[position].as_py())


@dataclass
class Scan:
    """A column tried as numbers or as dates.

    A convention is "point" or "comma" for numbers, and "day" or "month" first for dates. ``proofs``
    holds a cell that fits only that convention, and ``doubt`` one that reads differently in each.
    ``usual`` is the convention to assume if nothing else tells, where that is safe. ``parsing`` is
    kept with the model. ``offsets`` are the seconds by which dates with a zone are ahead of UTC.
    """

    type: str
    read: Callable[[str | None], np.ndarray]
    strays: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    proofs: dict[str, Cell] = field(default_factory=dict)
    doubt: Cell | None = None
    usual: str | None = None
    unit: str = ""
    codes: bool = False
    parsing: dict[str, Any] = field(default_factory=dict)
    offsets: np.ndarray | None = None

    def likeliest(self) -> np.ndarray:
        return self.read(next(iter(self.proofs), None))

    def in_utc(self, values: np.ndarray) -> np.ndarray:
        if self.offsets is None:
            return values
        shifted = np.round(values * 86_400 - self.offsets, 3) / 86_400
        return np.where(np.abs(self.offsets) > 0, shifted, values)


_REMEDY = {
    "number": "Set data.decimal=point if 1,234 is over a thousand and 1.234 is not, or "
    "data.decimal=comma for the reverse.",
    "date": "Set data.day_first=true if the day comes first, or data.day_first=false if the month "
    "does.",
}


def agreed_conventions(scans: Iterable[Scan], table: RawTable, options: DataOptions) -> dict:
    """For numbers and for dates: the user's setting, or else what the whole table proves."""
    proven = {(scan.type, convention) for scan in scans for convention in scan.proofs}
    agreed = {kind: way for kind, way in proven if sum(kind == each for each, _ in proven) == 1}
    if decimal := "point" if "number" in table.declared.values() else options.decimal:
        agreed["number"] = decimal
    if options.day_first is not None:
        agreed["date"] = "day" if options.day_first else "month"
    return agreed


def settle(name: str, scan: Scan, otherwise: str | None, rows_before: int = 0) -> str | None:
    """Return the column's convention, or None if it needs none. Its own cells come first."""
    if len(scan.proofs) > 1:
        one, other = (cell.where(rows_before) for cell in sorted(scan.proofs.values()))
        raise FoldwiseError(
            f"Column {name!r} spells its {scan.type}s in two ways: {one} and {other}. "
            "Spell them all alike."
        )
    if scan.proofs or scan.doubt is None:
        return next(iter(scan.proofs), None)
    if convention := otherwise or scan.usual:
        return convention
    raise FoldwiseError(
        f"Column {name!r} is ambiguous: {scan.doubt.where(rows_before)} can be read as two "
        f"different {scan.type}s. {_REMEDY[scan.type]}"
    )


def check_cells(name: str, values: np.ndarray, bad: np.ndarray, rule: str, before: int = 0) -> None:
    """Refuse the first value that breaks a rule. ``before`` counts the rows of earlier chunks."""
    if (row := first(bad)) is not None:
        found = f"{values[row]:g}".replace("inf", "infinite").replace("nan", "missing")
        raise FoldwiseError(
            f"{rule}, but {name!r} is {found} in row {before + row + 1}. "
            "Mend the cell, or delete the row."
        )


def check_finite(name: str, values: np.ndarray, before: int = 0) -> None:
    """Past 1e150 a number's square overflows, and every model squares."""
    huge = (values > 1e150) | (values < -1e150)
    check_cells(name, values, huge, "A number must lie within ±1e150", before)
