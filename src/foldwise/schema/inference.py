"""Read a whole source, and settle the type and the role of every column."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.core.dataset import ColumnType, Role
from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import THREADS, RawTable, blank_out, is_stored_number, listed, quote, whole
from foldwise.io.dates import SHORT_MONTH, scan_dates
from foldwise.io.header import Expected
from foldwise.io.names import Names, fold, tidy, unique_names
from foldwise.io.numbers import is_number
from foldwise.io.options import DataOptions
from foldwise.io.scan import Cell, Scan, agreed_conventions, check_finite, column_marks
from foldwise.io.sources import Source, read_table
from foldwise.schema.columns import Typed, read_values, read_words, scan_column, stray_error
from foldwise.schema.gaps import UNANSWERED, read_gaps
from foldwise.schema.roles import (
    RUNNING,
    ColumnOverrides,
    assign_roles,
    find_overrides,
    holds_serial_dates,
    name_words,
)

_SPELLINGS = {
    "comma": "Numbers have a decimal comma in {}.",
    "day": "Dates have the day first in {}.",
    "month": "Dates have the month first in {}.",
    "grouped": "Numbers have thousands separators in {}.",
    "scaled": "A k, M or B after a number is a thousand, a million or a billion in {}.",
    "hours": "Times are read as hours in {}.",
    "seconds": "Times are read as seconds in {}.",
    "minutes": "A time such as 3:45 is minutes and seconds in {}.",
    "serial": "Numbers are read as a spreadsheet's dates in {} (data.types sets a type).",
    "value_labels": "Codes are read as their value labels in {} (data.types sets a type).",
    "codes": "Digits are read as labels in {}, for their leading zeros or their length "
    "(data.types sets a type).",
}


@dataclass
class InferredSchema:
    """``target_cells`` keeps the target as it was typed, since classes are spelt that way."""

    rows: int
    columns: list[Typed]
    roles: dict[str, tuple[Role, str]]
    target_cells: pa.Array | None
    notes: list[str]
    reading: dict[str, Any]
    unwanted: Collection[str] = ()  # dropped by the user, or not among the features listed

    def having(self, role: Role) -> list[Typed]:
        return [column for column in self.columns if self.roles[column.name][0] == role]


def _real_columns(table: RawTable) -> list[int]:
    """Leave out columns with neither a name nor a cell. Without a header, positions must hold."""
    real = [
        position
        for position, (name, cells) in enumerate(zip(table.names, table.columns, strict=True))
        if tidy(name)
        or any(blank_out(whole(part), [""]).null_count < len(part) for part in (cells[:50], cells))
    ]
    return real if table.has_header or not real else list(range(real[-1] + 1))


def _type_columns(
    table: RawTable, names: dict[int, str], overrides: ColumnOverrides, options: DataOptions
) -> list[Typed]:
    """Empties ``table`` as it goes, so that its text and its numbers are not both in memory."""
    scans: dict[str, Scan] = {}

    def read(position: int) -> Typed:
        cells, table.columns[position] = table.columns[position], None
        cells = cells if is_stored_number(cells) else whole(cells)
        name, named = names[position], table.value_labels.get(position)
        marks = column_marks(name, lookup, options)
        told: ColumnType | None = overrides.types.get(name)
        # Labels on only a few codes, such as the ends of a scale, leave a column as numbers.
        if named and not told and {*blank_out(cells, [""]).unique().to_pylist()} <= {*named, None}:
            told = "category"
        scan = scan_column(cells, told or table.declared.get(position), marks)
        # Only the name tells a spreadsheet's Jan-24 from the 24th of January.
        monthly = not (scan or told) and "month" in name_words(name)
        if monthly and SHORT_MONTH.fullmatch(str(cells[0])):
            scan = scan_column(cells, "date", marks)
        # As numbers, long ids would lose digits, and a word among them is just another id.
        if scan and name == group and (scan.type == "number" or len(scan.strays)):
            scan = None
        if scan is None or (scan.codes and not told and position not in table.declared):
            wanted = name in overrides.roles or name in overrides.features
            told = told or ("category" if wanted else None)
            column = read_words(name, whole(cells), told, marks, named)
            return replace(column, parsing=column.parsing | {"codes": True}) if scan else column
        if table.separator == "semicolon" and scan.type == "number":
            scan.usual = None
        if table.conventions.get(position):
            scan.proofs = {table.conventions[position]: Cell(0, "")}
        scans[name] = scan
        column = read_values(name, scan, None)
        if not told and overrides.roles.get(name, "time") == "time" and holds_serial_dates(column):
            scans[name] = scan = scan_dates(whole(cells), marks)
            scan.parsing["serial"] = True
            column = read_values(name, scan, None)
        if len(scan.strays):
            number = lookup.names.index(name) + 1
            column.problem = stray_error(name, cells, scan, options, number=number)
            if (row := int(scan.strays[-1])) and cells[row].as_py() in {*lookup.names} - {name}:
                column.problem = FoldwiseError(
                    f"Row {row + 1} is a header, with the columns in another order. Put the "
                    "columns of all parts of the file in one order."
                )
        if named and scan.type == "number":
            column.unanswered = [code for code in named if UNANSWERED.search(named[code])]
        return column

    group, lookup = overrides.column("group"), Names(names.values())
    # Long columns are worth a thread each: Arrow and NumPy release the GIL.
    with ThreadPoolExecutor(THREADS) as pool:
        columns = list(map(read, names) if len(table) < 50_000 else pool.map(read, names))
    agreed = agreed_conventions(scans.values(), table, options)
    for index, column in enumerate(columns):
        scan = scans.get(column.name)
        if scan and scan.doubt and not scan.proofs and not len(scan.strays):
            columns[index] = read_values(column.name, scan, agreed.get(scan.type))
    return columns


def _spelling_notes(columns: Iterable[Typed]) -> list[str]:
    spelt: dict[str | None, list[str]] = defaultdict(list)
    units: dict[str, list[str]] = defaultdict(list)
    notes = []
    for column in columns:
        for key in [*column.parsing, *map(column.parsing.get, ["convention", "duration"])]:
            spelt[key].append(column.name)
        if unit := column.parsing.get("unit"):
            units[unit.replace("9", "…")].append(column.name)
        if column.labels and column.labels.merged:
            variant, level = min(column.labels.merged.items())
            others = ", and likewise other labels" if len(column.labels.merged) > 1 else ""
            notes.append(
                f"In {column.name!r}, {quote(variant)} is read as {quote(level)}{others} "
                "(data.labels lists those to keep apart)."
            )
        levels = column.labels.levels if column.labels else []
        cases = Counter(map(str.casefold, levels))
        if alike := [level for level in levels if cases[level.casefold()] > 1]:
            notes.append(f"In {column.name!r}, {listed(alike)} are read as different labels.")
    return [
        *(text.format(listed(spelt[key])) for key, text in _SPELLINGS.items() if spelt[key]),
        *(f"Numbers are read as written, without {u!r}, in {listed(n)}." for u, n in units.items()),
        *notes,
    ]


def _encoding_note(encoding: str, names: list[str], columns: Iterable[Typed]) -> str:
    words = [*names, *(level for c in columns if c.labels for level in c.labels.levels)]
    seen = [word for word in words if not word.isascii()][:3]
    example = f", which gives {listed(seen)}" if seen else ""
    return f"Read as {encoding}{example}. If letters look wrong, set data.encoding."


def infer_schema(source: Source, options: DataOptions) -> InferredSchema:
    # A target given as a word is the name in some header.
    worded = [name for name in [options.target] if name is not None and not is_number(name.strip())]
    table = read_table(source, options, Expected(frozenset(map(fold, worded))))
    rows, all_names = len(table), unique_names(table.names)
    names = {position: all_names[position] for position in _real_columns(table)}
    overrides = find_overrides(list(names.values()), options, table)
    target = overrides.column("target")
    target_cells = whole(table.columns[all_names.index(target)]) if target else None
    columns = _type_columns(table, names, overrides, options)
    gap_notes = read_gaps(columns, overrides, options)
    unnamed = all_names[:1] if table.has_header and not tidy(table.names[0]) else []
    roles = assign_roles(columns, overrides, unnamed)
    used = [column for column in columns if roles[column.name][0] != "left out"]
    for column in used:
        if column.problem:
            raise column.problem
        check_finite(column.name, column.values)
        if isinstance(source, pd.DataFrame):  # such frames keep the labels that read_csv loses
            column.parsing.pop("na_labels", None)
    notes = [*table.notes, *_spelling_notes(used)]
    notes += [gap_notes[column.name] for column in used if column.name in gap_notes]
    if running := [name for name, (_, why) in roles.items() if why == RUNNING]:
        notes.append(f"Left out as running numbers: {listed(running)} (data.features keeps them).")
    if not table.encoding.startswith("utf-8"):
        notes.insert(0, _encoding_note(table.encoding, all_names, used))
    if renamed := [n for p, n in names.items() if tidy(table.names[p]) not in ("", n)]:
        notes.append(f"Repeated column names are numbered: {listed(renamed)}.")
    reading = options.model_dump(include={"missing", "labels", "strip"})
    reading.update(header=table.has_header, separator=table.separator, encodings=[table.encoding])
    reading["dash_is_zero"] = True
    return InferredSchema(rows, columns, roles, target_cells, notes, reading, overrides.left_out)


def present(column: Typed) -> np.ndarray:
    return column.labels.codes >= 0 if column.labels else ~np.isnan(column.values)
