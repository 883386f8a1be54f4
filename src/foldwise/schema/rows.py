"""Read new rows for a fitted model, as its training table was read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.core.dataset import Column, Schema
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.io.cells import RawTable, as_text, first, listed, spread, whole
from foldwise.io.dates import date_part, scan_dates
from foldwise.io.durations import scan_durations
from foldwise.io.header import Expected
from foldwise.io.names import Names, fold, unique_names
from foldwise.io.numbers import is_currency, scan_numbers, singular
from foldwise.io.options import DataOptions
from foldwise.io.scan import Scan, agreed_conventions, check_finite, column_marks, settle
from foldwise.io.sources import Source, error_context, read_chunks
from foldwise.schema.columns import check_exposure, stray_error
from foldwise.schema.labels import LOST_IN_PANDAS, Labels, distinct_cells, match_levels


@dataclass(frozen=True)
class Rows:
    """``X`` has the columns of the training features; its categories may have other levels."""

    X: pd.DataFrame
    exposure: np.ndarray | None = None


def read_rows(
    source: Source, schema: Schema, options: DataOptions | None = None, chunk_rows: int = 100_000
) -> Iterator[Rows]:
    """Yield every row of ``source`` in order, at most ``chunk_rows`` at a time.

    Only the settings for reading are taken from ``options``. A source with the right columns and
    no rows gives one empty chunk.
    """
    reader = _Reader(schema, options or DataOptions(), isinstance(source, pd.DataFrame))
    with error_context(source):
        for table in read_chunks(source, reader.options, expected_in(schema)):
            if not len(table) and reader.rows_before:
                continue
            rows = reader.read(table)
            for start in range(0, len(table) or 1, chunk_rows):
                part = slice(start, start + chunk_rows)
                exposure = None if rows.exposure is None else rows.exposure[part]
                X = rows.X.iloc[part].reset_index(drop=True) if len(table) > chunk_rows else rows.X
                yield Rows(X, exposure)


def expected_in(schema: Schema) -> Expected:
    """A few new rows say less about their header and encoding than the training table did."""
    return Expected(
        frozenset(fold(column.name) for column in schema.inputs),
        headerless=not schema.reading.get("header", True),
        code_pages=tuple(schema.reading["encodings"]),
        literal=schema.reading.get("literal", False),
    )


class _Reader:
    """Reads the chunks of one source, remembering how the earlier ones were spelt."""

    def __init__(self, schema: Schema, options: DataOptions, from_frame: bool) -> None:
        self.schema, self.needed, self.from_frame = schema, schema.inputs, from_frame
        self.literal = schema.reading.get("literal", False)
        lists = ("missing", "labels", "strip")
        both = {key: [*schema.reading.get(key, ()), *getattr(options, key)] for key in lists}
        self.options = options.model_copy(update=both)
        lookup = Names(column.name for column in schema.columns)
        self.marks = {c.name: column_marks(c.name, lookup, self.options) for c in self.needed}
        self.positions: dict[str, int] = {}
        self.settled: dict[str, str] = {}
        self.agreed: dict[str, str] = {}
        self.rows_before = 0

    def read(self, table: RawTable) -> Rows:
        self.positions = self.positions or self._locate(table)
        cells = {name: whole(table.columns[at]) for name, at in self.positions.items()}
        valued = [column for column in self.needed if column.type != "category"]
        scans = {column.name: self._scan(column, cells[column.name]) for column in valued}
        self.agreed |= agreed_conventions(scans.values(), table, self.options)
        features: dict[str, Any] = {}
        exposure = None
        for column in self.needed:
            if column.type == "category":
                named = table.value_labels.get(self.positions[column.name])
                features[column.name] = self._labels(column, cells[column.name], named)
                continue
            values = self._values(column, scans[column.name], table.separator)
            if column.role == "exposure":
                check_exposure(column.name, values, self.rows_before)
                exposure = values
            elif column.type == "date":
                for part, name in column.parsing["parts"]:
                    features[name] = date_part(values, part)
            else:
                features[column.name] = values
        self.rows_before += len(table)
        return Rows(pd.DataFrame(features), exposure)

    def _names(self, table: RawTable) -> list[str]:
        """Without names, the columns must be the training table's, with or without its target."""
        numbered = table.names == [str(position) for position in range(len(table.names))]
        trained_with_names = self.schema.reading.get("header", True)
        if table.has_header and (trained_with_names or not numbered):
            return unique_names(table.names)
        if trained_with_names:
            names = listed([column.name for column in self.needed], 12)
            raise FoldwiseError(f"The first row does not name the columns. Add a header: {names}.")
        columns, width = self.schema.columns, len(table.names)
        while width > len(columns) and table.columns[width - 1].null_count == len(table):
            width -= 1
        for layout in (columns, [c for c in columns if c.role != "target"], self.needed):
            if len(layout) == width:
                return [column.name for column in layout]
        raise FoldwiseError(
            f"These rows have no header and {width} columns, but the training table had "
            f"{len(columns)}. Give the same columns in the same order, with or without the target."
        )

    def _locate(self, table: RawTable) -> dict[str, int]:
        positions = {name: position for position, name in enumerate(self._names(table))}
        # A column that training knew by exactly this name cannot stand in for another.
        spare = Names(sorted(positions.keys() - {column.name for column in self.schema.columns}))
        found = {name: name if name in positions else spare.match(name) for name in self.marks}
        if absent := [name for name, match in found.items() if match is None]:
            hint = suggest(absent[0], {*spare.names} - {*found.values()})
            raise FoldwiseError(
                f"The model needs {'columns' if absent[1:] else 'a column'} that these rows lack: "
                f"{listed(absent, 20)}. Add {'them' if absent[1:] else 'it'}, with empty cells "
                f"where the value is unknown.{f' {hint}' * hint.startswith('Did')}"
            )
        return {name: positions[match] for name, match in found.items() if match}

    def _scan(self, column: Column, cells: pa.Array) -> Scan:
        marks, dash = self.marks[column.name], "dash_is_zero" in self.schema.reading
        if column.type == "date":
            scan = scan_dates(cells, marks)
        elif "duration" in column.parsing:
            scan = scan_durations(cells, marks, column.parsing)
        else:
            scan = scan_numbers(cells, marks._replace(scaled=not self.literal, dash_is_zero=dash))
        if len(scan.strays):
            raise stray_error(column.name, cells, scan, self.options, self.rows_before)
        if "zoned" in column.parsing and (row := first(np.asarray(scan.offsets == 0))) is not None:
            raise FoldwiseError(
                f"Column {column.name!r} is in UTC in row {self.rows_before + row + 1}, but the "
                "model learnt local hours. Convert it to local time, or leave out the zone."
            )
        trained = column.parsing.get("unit", "")
        alike = singular(scan.unit) in ("", singular(trained))
        if not alike and (trained or not is_currency(scan.unit)):
            raise FoldwiseError(
                f"Column {column.name!r} is in {scan.unit!r}, but in training it was "
                f"{f'in {trained!r}' if trained else 'plain numbers'}. Write it as in training."
            )
        return scan

    def _as_in_training(self, column: Column, scan: Scan, separator: str | None) -> str | None:
        """Training settles a doubt, unless there are signs that these rows come from elsewhere."""
        trained = column.parsing.get("convention")
        if scan.doubt is None or column.type == "date":
            return trained
        trained_separator = self.schema.reading.get("separator")
        elsewhere = None not in (separator, trained_separator) and separator != trained_separator
        as_thousands = ("," if trained == "point" else ".") in scan.doubt.text
        if trained and not elsewhere and (column.parsing.get("grouped") or not as_thousands):
            return trained
        if separator == "semicolon" or (trained == "comma" and not elsewhere):
            scan.usual = None
        return None

    def _values(self, column: Column, scan: Scan, separator: str | None) -> np.ndarray:
        otherwise = self.settled.get(column.name) or self.agreed.get(scan.type)
        otherwise = otherwise or self._as_in_training(column, scan, separator)
        convention = settle(column.name, scan, otherwise, self.rows_before)
        if convention and convention != self.settled.setdefault(column.name, convention):
            raise FoldwiseError(
                f"In column {column.name!r}, {scan.proofs[convention].where(self.rows_before)} is "
                "not spelt as the rows above it were read. Spell them all alike, or set "
                f"{'data.day_first' if column.type == 'date' else 'data.decimal'}."
            )
        values = scan.read(convention)
        check_finite(column.name, values, self.rows_before)
        if gaps := column.parsing.get("sentinels"):
            values = np.where(np.isin(values, gaps), np.nan, values)
        if "blank" in column.parsing:
            values = np.nan_to_num(values, nan=column.parsing["blank"])
        return values if column.parsing.get("local") else scan.in_utc(values)

    def _labels(self, column: Column, cells: pa.Array, named: Any) -> pd.Categorical:
        marks, levels = self.marks[column.name], column.parsing["levels"]
        if column.missing and not self.literal:  # pandas may have made gaps of them for training
            known = set(map(str.casefold, levels))
            lost = [label for label in LOST_IN_PANDAS if label.casefold() not in known]
            marks = marks._replace(missing=[*marks.missing, *lost])
        if self.from_frame and "na_labels" in column.parsing:
            cells = _with_lost_labels(column, as_text(cells))
        named = column.parsing.get("value_labels", {}) | (named or {})
        codes, distinct = distinct_cells(cells, marks, named)
        matched = match_levels(distinct.to_pylist(), levels)
        levels, recodes = np.unique(np.array(matched, object), return_inverse=True)
        return Labels(spread(recodes, codes, -1), levels.tolist(), {}).categorical()


def _with_lost_labels(column: Column, cells: pa.Array) -> pa.Array:
    """Put back a label such as None, if pandas made a gap of it and it can have been no other."""
    lost = column.parsing["na_labels"]
    if not cells.null_count or LOST_IN_PANDAS.intersection(cells.unique().to_pylist()):
        return cells
    if column.missing or lost[1:]:
        raise FoldwiseError(
            f"A gap in column {column.name!r} could be {listed(lost)}"
            f"{' or an empty cell' * bool(column.missing)}, as pandas.read_csv makes gaps of them "
            "all. Give the file's path, or read it with keep_default_na=False. Write a true gap "
            "as ''."
        )
    return cells.fill_null(lost[0])
