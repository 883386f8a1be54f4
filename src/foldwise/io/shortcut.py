"""Let Arrow convert the plain numbers of a large file while it parses them.

The first rows say which columns are plain. If a later cell is not, the file is read again as text.
"""

import re
from dataclasses import dataclass, field

import pyarrow as pa

from foldwise.io.layout import Row
from foldwise.io.names import Names, unique_names
from foldwise.io.options import DataOptions

SMALLEST_BYTES = 1 << 21
MISSING = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None"]
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,11})(?:([.,])\d+(?:[eE][-+]?\d+)?)?")
_EITHER = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


class NotPlainError(Exception):
    """The rest of the file is not as its first rows were."""


@dataclass(frozen=True)
class Shortcut:
    """``types`` are for the plain columns; ``proven`` holds those that show the decimal mark."""

    types: dict[int, pa.DataType] = field(default_factory=dict)
    mark: str = "."
    proven: dict[int, str] = field(default_factory=dict)


def _needed_as_typed(names: list[str], options: DataOptions) -> set[int] | None:
    lookup = Names(unique_names(names))
    wanted = [name for name in (options.target, options.group, *options.types) if name is not None]
    found = [lookup.match(name) for name in wanted]
    if None in found and any(names) and not all(names):
        return None  # positions will shift if an unnamed column proves empty
    return {
        lookup.names.index(match or lookup.find(name, "")) if match or _within(name, names) else -1
        for name, match in zip(wanted, found, strict=True)
    }


def _within(position: str, names: list[str]) -> bool:
    return position.strip().isdecimal() and 1 <= int(position) <= len(names)


def _decimal_mark(cells: tuple[str, ...]) -> str | None:
    """Return the mark that the cells prove, "" for whole numbers, or None if they are not plain."""
    found = [_PLAIN.fullmatch(cell) for cell in cells if cell not in MISSING]
    if not found or None in found:
        return None
    marked = [number for number in found if number and number[1]]
    if not marked:
        return ""
    mark = marked[0][1]
    alike = all(number[1] == mark for number in marked)
    return mark if alike and not all(_EITHER.fullmatch(number[0]) for number in marked) else None


def plan_shortcut(names: list[str], head: list[Row], options: DataOptions) -> Shortcut:
    as_typed = _needed_as_typed(names, options)
    head = [row for row in head if len(row) == len(names)]
    if as_typed is None or not all(re.fullmatch(r"-?\d+|\D+", mark) for mark in options.missing):
        return Shortcut()
    marks = {
        position: mark
        for position, cells in enumerate(zip(*head[: max(8, 20_000 // len(names))], strict=True))
        if position not in as_typed and (mark := _decimal_mark(cells)) is not None
    }
    proven = set(marks.values()) - {""}
    if len(proven | {{"point": ".", "comma": ",", None: ""}[options.decimal]} - {""}) > 1:
        return Shortcut()
    mark = next(iter(proven), ".")
    # Where nothing proves the mark, a later 1.234 must be judged as text.
    types = dict.fromkeys(marks, pa.float64() if proven else pa.int64())
    convention = "comma" if mark == "," else "point"
    return Shortcut(types, mark, {position: convention for position in marks if marks[position]})
