"""What the cells of a column say about their own spelling, and who decides when they do not."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import quote
from foldwise.io.options import DataOptions


class Cell(NamedTuple):
    position: int
    text: str

    def where(self, rows_before: int = 0) -> str:
        return f"{quote(self.text)} in row {rows_before + self.position + 1}"


@dataclass
class Scan:
    """A column tried as numbers or as dates.

    A convention is "point" or "comma" for numbers, and "day" or "month" first for dates. ``proofs``
    holds a cell that fits only that convention, and ``doubt`` one that reads differently in each.
    ``usual`` is the convention to assume if nothing else tells, where that is safe.
    """

    type: str
    read: Callable[[str | None], np.ndarray]
    strays: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    proofs: dict[str, Cell] = field(default_factory=dict)
    doubt: Cell | None = None
    usual: str | None = None
    unit: str = ""
    grouped: bool = False
    codes: bool = False


_REMEDY = {
    "number": "Set data.decimal=point if 1,234 is over a thousand and 1.234 is not, or "
    "data.decimal=comma for the reverse.",
    "date": "Set data.day_first=true if the day comes first, or data.day_first=false if the month "
    "does.",
}


def agreed_conventions(scans: Iterable[Scan], options: DataOptions) -> dict[str, str]:
    """For numbers and for dates: the user's setting, or else what the whole table proves."""
    proven: dict[str, set[str]] = {"number": set(), "date": set()}
    for scan in scans:
        proven[scan.type].update(scan.proofs)
    agreed = {kind: found.pop() for kind, found in proven.items() if len(found) == 1}
    if options.decimal:
        agreed["number"] = options.decimal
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
    if scan.proofs:
        return next(iter(scan.proofs))
    if scan.doubt is None:
        return None
    if convention := otherwise or scan.usual:
        return convention
    raise FoldwiseError(
        f"Column {name!r} is ambiguous: {scan.doubt.where(rows_before)} can be read as two "
        f"different {scan.type}s. {_REMEDY[scan.type]}"
    )


def check_finite(name: str, values: np.ndarray, rows_before: int = 0) -> None:
    """Past 1e150 a number's square overflows, and every model squares."""
    infinite = (values > 1e150) | (values < -1e150)
    if infinite.any():
        raise FoldwiseError(
            f"Column {name!r} is infinite in row {rows_before + infinite.argmax() + 1}, or beyond "
            "±1e150. Put an ordinary number there, or leave the cell empty."
        )
