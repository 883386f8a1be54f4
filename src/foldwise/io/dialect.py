"""Find what separates and what quotes the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from foldwise.core.errors import FoldwiseError
from foldwise.io.header import Expected
from foldwise.io.names import fold

# In a tie the earlier one wins: commas also occur in numbers, and spaces in any text.
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_ALIGNED = re.compile(r"\S {2,}\S")
# A cell that opens with a quote, and the rest of it if single quotes enclose it.
_QUOTED = re.compile(r"""(?m)(?:^|[,;|\t]) *(?:"|'((?:[^'\n]|'')*' *(?=[,;|\t]|$))?)""")

csv.field_size_limit(max(csv.field_size_limit(), 2**27))


def split_lines(lines: Iterable[str], separator: str, quote: str, strict: bool = False) -> Any:
    """Return a ``csv.reader``. A space stands for any run of spaces and tabs."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )


def named_separator(setting: str) -> str:
    separator = {**SEPARATORS, "whitespace": " ", "colon": ":", "\\t": "\t"}.get(setting, setting)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise FoldwiseError(
            f"data.separator cannot be {setting!r}. Use {', '.join(SEPARATORS)} or one ASCII mark."
        )
    return separator


def find_quote(lines: Sequence[str]) -> str:
    closed = _QUOTED.findall("".join(lines))
    return "'" if closed and all(closed) else '"'


def find_separator(lines: Sequence[str], quote: str, expected: Expected) -> str | None:
    """Choose the separator that gives the most regular rows; None if there is one column.

    ``csv.Sniffer`` is misled by titles, decimal commas and aligned columns.
    """

    def regularity(separator: str) -> tuple[float, int]:
        """The share of rows that have the commonest number of cells above one, and that."""
        widths = [len(row) for row in split_lines(lines, separator, quote)]
        [(width, rows)] = Counter(n for n in widths if n > 1).most_common(1) or [(1, 0)]
        return rows / len(widths), width

    lines = [line for line in lines if line.strip()]
    if not lines or expected.names == {fold(lines[0]).strip(quote)}:
        return None
    fits = {mark: regularity(mark) for mark in "\t;|," if any(mark in line for line in lines)}
    best = max(fits, key=lambda mark: fits[mark][0], default=None)
    share, width = fits[best] if best else (0.0, 1)
    if not any(" " in line for line in lines):
        return best
    spaced_share, spaced_width = regularity(" ")
    aligned = 2 * sum(bool(_ALIGNED.search(line)) for line in lines) > len(lines)
    if best == "\t" and aligned and spaced_share >= share and spaced_width > width:
        return " "
    return " " if spaced_share == 1 > share or (spaced_share >= 0.5 and share < 0.25) else best
