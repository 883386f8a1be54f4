"""Read one sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import RawTable, from_objects, spell
from foldwise.io.header import HEAD_ROWS, Expected, Row, find_header
from foldwise.io.names import Names, tidy
from foldwise.io.options import DataOptions
from foldwise.io.trimming import data_rows

WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _head(rows: list[list[Any]]) -> list[Row]:
    return [[spell(cell) for cell in row] for row in rows[:HEAD_ROWS]]


def _choose_sheet(book: Any, options: DataOptions, expected: Expected) -> tuple[Any, str]:
    """Take the first visible sheet that has the expected columns, or else the first with data."""
    open_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
    if options.sheet is not None:
        names = {tidy(name): name for name in book.sheet_names}
        sheet = open_sheet(names[Names(names).find(options.sheet, "data.sheet", kind="sheet")])
        return sheet, f"Read sheet {sheet.name!r}."
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(open_sheet, visible) if sheet.height]
    if not sheets:
        raise FoldwiseError("There is no table: every sheet is empty. Save or export it again.")
    tables = [sheet for sheet in sheets if sheet.width > 1] or sheets
    fitting = (s for s in tables if any(map(expected.found_in, _head(s.to_python(nrows=40)))))
    sheet = next(fitting, tables[0])
    others = ", ".join(repr(other.name) for other in sheets if other is not sheet)
    rest = f", not {others} (data.sheet chooses)" if others else ""
    return sheet, f"Read sheet {sheet.name!r}{rest}."


def read_workbook(stream: BinaryIO, options: DataOptions, expected: Expected) -> Iterator[RawTable]:
    try:
        with CalamineWorkbook.from_filelike(stream) as book:
            sheet, note = _choose_sheet(book, options, expected)
    except CalamineError as error:
        raise FoldwiseError(
            f"This is not a workbook that can be opened ({error}). Save it again, with no password."
        ) from error
    rows = sheet.to_python()
    if options.skip_rows and rows:
        rows = rows[max(0, options.skip_rows - sheet.start[0]) :]
    header = find_header(_head(rows), options, expected)
    body = [row for row in header.blank_repeats(rows[header.start :]) if row]
    columns = [
        from_objects([None if row[column] == "" else row[column] for row in body])
        for column in range(len(header.names))
    ]
    return data_rows([RawTable(header.names, columns, header.found, notes=[note, *header.notes])])
