"""Find the table among the rows of a text file or a sheet: its header, its start and its end."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import (
    ALWAYS_MISSING,
    MISSING_WORDS,
    RawTable,
    as_text,
    blank_out,
    counted,
    is_stored_number,
    quote,
    whole,
)
from foldwise.io.dates import is_date
from foldwise.io.limits import check_limit
from foldwise.io.names import fold
from foldwise.io.numbers import is_number, scan_numbers
from foldwise.io.options import DataOptions

HEAD_ROWS = 120
_MAX_TITLE_ROWS = 40
_COLUMNS_JUDGED = 60
_YEAR = re.compile(r"^(?:19|20)\d\d(?:$|[-/])")
_UNIT = re.compile(r"^\D{1,2}$|[/°%]")
_UNIT_MARK = re.compile(r"[-–—]?|\(\D.*\)|\[\D.*\]")
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|合计|总计|合計):?")

Row = list[str]


@dataclass(frozen=True)
class Expected:
    """What is known beforehand: names that the header should hold, and if there may be none."""

    names: frozenset[str] = frozenset()
    headerless: bool = False

    def found_in(self, row: Row) -> bool:
        cells = {fold(cell) for cell in row}
        return bool(self.names) and 2 * len(self.names & cells) > len(self.names)


@dataclass(frozen=True)
class Layout:
    """``start`` is the position of the first data row among the rows of the head."""

    names: list[str]
    start: int
    has_header: bool
    notes: list[str] = field(default_factory=list)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _is_word(cell: str) -> bool:
    return not (cell in ALWAYS_MISSING or cell.casefold() in MISSING_WORDS or _is_value(cell))


class _Head:
    """The first rows that are not empty, with what their lower part says about each column."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        lower = rows[min(len(rows) // 2, _MAX_TITLE_ROWS) :]
        self.width = Counter(map(len, lower)).most_common(1)[0][0]
        lower = [row for row in lower if len(row) == self.width][:30]
        self.typical = max(map(_filled, lower))
        self.valued = []
        for column in range(min(self.width, _COLUMNS_JUDGED)):
            cells = [row[column] for row in lower]
            if sum(map(_is_value, cells)) > sum(map(_is_word, cells)):
                self.valued.append(column)

    def is_slight(self, index: int) -> bool:
        """Is the row too short to be a header, as a title or a line of export details is?"""
        row = self.rows[index]
        return len(row) < self.width - 1 or 2 * _filled(row) <= self.typical

    def words_over_values(self, index: int) -> bool:
        row = self.rows[index]
        cells = [row[column] for column in self.valued if column < len(row)]
        words, values = sum(map(_is_word, cells)), [cell for cell in cells if _is_value(cell)]
        # A slip among measurements does not make their row a header.
        return words > len(values) or (words > 0 and all(_YEAR.search(cell) for cell in values))

    def holds_units(self, index: int) -> bool:
        """Under a header: units over all the values, and no label in any other column."""
        if index + 1 >= len(self.rows) or len(self.rows[index]) != self.width or self.width < 2:
            return False
        marked = [bool(_UNIT_MARK.fullmatch(cell)) for cell in self.rows[index]]
        words = {c for c in self.valued if _is_word(self.rows[index][c]) and not marked[c]}
        fits = all(mark or column in words for column, mark in enumerate(marked))
        return (
            bool(self.valued)
            and fits
            and all(_UNIT.search(self.rows[index][c]) or len(words) > 1 for c in words)
        )

    def all_words(self, index: int) -> bool:
        return all(_is_word(cell) for cell in self.rows[index][:_COLUMNS_JUDGED] if cell)

    def recurs(self, index: int) -> bool:
        """Do at least half of the row's cells come again below, as data does and names do not?"""
        row, below = self.rows[index][:_COLUMNS_JUDGED], self.rows[index + 1 :]
        again = sum(
            any(other[column : column + 1] == [cell] for other in below)
            for column, cell in enumerate(row)
            if cell
        )
        return 2 * again >= _filled(row)

    def counts_up(self, index: int) -> bool:
        """Columns may be named 0, 1, 2 or 2019, 2020, 2021."""
        numbers = [int(cell) for cell in self.rows[index] if cell.isdecimal() and len(cell) < 7]
        return (
            len(numbers) >= max(2, len(self.valued) - 1)
            and (numbers[0] == 0 or 1900 <= numbers[0] <= 2100)
            and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
            and not any(cell for cell in self.rows[index] if "." in cell and is_number(cell))
        )

    def is_header(self, index: int) -> bool:
        if self.words_over_values(index):
            return True
        if self.valued:
            unnamed = not any(self.rows[index][c : c + 1] != [""] for c in self.valued)
            if not (self.counts_up(index) or (unnamed and not self.rows[index][0])):
                return False
        return not self.recurs(index)


