"""Decide each column's type from its own cells, and read its values."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.core.dataset import ColumnType
from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import (
    MISSING_WORDS,
    as_text,
    counted,
    is_stored_date,
    is_stored_number,
)
from foldwise.io.dates import is_date, scan_dates
from foldwise.io.numbers import is_number, scan_numbers
from foldwise.io.options import DataOptions
from foldwise.io.scan import Cell, Scan, settle
from foldwise.schema.labels import Labels, distinct_cells, read_labels

_FEW_LEVELS = 20
_SAMPLE = 200


@dataclass
class Typed:
    """A column that is read: numbers and dates have ``values``, categories have ``labels``.

    ``problem`` is raised only if the column is used, so that dropping it is always a remedy.
    """

    name: str
    type: ColumnType
    missing: int
    distinct: int
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    labels: Labels | None = None
    parsing: dict[str, Any] = field(default_factory=dict)
    problem: FoldwiseError | None = None


def as_override(text: str) -> str:
    """Write a word so that it survives the shell and Hydra's grammar."""
    return (
        text if re.fullmatch(r"[A-Za-z0-9_./+-]+", text) else json.dumps(text, ensure_ascii=False)
    )


def type_override(name: str, kind: str) -> str:
    if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        return f"data.types.{name}={kind}"
    return f"its type to {kind} in data.types"


def stray_error(name: str, cells: pa.Array, scan: Scan, rows_before: int = 0) -> str:
    position = int(scan.strays[0])
    cell = Cell(position, str(cells[position].as_py()).strip())
    more = f" (and {counted(len(scan.strays) - 1, 'more cell')})" if len(scan.strays) > 1 else ""
    unit = f" in {scan.unit}" if scan.unit else ""
    return (
        f"Column {name!r} holds {scan.type}s{unit}, but has {cell.where(rows_before)}{more}. "
        f"Mend the cell, or set 'data.missing=[{as_override(cell.text[:60])}]' if it means missing."
    )


def _sample(cells: pa.Array) -> list[str]:
    present = cells.drop_null()
    picked = present.take(np.arange(0, len(present), max(1, len(present) // _SAMPLE)))
    return [cell.strip() for cell in pc.unique(picked).to_pylist()]


def _mostly_fits(scan: Scan, cells: pa.Array) -> bool:
    """Are the cells that do not fit slips among values, rather than labels among labels?"""
    values = scan.read(next(iter(scan.proofs), None))
    values = values[~np.isnan(values)]
    strays = len(scan.strays)
    if not strays or not len(values):
        return len(values) > 0
    if strays * 20 <= len(values) or (strays == 1 and len(values) > 1):
        return True
    words = len(pc.unique(cells.take(scan.strays)))
    return words <= 3 and len(np.unique(values)) > min(10, max(words, len(values) * 0.7))


def scan_column(cells: pa.Array, told: ColumnType | None, options: DataOptions) -> Scan | None:
    """Try the column as numbers and as dates. None means that it holds words."""
    if told in ("category", "text"):
        return None
    if told == "date" or (told is None and is_stored_date(cells)):
        return scan_dates(cells, options.missing)
    if told == "number" or is_stored_number(cells):
        return scan_numbers(cells, options.missing)
    lead = (cells[0].as_py() or "").strip()
    sample = [lead] if is_number(lead) else _sample(cells)
    sample = [cell for cell in sample if cell.casefold() not in MISSING_WORDS and cell.strip("?")]
    if not sample or any(map(is_number, sample)):
        scan = scan_numbers(cells, options.missing)
        if (not len(scan.strays) and sample) or _mostly_fits(scan, cells):
            return scan
        sample = _sample(cells)
    if 2 * sum(map(is_date, sample[:30])) >= len(sample[:30]) > 0:
        scan = scan_dates(cells, options.missing)
        if _mostly_fits(scan, cells):
            return scan
    return None


def count_distinct(values: np.ndarray) -> tuple[int, int]:
    """Return the numbers of missing and of distinct values."""
    ordered = np.sort(values)
    present = int(np.searchsorted(ordered, np.nan))
    ordered = ordered[:present]
    return len(values) - present, int(np.count_nonzero(ordered[1:] != ordered[:-1])) + (present > 0)


def stray_problem(name: str, cells: pa.Array, scan: Scan) -> FoldwiseError | None:
    if not len(scan.strays):
        return None
    remedy = f" If the column holds labels, set {type_override(name, 'category')}."
    if scan.strays[0] == 0:
        remedy += (
            " If that row holds units, delete it; if it holds the names, set data.header=true "
            "or data.skip_rows."
        )
    return FoldwiseError(stray_error(name, cells, scan) + remedy)


def read_values(name: str, scan: Scan, agreed: str | None) -> Typed:
    problem = None
    try:
        convention = settle(name, scan, agreed)
    except FoldwiseError as error:
        problem, convention = error, None
    values = scan.read(convention)
    parsing: dict[str, Any] = {"convention": convention, "unit": scan.unit}
    if scan.type == "number" and convention:
        thousands = "," if convention == "point" else "."
        parsing["grouped"] = scan.grouped or bool(scan.doubt and thousands in scan.doubt.text)
    parsing = {key: value for key, value in parsing.items() if value}
    kind: ColumnType = "date" if scan.type == "date" else "number"
    return Typed(name, kind, *count_distinct(values), values, parsing=parsing, problem=problem)


def _is_text(distinct: pa.Array, present: int) -> bool:
    """Ids and prose: too few cells recur for anything to be learnt from them as categories."""
    if len(distinct) <= _FEW_LEVELS:
        return len(distinct) == present > 2
    if 2 * len(distinct) > present:
        return True
    return pc.mean(pc.count_substring(distinct[:1000], " ")).as_py() >= 7


def read_words(name: str, cells: pa.Array, told: ColumnType | None, options: DataOptions) -> Typed:
    codes, distinct = distinct_cells(as_text(cells), options.missing, options.labels)
    missing = int(np.count_nonzero(codes < 0))
    if told == "text" or (told is None and _is_text(distinct, len(codes) - missing)):
        return Typed(name, "text", missing, len(distinct))
    labels = read_labels(codes, distinct, options.labels)
    return Typed(name, "category", missing, len(labels.levels), labels=labels)
