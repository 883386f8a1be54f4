"""Read separated text in blocks of lines.

Arrow parses each block that has one regular row a line. Python's ``csv`` takes the others, since
it copes with padding and line breaks in quotes, and can say which line is wrong.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TextIO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from foldwise.core.errors import FoldwiseError
from foldwise.data.cells import TEXT, RawTable, counted, quote
from foldwise.data.dialect import find_separator, named_separator, separator_name, split_lines
from foldwise.data.layout import HEAD_ROWS, Expected, Layout, Row, data_rows, find_layout
from foldwise.data.options import DataOptions

BLOCK_CHARACTERS = 1 << 23
_HEAD_CHARACTERS = 1 << 18
_LONGEST_LINE = 1 << 26
_ONE_COLUMN = "\x1f"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def _line(stream: TextIO) -> str:
    line = stream.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        raise FoldwiseError(
            f"A line is over {_LONGEST_LINE:,} characters long. Save the table with a row a line."
        )
    return line


def _read_head(stream: TextIO) -> list[str]:
    lines: list[str] = []
    size = filled = 0
    while (
        filled < HEAD_ROWS and (size < _HEAD_CHARACTERS or filled < 12) and (line := _line(stream))
    ):
        lines.append(line)
        size += len(line)
        filled += not line.isspace()
    start = "".join(lines[:20])[:4000].lstrip()
    if len(_CONTROL.findall(start)) * 10 > len(start):
        raise FoldwiseError("This is binary data, not a table. Save it as CSV, Excel or Parquet.")
    if re.match(r'(?i)<(\?xml|!doctype|html|table)|\[?\s*\{\s*"|%PDF', start):
        raise FoldwiseError(
            "This is JSON, HTML, XML or PDF, not a table. Save it as CSV, Excel or Parquet."
        )
    return lines


def _fit_header(layout: Layout, body: list[Row], separator: str) -> list[str]:
    """Allow for a separator that ends only the data rows, and for R's unnamed row names."""
    body = [row for row in body if any(row)]
    if not body or any(len(row) != len(layout.names) + 1 for row in body[:-1] or body):
        return layout.names
    if not any(row[-1].strip() for row in body[:-1] or body):
        return [*layout.names, ""]
    if separator in "\t " and len({row[0] for row in body}) == len(body) > 2:
        return ["", *layout.names]
    return layout.names


@dataclass
class _Blocks:
    """Parses the data rows. ``line`` counts the lines of the file that are already read."""

    stream: TextIO
    separator: str
    names: list[str]
    line: int

    def parse(self, block: str) -> list[Any]:
        if not block.endswith("\n"):
            block += "\n"
        lines = block.count("\n")
        columns = self._regular(block, lines)
        if columns is None:
            return self._irregular(block, lines)
        self.line += lines
        return columns

    def _regular(self, block: str, lines: int) -> list[Any] | None:
        if self.separator == " " or ('"' in block and ' "' in block and self._pads_quotes(block)):
            return None
        keys = [str(position) for position in range(len(self.names))]
        data = block.encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=keys, block_size=max(1 << 21, len(keys) << 13)),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(keys, TEXT),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = table.columns
        if table.num_rows != lines or "\n" in (columns[-1][-1].as_py() or ""):
            return None
        return columns

    def _pads_quotes(self, block: str) -> bool:
        return re.search(rf'(?m)(?:^|{re.escape(self.separator)}) +"', block) is not None

    def _irregular(self, block: str, lines: int) -> list[Any]:
        """A quoted cell may run past the block's end, into the stream."""
        source: list[str] = []

        def remembered() -> Iterator[str]:
            for line in chain(io.StringIO(block), self.stream):
                source.append(line)
                yield line

        reader = split_lines(remembered(), self.separator)
        rows, width = [], len(self.names)
        while reader.line_num < lines:
            number = self.line + reader.line_num + 1
            source.clear()
            try:
                row = next(reader)
                if len(source) > 1 or (row and "\n" in row[-1]):
                    list(split_lines(source, self.separator, strict=True))
            except csv.Error:
                raise FoldwiseError(
                    f"A quotation mark in line {number} is never closed: "
                    f"{quote(source[0].strip())}. Close it or remove it."
                ) from None
            rows.append(row if len(row) == width else self._refit(row, number, source[0]))
        self.line += reader.line_num
        return [
            pa.array([cell or None for cell in cells], TEXT) for cells in zip(*rows, strict=True)
        ]

    def _refit(self, row: Row, number: int, line: str) -> Row:
        """Only blanks, and cells under no name, may be added to a row or cut from it."""
        width = len(self.names)
        blank = not "".join(row).strip(" \t\x1a")
        spare = not "".join(row[width:]).strip() and not any(self.names[len(row) :])
        if blank or (spare and any(self.names)):
            return [""] * width if blank else (row + [""] * width)[:width]
        raise FoldwiseError(
            f"Line {number} has {counted(len(row), 'cell')} where the table has {width}: "
            f"{quote(line.strip())}. Mend or delete that line, and put quotes around any cell that "
            "holds the separator. If the table was misjudged, set data.separator or data.skip_rows."
        )


def read_delimited(stream: TextIO, options: DataOptions, expected: Expected) -> Iterator[RawTable]:
    skipped = sum(1 for _ in islice(stream, options.skip_rows or 0))
    head = _read_head(stream)
    separator = named_separator(options.separator) if options.separator else None
    if head and (told := re.fullmatch(r'"?sep=([ -~\t])"?\s*', head[0])):
        separator, head[0] = separator or told[1], "\n"
    separator = separator or find_separator(head, expected) or _ONE_COLUMN
    reader = split_lines(head, separator)
    rows, ends = [], [0]
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    layout = find_layout(rows, options, expected)
    names = _fit_header(layout, rows[layout.start :], separator)
    notes, name = layout.notes, None
    if separator != _ONE_COLUMN:
        name = separator_name(separator)
        notes = [f"The separator is {'a ' + name if len(name) > 1 else repr(name)}.", *notes]
    blocks = _Blocks(stream, separator, names, skipped + ends[layout.start])

    def chunks() -> Iterator[RawTable]:
        block = "".join(head[ends[layout.start] :])
        yield RawTable(names, [pa.array([], TEXT)] * len(names), layout.has_header, name, {}, notes)
        while block := block + stream.read(BLOCK_CHARACTERS):
            rest = _line(stream)
            block = block + rest if rest else block.rstrip("\n")
            if block:
                yield RawTable(names, blocks.parse(block), layout.has_header, name, {}, notes)
            block = ""

    yield from data_rows(chunks())
