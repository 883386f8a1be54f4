"""Let Arrow convert the plain numbers of a large file while it parses them.

The first rows say which columns are plain. If a later cell is not, the file is read again as text.
"""

import re

from foldwise.io.header import Row
from foldwise.io.names import Names, unique_names
from foldwise.io.options import DataOptions

MISSING = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None"]
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,11})(?:([.,])\d+(?:[eE][-+]?\d+)?)?")
_EITHER = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


class NotPlainError(Exception):
    """The rest of the file is not as its first rows were."""


def _convention(cells: tuple[str, ...]) -> str | None:
    """Return the one that the cells prove, "" for whole numbers, or None if they are not plain."""
    found = [_PLAIN.fullmatch(cell) for cell in cells if cell not in MISSING]
    marks = {number[1] for number in found if number and number[1]}
    if not found or None in found or len(marks) > 1:
        return None
    proven = any(number and number[1] and not _EITHER.fullmatch(number[0]) for number in found)
    return "" if not marks else ("comma" if "," in marks else "point") if proven else None


def plain_columns(names: list[str], head: list[Row], options: DataOptions) -> dict[int, str]:
    """Return the convention of each plain column, by position. All are alike, or else ""."""
    lookup = Names(unique_names(names))
    named = [name for name in (options.target, options.group, *options.types) if name is not None]
    # Positions will shift if an unnamed column proves empty.
    as_typed = set(map(lookup.match if any(names) and not all(names) else lookup.locate, named))
    if None in as_typed or not all(re.search(r"(^|:)(-?\d+|\D+)$", m) for m in options.missing):
        return {}
    head = [row for row in head if len(row) == len(names)][: max(8, 20_000 // len(names))]
    plain = {
        position: convention
        for position, cells in enumerate(zip(*head, strict=True))
        if lookup.names[position] not in as_typed and (convention := _convention(cells)) is not None
    }
    return plain if len({*plain.values(), options.decimal or ""} - {""}) < 2 else {}
