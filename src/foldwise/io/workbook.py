"""Read one sheet of an Excel or OpenDocument workbook."""

import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from foldwise.core.errors import FoldwiseError, suggest
from foldwise.io.cells import RawTable, from_objects, spell
from foldwise.io.layout import HEAD_ROWS, Expected, Row, data_rows, find_layout
from foldwise.io.limits import check_limit
from foldwise.io.names import Names
from foldwise.io.options import DataOptions


def _head(rows: list[list[Any]]) -> list[Row]:
    return [[spell(cell) for cell in row] for row in rows[:HEAD_ROWS]]


def _named_sheet(names: list[str], wanted: str) -> str:
    for name in names:
        if Names([name]).match(wanted):
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise FoldwiseError(f"There is no sheet {wanted!r} for data.sheet. {suggest(wanted, names)}")


def _choose_sheet(book: Any, options: DataOptions, expected: Expected) -> tuple[Any, str]:
    """Take the first visible sheet that has the expected columns, or else the first with data."""
    open_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
    if options.sheet is not None:
        sheet = open_sheet(_named_sheet(book.sheet_names, options.sheet))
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
        if zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as archive:
                check_limit("bytes unpacked", sum(part.file_size for part in archive.infolist()))
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as book:
            sheet, note = _choose_sheet(book, options, expected)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise FoldwiseError(
            f"This is not a workbook that can be opened ({error}). If it is a ZIP archive, unpack "
            "it; if it is damaged or has a password, save it again without one."
        ) from error
    rows = sheet.to_python()
    if options.skip_rows and rows:
        rows = rows[max(0, options.skip_rows - sheet.start[0]) :]
    layout = find_layout(_head(rows), options, expected)
    body = rows[layout.start :]
    columns = [
        from_objects([None if row[column] == "" else row[column] for row in body])
        for column in range(len(layout.names))
    ]
    yield from data_rows(
        [RawTable(layout.names, columns, layout.has_header, notes=[note, *layout.notes])]
    )
