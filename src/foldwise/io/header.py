"""Find the header among the first rows of a text file or a sheet, and where the data starts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import ALWAYS_MISSING, MISSING_WORDS, PADDING, counted, quote
from foldwise.io.dates import is_date
from foldwise.io.limits import check_limit
from foldwise.io.names import fold
from foldwise.io.numbers import is_number
from foldwise.io.options import DataOptions

HEAD_ROWS = 120
_MAX_TITLE_ROWS = 40
_COLUMNS_JUDGED = 60
_DIGIT = re.compile(r"\d|(?i:inf)")
_YEAR = re.compile(r"^(?:19|20)\d\d(?:$|[-/])")
_UNIT = re.compile(r"^\D{1,2}$|[/°%]")
_UNIT_MARK = re.compile(r"[-–—]*|\(\D.*\)|\[\D.*\]")
# What SurveyMonkey writes under a question that has no parts.
_NO_PART = ("Response", "Open-Ended Response")
_LOGGER = "TOA5"  # Campbell's four lines: the station, names, units and statistics

Row = list[str]


@dataclass(frozen=True)
class Expected:
    """What is known beforehand: names that the header should hold, and if there may be none.

    A ``literal`` reading takes one line of names, with no repeats, and no single quotes.
    """

    names: frozenset[str] = frozenset()
    headerless: bool = False
    code_pages: tuple[str, ...] = ()
    literal: bool = False

    def found_in(self, row: Row) -> bool:
        return 2 * len(self.names.intersection(map(fold, row))) > len(self.names)


@dataclass
class Header:
    """``start`` is the position of the first data row. ``rows`` may come again further down."""

    names: list[str]
    start: int
    found: bool
    notes: list[str]
    rows: list[Row] = field(default_factory=list)
    titles: int = 0

    def blank_repeats(self, rows: list[list[Any]]) -> list[list[Any]]:
        """Empty the rows that give the header again, and the titles above them."""
        ends, note = {row[-1] for row in self.rows}, "Skipped the header where it comes again."
        for at in [at for at, row in enumerate(rows) if row and str(row[-1]).strip() in ends]:
            if [str(cell).strip(PADDING) for cell in rows[at]] in self.rows:
                self.notes += [note] * (note not in self.notes)
                rows[at], titles = [], self.titles
                while (at := at - 1) >= 0 and _filled(rows[at]) <= min(titles, 1):
                    rows[at], titles = [], titles - _filled(rows[at])
        return rows


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _is_value(cell: str) -> bool:
    return _DIGIT.search(cell) is not None and (is_number(cell) or is_date(cell))


def is_word(cell: str) -> bool:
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
            others = [cell for cell in cells if not _is_value(cell)]
            if len(cells) - len(others) > sum(map(is_word, others)):
                self.valued.append(column)

    def is_slight(self, index: int) -> bool:
        """Is the row too short to be a header, as a title or a line of export details is?"""
        row = self.rows[index]
        return len(row) < self.width - 1 or 2 * _filled(row) <= self.typical or row[0] == _LOGGER

    def words_over_values(self, index: int) -> bool:
        row = self.rows[index]
        cells = [row[column] for column in self.valued if column < len(row)]
        words, values = sum(map(is_word, cells)), [cell for cell in cells if _is_value(cell)]
        # A slip among measurements does not make their row a header.
        return words > len(values) or (words > 0 and all(_YEAR.search(cell) for cell in values))

    def holds_units(self, index: int) -> bool:
        """Under a header: units over all the values, and no label in any other column."""
        if index + 1 >= len(self.rows) or len(self.rows[index]) != self.width or self.width < 2:
            return False
        row = self.rows[index]
        words = [column for column, cell in enumerate(row) if not _UNIT_MARK.fullmatch(cell)]
        fits = all(column in self.valued and is_word(row[column]) for column in words)
        return bool(self.valued and fits and (len(words) != 1 or _UNIT.search(row[words[0]])))

    def all_words(self, index: int) -> bool:
        return all(is_word(cell) for cell in self.rows[index][:_COLUMNS_JUDGED] if cell)

    def recurs(self, index: int) -> bool:
        """Do at least half of the row's cells come again below, as data does and names do not?"""
        row = self.rows[index][:_COLUMNS_JUDGED]
        again = sum(cell in self.below(index, column) for column, cell in enumerate(row) if cell)
        return 2 * again >= _filled(row)

    def below(self, index: int, column: int) -> list[str]:
        rows = self.rows[index + 1 :]
        return [row[column] for row in rows if column < len(row) and row != self.rows[index]]

    def continues(self, index: int) -> bool:
        """Under a header: is the row more of it, such as a survey's questions or their parts?"""
        if any(row[0].startswith('{"ImportId"') for row in self.rows[index : index + 2]):
            return True
        if index in (2, 3) and self.rows[0][0] == _LOGGER:
            return index < len(self.rows)
        if index + 1 >= len(self.rows) or len(row := self.rows[index]) != self.width:
            return False
        marked = [column for column, cell in enumerate(row) if cell in _NO_PART]
        if marked and (not row[0] or (self.all_words(index) and index + 5 < len(self.rows))):
            return not any(row[column] in self.below(index, column) for column in marked)
        if not self.all_words(index) or (self.holds_units(index) and all(self.rows[index - 1][1:])):
            return False
        names = set()  # cells over values, or far longer than each of a few labels
        for column, cell in enumerate(row[:_COLUMNS_JUDGED]):
            labels = set(below := self.below(index, column))
            if cell and cell in labels:
                return False
            longest = 0 < 3 * len(labels) <= len(below) and len(cell) > 2 * max(map(len, labels))
            names |= {cell} if cell and (column in self.valued or longest) else set()
        return len(names) > 1

    def counts_up(self, index: int) -> bool:
        """Columns may be named 0, 1, 2 or 2019, 2020, 2021."""
        numbers = [int(cell) for cell in self.rows[index] if cell.isdecimal() and len(cell) < 7]
        if len(numbers) < max(2, len(self.valued) - 1) or numbers[0] not in (0, *range(1900, 2101)):
            return False
        fractions = any("." in cell and is_number(cell) for cell in self.rows[index])
        return not fractions and numbers == list(range(numbers[0], numbers[0] + len(numbers)))

    def is_header(self, index: int) -> bool:
        if self.words_over_values(index):
            return True
        row = self.rows[index]
        unnamed = not row[0] and all(row[column : column + 1] == [""] for column in self.valued)
        return (not self.valued or unnamed or self.counts_up(index)) and not self.recurs(index)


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
        if len(row) == head.width and (_filled(row) > 1 or not is_word(row[0])):
            return above, not expected.headerless and head.is_header(above)
    return index, expected.headerless and head.words_over_values(index)


