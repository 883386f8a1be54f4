"""Read new rows for a fitted model, as its training table was read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.core.dataset import Column, Schema
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.io.cells import RawTable, first, spread, whole
from foldwise.io.dates import date_part, scan_dates
from foldwise.io.layout import Expected
from foldwise.io.names import Names, fold, unique_names
from foldwise.io.numbers import is_currency, scan_numbers
from foldwise.io.options import DataOptions
from foldwise.io.scan import Scan, agreed_conventions, check_finite, settle
from foldwise.io.sources import Source, error_context, read_chunks
from foldwise.schema.columns import stray_error
from foldwise.schema.labels import Labels, distinct_cells, match_levels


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
    reader = _Reader(schema, options or DataOptions())
    expected = Expected(
        frozenset(fold(column.name) for column in reader.needed),
        headerless=not schema.reading.get("header", True),
    )
    with error_context(source):
        for table in read_chunks(source, reader.options, expected):
            if not len(table) and reader.rows_before:
                continue
            rows = reader.read(table)
            if len(table) <= chunk_rows:
                yield rows
                continue
            for start in range(0, len(table), chunk_rows):
                part = slice(start, start + chunk_rows)
                exposure = None if rows.exposure is None else rows.exposure[part]
                yield Rows(rows.X.iloc[part].reset_index(drop=True), exposure)


def check_exposure(name: str, values: np.ndarray, rows_before: int = 0) -> None:
    row = first(~(values > 0))
    if row is not None:
        found = "missing" if np.isnan(values[row]) else f"{values[row]:g}"
        raise FoldwiseError(
            f"An exposure must be above 0, but {name!r} is {found} in row {rows_before + row + 1}. "
            "Mend the cell, or delete the row."
        )


class _Reader:
    """Reads the chunks of one source, remembering how the earlier ones were spelt."""

    def __init__(self, schema: Schema, options: DataOptions) -> None:
        self.schema, self.options = schema, options
        self.needed = schema.inputs
        self.missing = [*schema.reading.get("missing", ()), *options.missing]
        self.verbatim = [*schema.reading.get("labels", ()), *options.labels]
        self.positions: dict[str, int] = {}
        self.settled: dict[str, str] = {}
        self.agreed: dict[str, str] = {}
        self.rows_before = 0

    def read(self, table: RawTable) -> Rows:
        self.positions = self.positions or self._locate(table)
        cells = {name: whole(table.columns[at]) for name, at in self.positions.items()}
        scans = {
            column.name: self._scan(column, cells[column.name])
            for column in self.needed
            if column.type != "category"
        }
        self.agreed |= agreed_conventions(scans.values(), self.options)
        if "number" in table.declared.values():
            self.agreed["number"] = "point"
        features: dict[str, Any] = {}
        exposure = None
        for column in self.needed:
            if column.type == "category":
                features[column.name] = self._labels(column, cells[column.name])
                continue
            values = self._values(column, scans[column.name], table.separator)
            if column.role == "exposure":
                check_exposure(column.name, values, self.rows_before)
                exposure = values
            elif column.type == "date":
                features |= {
                    name: date_part(values, part) for part, name in column.parsing["parts"]
                }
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
            raise FoldwiseError(
                "The first row does not name the columns. Add a header with "
                f"{', '.join(repr(column.name) for column in self.needed[:12])}."
            )
        columns = self.schema.columns
        width = len(table.names)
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
        names = self._names(table)
        positions = {name: position for position, name in enumerate(names)}
        if all(column.name in positions for column in self.needed):
            return {column.name: positions[column.name] for column in self.needed}
        # A column that training knew by exactly this name cannot stand in for another.
        spare = Names(positions.keys() - {column.name for column in self.schema.columns})
        found = {
            c.name: c.name if c.name in positions else spare.match(c.name) for c in self.needed
        }
        if absent := [name for name, match in found.items() if match is None]:
            unused = [name for name in names if name in spare.names and name not in found.values()]
            hint = suggest(absent[0], unused) if unused else ""
            raise FoldwiseError(
                f"The model needs {'columns' if absent[1:] else 'a column'} that these rows lack: "
                f"{', '.join(map(repr, absent[:20]))}{', ...' * (len(absent) > 20)}. Add "
                f"{'them' if absent[1:] else 'it'}, with empty cells where the value is unknown."
                + (f" {hint}" if hint.startswith("Did") else "")
            )
        return {name: positions[match] for name, match in found.items() if match}

    def _scan(self, column: Column, cells: pa.Array) -> Scan:
        scan = (scan_dates if column.type == "date" else scan_numbers)(cells, self.missing)
        if len(scan.strays):
            raise FoldwiseError(stray_error(column.name, cells, scan, self.rows_before))
        trained = column.parsing.get("unit", "")
        if scan.unit not in ("", trained) and (trained or not is_currency(scan.unit)):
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
        earlier = self.settled.get(column.name)
        otherwise = earlier or self.agreed.get(scan.type)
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
        return values

    def _labels(self, column: Column, cells: pa.Array) -> pd.Categorical:
        codes, distinct = distinct_cells(cells, self.missing, self.verbatim)
        matched = match_levels(distinct.to_pylist(), column.parsing["levels"])
        position = {level: code for code, level in enumerate(sorted(set(matched)))}
        recoded = spread([position[label] for label in matched], codes, -1)
        return Labels(recoded, list(position), {}).categorical()
