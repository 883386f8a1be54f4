"""Read Weka's ARFF, dense or sparse. SciPy's reader refuses strings, sparse rows and accents."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, takewhile
from typing import NamedTuple, TextIO

import pyarrow as pa

from foldwise.core.dataset import ColumnType
from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import TEXT, RawTable, counted, quote

ARFF = re.compile(r"(?:\s*+%.*\n)*+\s*@relation", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[^\s,{{}}]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# Weka declares a date's format in Java's letters. Longer runs come first.
_JAVA = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "H": "%H"}
_JAVA |= {"h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "EEEE": "%A", "E": "%a"}
_JAVA |= {"Z": "%z", "X": "%z", "z": "%Z"}
_CHUNK_ROWS = 50_000


class Attribute(NamedTuple):
    name: str
    type: ColumnType | None
    omitted: str  # what a sparse row means by leaving it out
    date_format: str = ""


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _tokens(line: str) -> list[str]:
    return [_unquote(token) for token in _TOKEN.findall(line) if token[0] != "%"]


def _attribute(number: int, line: str) -> Attribute:
    found = _ATTRIBUTE.match(line)
    if not found or found[2].lower().startswith("relational"):
        raise FoldwiseError(
            f"Line {number} is not a numeric, nominal, string or date attribute: {quote(line)}. "
            "Mend it, or save the table as CSV."
        )
    name, kind = _unquote(found[1]), found[2].lower()
    if kind.startswith("{"):
        return Attribute(name, "category", next(iter(_tokens(found[2])), "?"))
    if kind.startswith(("numeric", "real", "integer")):
        return Attribute(name, "number", "0")
    if kind.startswith("date"):
        java = " ".join(_tokens(found[2])[1:])
        letters = "'([^']*)'|" + "|".join(f"({run})" + "+" * (len(run) == 1) for run in _JAVA)
        spelt = re.sub(letters, lambda run: run[1] or _JAVA.get(run[run.lastindex or 0], ""), java)
        return Attribute(name, "date", "?", spelt)
    return Attribute(name, None, "?")


def _column(cells: list[str], attribute: Attribute) -> pa.Array:
    if spelt := attribute.date_format:
        try:
            cells = [c if c == "?" else datetime.strptime(c, spelt).isoformat() for c in cells]
        except (ValueError, re.error) as error:
            raise FoldwiseError(
                f"A date of {attribute.name!r} is not as declared ({error}). Mend one or the other."
            ) from error
    return pa.array(cells, TEXT)


def _row(number: int, line: str, attributes: list[Attribute]) -> list[str]:
    tokens = _tokens(line)
    if line.startswith("{"):
        given = dict(zip(tokens[::2], tokens[1::2], strict=False))
        row = [given.pop(str(index), each.omitted) for index, each in enumerate(attributes)]
        if not given and len(tokens) % 2 == 0:
            return row
    elif len(tokens) == len(attributes):
        return tokens
    raise FoldwiseError(
        f"Line {number} does not fit the {counted(len(attributes), 'attribute')} declared: "
        f"{quote(line)}. Mend or delete it, and put quotes around any value that has a space."
    )


def read_arff(stream: TextIO) -> Iterator[RawTable]:
    stripped = ((number, line.strip()) for number, line in enumerate(stream, 1))
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    head = takewhile(lambda numbered: not numbered[1].lower().startswith("@data"), lines)
    attributes = [_attribute(number, line) for number, line in islice(head, 1, None)]
    names = [attribute.name for attribute in attributes]
    declared = {index: each.type for index, each in enumerate(attributes) if each.type}
    while True:
        rows = [_row(number, line, attributes) for number, line in islice(lines, _CHUNK_ROWS)]
        columns = [_column([row[at] for row in rows], each) for at, each in enumerate(attributes)]
        yield RawTable(names, columns, declared=declared)
        if len(rows) < _CHUNK_ROWS:
            return