def _joined(upper: Row, lower: Row, lower_leads: bool) -> Row:
    """Name each column from two lines, of which the upper may have a name over several."""
    names, group, uppers, lowers = [], "", Counter(upper), Counter(lower)
    for column, (above, own) in enumerate(zip(upper, lower, strict=True)):
        group = above or group
        spans = upper[column + 1 : column + 2] == [""] and lower[column + 1]
        if own in ("", *_NO_PART) or not (lower_leads or spans or not above or uppers[above] > 1):
            names.append(above)
        else:
            names.append(f"{group} {own}".strip() if lowers[own] > 1 else own)
    return names


def find_header(rows: Sequence[Row], options: DataOptions, expected: Expected) -> Header:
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
    has_header = has_header if options.header is None else options.header
    names, top, end, notes = head.rows[index], index, index + 1, []
    if has_header and not expected.literal:
        above = head.rows[index - 1] if index and not after_gap[index] else []
        if len(above) == len(names) and _filled(above) > 1 and head.all_words(index - 1):
            names, top = _joined(above, names, lower_leads=True), index - 1
        marks = {mark.rpartition(":")[2] for mark in options.missing}
        while head.continues(end) and not marks.intersection(head.rows[end]):
            if end == top + 1 and len(head.rows[end]) == len(names):
                names = _joined(names, head.rows[end], lower_leads=False)
            end += 1
    if top:
        title = f"starting with {quote(' '.join(filter(None, head.rows[0])))}"
        notes += [f"Skipped {counted(top, 'row')} above the table, {title} (see data.skip_rows)."]
    if not has_header:
        notes.append(
            "The first row is data, so the columns are named column_1, column_2 and so on "
            "(data.header=true reads it as names)."
        )
        return Header([""] * head.width, positions[index], False, notes)
    notes += [f"The header takes {end - top} rows."] * (end - top > 1)
    if head.holds_units(end):
        notes.append("Skipped a row of units below the header.")
        end += 1
    unlike_data = head.words_over_values(index) or not (head.valued or head.recurs(index))
    may_repeat = unlike_data and head.width > 1 and not expected.literal
    return Header(names, positions[end - 1] + 1, True, notes, head.rows[top:end] * may_repeat, top)
