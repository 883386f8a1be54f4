"""Read separated text in blocks of lines.

Arrow parses each block that has one regular row a line. Python's ``csv`` takes the others, since
it copes with padding and line breaks in quotes, and can say which line is wrong.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import TEXT, RawTable, counted, quote
from foldwise.io.dialect import find_separator, named_separator, separator_name, split_lines
from foldwise.io.layout import HEAD_ROWS, Expected, Layout, Row, data_rows, find_layout
from foldwise.io.options import DataOptions
from foldwise.io.shortcut import MISSING, NotPlainError, Shortcut, plan_shortcut

BLOCK_BYTES = 1 << 21
_HEAD_CHARACTERS = 1 << 18
_LONGEST_LINE = 1 << 26
_ONE_COLUMN = "\x1f"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def _line(stream: BinaryIO) -> bytes:
    line = stream.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        raise FoldwiseError(
            f"A line is over {_LONGEST_LINE:,} bytes long. Save the table with a row a line."
        )
    return line


def _decoded(lines: bytes) -> list[str]:
    return io.StringIO(lines.decode(), newline=None).readlines()


def _read_head(stream: BinaryIO) -> list[str]:
    lines: list[str] = []
    size = filled = 0
    while (
        filled < HEAD_ROWS and (size < _HEAD_CHARACTERS or filled < 12) and (line := _line(stream))
    ):
        lines += _decoded(line)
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

    stream: BinaryIO
    separator: str
    names: list[str]
    line: int
    shortcut: Shortcut

    def __post_init__(self) -> None:
        keys = [str(position) for position in range(len(self.names))]
        types = self.shortcut.types
        # Each block costs some time for each column, so wide tables get large blocks.
        self._block_bytes = min(max(BLOCK_BYTES, len(keys) * BLOCK_BYTES >> 9), 1 << 26)
        self._settings = (
            arrow_csv.ReadOptions(column_names=keys, block_size=1 << 28, use_threads=False),
            arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types={key: types.get(at, TEXT) for at, key in enumerate(keys)},
                null_values=MISSING if types else [""],
                strings_can_be_null=not types,
                decimal_point=self.shortcut.mark,
            ),
        )

    def parse(self, start: bytes) -> Iterator[list[Any]]:
        """Yield the columns of each block. ``start`` holds the data rows that were read ahead."""
        blocks = _whole_lines(start, self.stream, self._block_bytes)
        if self.shortcut.types:
            yield from self._side_by_side(blocks)
            return
        for block in blocks:
            if columns := self._regular(block):
                self.line += len(columns[0])
            yield columns or self._irregular(_decoded(block))

    def _side_by_side(self, blocks: Iterator[bytes]) -> Iterator[list[Any]]:
        """With no irregular block to allow for, the stream may be read ahead."""
        threads = min(8, pa.cpu_count())
        with ThreadPoolExecutor(threads) as pool:
            started = (pool.submit(self._regular, block) for block in blocks)
            waiting = deque(islice(started, 2 * threads))
            while waiting:
                if (columns := waiting.popleft().result()) is None:
                    raise NotPlainError
                waiting.extend(islice(started, 1))
                yield columns

    def _regular(self, block: bytes) -> list[Any] | None:
        quoted = b'"' in block
        if self.separator == " " or (quoted and self._pads_quotes(block)):
            return None
        try:
            columns = arrow_csv.read_csv(pa.BufferReader(block), *self._settings).columns
        except pa.ArrowInvalid:
            return None
        if quoted:
            lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            if len(columns[0]) != lines or "\n" in str(columns[-1][-1].as_py()):
                return None
        return columns

    def _pads_quotes(self, block: bytes) -> bool:
        """Arrow takes a quote after a space for part of the cell."""
        data = np.frombuffer(block, np.uint8)
        before = np.flatnonzero(data == ord('"')) - 1
        before = before[data[before] == ord(" ")]
        return bool(np.isin(data[before - 1], list(f"{self.separator} \n".encode())).any())

    def _irregular(self, lines: list[str]) -> list[Any]:
        """A quoted cell may run past the block's end, into the stream."""
        source: list[str] = []

        def remembered() -> Iterator[str]:
            for line in chain(lines, chain.from_iterable(map(_decoded, self.stream))):
                source.append(line)
                yield line

        reader = split_lines(remembered(), self.separator)
        rows, width = [], len(self.names)
        while reader.line_num < len(lines):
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


def read_delimited(
    stream: BinaryIO, options: DataOptions, expected: Expected, hurry: bool
) -> Iterator[RawTable]:
    """``stream`` is UTF-8. With ``hurry``, this may raise ``NotPlainError``."""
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
    shortcut = Shortcut()
    if hurry and separator != " " and len(names) > 1:
        shortcut = plan_shortcut(names, rows[layout.start :], options)
    blocks = _Blocks(stream, separator, names, skipped + ends[layout.start], shortcut)
    nothing = [pa.array([], TEXT)] * len(names)
    empty = RawTable(names, nothing, layout.has_header, name, {}, notes, shortcut.proven)
    parsed = blocks.parse("".join(head[ends[layout.start] :]).encode())
    yield from data_rows(replace(empty, columns=columns) for columns in chain([nothing], parsed))


def _whole_lines(start: bytes, stream: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield blocks that end in a line feed, without the blank lines that end the file."""
    while True:
        body, rest = stream.read(size), _line(stream)
        block, start = b"".join([start, body, rest]), b""
        if rest.endswith(b"\n"):
            yield block
            continue
        if block := block.rstrip(b"\r\n"):
            yield block + b"\n"
        return