def _first_row(head: _Head, after_gap: Sequence[bool], expected: Expected) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether it is a header."""
    candidates = range(min(len(head.rows), _MAX_TITLE_ROWS))
    for index in candidates:
        if expected.found_in(head.rows[index]) and not head.is_slight(index):
            return index, True
    index = next((index for index in candidates if not head.is_slight(index)), 0)
    while index + 2 < len(head.rows) and head.all_words(index + 1):
        fuller = _filled(head.rows[index + 1]) > _filled(head.rows[index])
        if head.valued:
            names_below = head.words_over_values(index + 1) and (fuller or after_gap[index + 1])
        else:
            names_below = fuller and after_gap[index + 1] and not head.recurs(index + 1)
        if not names_below:
            break
        index += 1
    if not expected.headerless and head.is_header(index):
        return index, True
    # With no header below them, rows as wide as the table are data, unless they are a lone title.
    for above, row in enumerate(head.rows[:index]):
        if len(row) == head.width and (_filled(row) > 1 or not _is_word(row[0])):
            return above, not expected.headerless and head.is_header(above)
    return index, expected.headerless and head.words_over_values(index)


def find_layout(rows: Sequence[Row], options: DataOptions, expected: Expected) -> Layout:
    """``rows`` are the first rows of the source, after those that the user said to skip."""
    trimmed = [[cell.strip() for cell in row] for row in rows]
    positions = [position for position, row in enumerate(trimmed) if any(row)]
    if not positions:
        raise FoldwiseError("There is no table: it is empty. Save or export it again.")
    head = _Head([trimmed[position] for position in positions])
    check_limit("columns", head.width)
    after_gap = [position > 0 and not any(trimmed[position - 1]) for position in positions]
    index, has_header = _first_row(head, after_gap, expected)
    if options.skip_rows is not None and index:
        index, has_header = 0, head.is_header(0)
    if options.header is not None:
        has_header = options.header
    notes = []
    if index:
        title = " ".join(filter(None, head.rows[0]))
        notes.append(
            f"Skipped {counted(index, 'row')} above the table, starting with {quote(title)} "
            "(data.skip_rows sets how many)."
        )
    if has_header:
        units = head.holds_units(index + 1)
        notes += ["Skipped a row of units below the header."] * units
        return Layout(head.rows[index], positions[index + units] + 1, True, notes)
    notes.append(
        "The first row is data, so the columns are named column_1, column_2 and so on "
        "(data.header=true reads it as names)."
    )
    return Layout([""] * head.width, positions[index], False, notes)


def _take(table: RawTable, rows: np.ndarray) -> RawTable:
    return replace(table, columns=[column.filter(rows) for column in table.columns])


def _without_empty_rows(table: RawTable) -> RawTable:
    empty = np.arange(len(table))
    for column in table.columns:
        if is_stored_number(column) and not column.null_count:
            return table
        cells = whole(column if len(empty) == len(table) else column.take(empty))
        cells = cells if is_stored_number(cells) else blank_out(as_text(cells), [""])
        empty = empty[cells.is_null().to_numpy(zero_copy_only=False)]
        if not len(empty):
            return table
    keep = np.ones(len(table), bool)
    keep[empty] = False
    return _take(table, keep)


def _is_total_of_rest(column: object) -> bool:
    scan = scan_numbers(whole(column))
    values = scan.read(next(iter(scan.proofs), None))
    return bool(values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3))


def _without_totals(table: RawTable) -> RawTable:
    """Drop a last row that has a word such as Total and, beside it, only sums and blanks."""
    if len(table) < 2:
        return table
    label_columns = [column for column in table.columns[:3] if column[-1].as_py()]
    label = str(label_columns[0][-1].as_py()).strip() if label_columns else ""
    if not _TOTAL.fullmatch(fold(label)):
        return table
    last = [str(column[-1].as_py() or "").strip() for column in table.columns]
    if sum(map(_is_word, last)) > 1 or pc.sum(pc.equal(label_columns[0], label)).as_py() not in (
        0,
        1,
    ):
        return table
    if all(last) and not any(map(_is_total_of_rest, table.columns)):
        return table
    notes = [*table.notes, f"Left out the last row, {label!r}: it holds totals."]
    return replace(_take(table, np.arange(len(table)) < len(table) - 1), notes=notes)


def data_rows(chunks: Iterable[RawTable]) -> Iterator[RawTable]:
    """Leave out empty rows and a closing row of totals. In a lone column, a blank is a cell."""
    held = None
    for chunk in chunks:
        if len(chunk.columns) > 1:
            chunk = _without_empty_rows(chunk)
        if held is not None and len(held) and len(chunk):
            yield held
        if held is None or len(chunk):
            held = chunk
    if held is not None:
        yield _without_totals(held)
