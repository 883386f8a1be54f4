"""Find what separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from foldwise.core.errors import FoldwiseError
from foldwise.io.layout import Expected
from foldwise.io.names import fold

# In a tie the earlier one wins: commas also occur in numbers, and spaces in any text.
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_ALIGNED = re.compile(r"\S {2,}\S")

csv.field_size_limit(max(csv.field_size_limit(), 2**27))


def split_lines(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """Return a ``csv.reader``. A space stands for any run of spaces and tabs."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def separator_name(separator: str) -> str:
    return next((name for name, mark in SEPARATORS.items() if mark == separator), separator)


def named_separator(setting: str) -> str:
    separator = {**SEPARATORS, "whitespace": " ", "colon": ":", "\\t": "\t"}.get(setting, setting)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise FoldwiseError(
            f"data.separator cannot be {setting!r}. Use {', '.join(SEPARATORS)} or one ASCII mark."
        )
    return separator


def _regularity(lines: Sequence[str], separator: str) -> tuple[float, int]:
    """Return the share of rows that have the commonest number of cells above one, and that."""
    widths = Counter(len(row) for row in split_lines(lines, separator))
    total = widths.total()
    del widths[1]
    if not widths:
        return 0.0, 1
    width, rows = widths.most_common(1)[0]
    return rows / total, width


def find_separator(lines: Sequence[str], expected: Expected) -> str | None:
    """Choose the separator that gives the most regular rows; None if there is one column.

    ``csv.Sniffer`` is misled by titles, decimal commas and aligned columns.
    """
    lines = [line for line in lines if line.strip()]
    if not lines or expected.names == {fold(lines[0]).strip('"')}:
        return None
    text = "".join(lines)
    fits = {mark: _regularity(lines, mark) for mark in "\t;|," if mark in text}
    best = max(fits, key=lambda mark: fits[mark][0], default=None)
    share, width = fits[best] if best else (0.0, 1)
    if " " in text:
        spaced_share, spaced_width = _regularity(lines, " ")
        aligned = 2 * sum(bool(_ALIGNED.search(line)) for line in lines) > len(lines)
        if best == "\t" and aligned and spaced_share >= share and spaced_width > width:
            return " "
        if spaced_share == 1 > share or (spaced_share >= 0.5 and share < 0.25):
            return " "
    return best
