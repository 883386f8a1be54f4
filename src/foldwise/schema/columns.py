"""Decide each column's type from its own cells, and read its values."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.core.dataset import ColumnType
from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import MISSING_WORDS, counted, is_stored_date, is_stored_number
from foldwise.io.dates import PERIOD, is_date, scan_dates
from foldwise.io.durations import is_duration, scan_durations
from foldwise.io.numbers import ONE_NUMBER, is_number, scan_numbers
from foldwise.io.options import DataOptions
from foldwise.io.scan import Cell, Marks, Scan, check_cells, settle
from foldwise.schema.labels import LOST_IN_PANDAS, Labels, distinct_cells, read_labels

_FEW_LEVELS = 20
_SAMPLE = 200
_BAND_OR_SEAT = re.compile(r"\d{1,4}-|\d\d?[BM]")  # not minus 50, 2 billion or 3 million


@dataclass
class Typed:
    """A column that is read: numbers and dates have ``values``, categories have ``labels``.

    ``problem`` is raised only if the column is used, so that dropping it is always a remedy.
    Dates are as their clocks showed them; ``instants`` holds them in UTC, to put rows in order.
    """

    name: str
    type: ColumnType
    missing: int
    distinct: int
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    labels: Labels | None = None
    parsing: dict[str, Any] = field(default_factory=dict)
    problem: FoldwiseError | None = None
    instants: np.ndarray | None = None
    unanswered: Sequence[str] = ()  # codes whose value labels say that they are gaps


def list_override(key: str, more: list[str], options: DataOptions) -> str:
    """Write a list setting with more items, so that it survives the shell and Hydra's grammar."""
    items = [
        item
        if re.fullmatch(r"[\w./+:-]+", item, re.ASCII) and item.lower() not in ("null", "true")
        else '"' + re.sub(r'(\\*)("|$)', lambda end: end[1] * 2 + (end[2] and '\\"'), item) + '"'
        for item in [*getattr(options, key), *more]
    ]
    return shlex.quote(f"data.{key}=[{','.join(items)}]")


def type_override(name: str, kind: str, position: int | None = None) -> str:
    """Hydra takes only plain words as keys, so another name is given by its position."""
    plain = re.fullmatch(r"[A-Za-z_][\w ]*", name, re.ASCII)
    key = name.replace(" ", "_") if plain else position
    return f"data.types.{key}={kind}" if key else f"its type to {kind} in data.types"


def stray_error(
    name: str, cells: pa.Array, scan: Scan, options: DataOptions, before: int = 0, number: int = 0
) -> FoldwiseError:
    """Each remedy touches this column alone. In training, ``number`` is the column's position."""
    strays = [str(cell).strip() for cell in pc.unique(cells.take(scan.strays)).to_pylist()]
    where = Cell(int(scan.strays[0]), strays[0]).where(before)
    more = f" (and {counted(len(scan.strays) - 1, 'more cell')})" if len(scan.strays) > 1 else ""
    kind = "time" if "duration" in scan.parsing else scan.type
    unit = f" in {scan.unit}" if scan.unit else ""
    message = f"Column {name!r} holds {kind}s{unit}, but has {where}{more}. Mend the cell."
    if kind == "number" and name not in options.strip and re.match(ONE_NUMBER, strays[0][:200]):
        strip = list_override("strip", [name], options)
        message += f" To take each number as written, converting no unit, set {strip}."
    if len(strays) <= 10 and max(map(len, strays)) <= 60:
        missing = list_override("missing", [f"{name}:{cell}" for cell in strays], options)
        message += f" If such cells mean missing, set {missing}."
    if number:
        message += f" If the column holds labels, set {type_override(name, 'category', number)}."
        if not scan.strays[0] and not is_number(strays[0].lstrip("<>≤≥=~ ")):
            message += " If the row holds names or units, delete it."
    return FoldwiseError(message)


def check_exposure(name: str, values: np.ndarray, before: int = 0) -> None:
    check_cells(name, values, ~(values > 0), "An exposure must be above 0", before)


def _sample(cells: pa.Array) -> list[str]:
    present = cells.drop_null()
    picked = present.take(np.arange(0, len(present), max(1, len(present) // _SAMPLE)))
    sample = (cell.strip() for cell in pc.unique(picked).to_pylist())
    return [cell for cell in sample if cell.casefold() not in MISSING_WORDS and cell.strip("?")]


def _is_season(cell: str) -> bool:
    """2001-02 and 2002-03 are no months."""
    return bool(re.fullmatch(r"\d{4}[-/]\d\d", cell)) and (int(cell[:4]) + 1) % 100 == int(cell[5:])


def _mostly_fits(scan: Scan, cells: pa.Array) -> bool:
    """Are the cells that do not fit slips among values, rather than labels among labels?"""
    strays, timed = len(scan.strays), "duration" in scan.parsing
    if not strays and not timed:
        return not np.isnan(scan.likeliest()).all()
    missing, distinct = count_distinct(scan.likeliest())
    present, words = len(cells) - missing, pc.unique(cells.take(scan.strays))
    if scan.type == "number" and distinct <= min(_FEW_LEVELS, present / 2):
        # A few levels, such as 08:00 and 20:00, 1 Kitchen and More than 1, or 1, 2 and 3+.
        numbered = strays > 1 and pc.all(pc.match_substring_regex(words, r"\d")).as_py()
        if timed or numbered or (strays and scan.unit[:1].isalpha()):
            return False
    if strays * 20 <= present or (strays == 1 and present > 1):
        return present > 0
    unlike_labels = len(words) <= 3 and distinct > min(10, max(len(words), present * 0.7))
    # Measurements in a second unit or beyond a limit are too many to be labels.
    measured = distinct > 10 and strays <= 2 * present and scan.type == "number"
    bare = (word.strip("<>≤≥=~+ ") for word in words[:50].to_pylist())
    return unlike_labels or (measured and all(map(is_number, bare)))


def scan_column(cells: pa.Array, told: ColumnType | None, marks: Marks) -> Scan | None:
    """Try the column as numbers, as dates and as durations. None means that it holds words."""
    if told in ("category", "text"):
        return None
    if told == "date" or (told is None and is_stored_date(cells)):
        return scan_dates(cells, marks)
    if is_stored_number(cells) or pa.types.is_temporal(cells.type) or marks.strip:
        return scan_numbers(cells, marks)
    lead = (cells[0].as_py() or "").strip()
    plain = is_number(lead) and not PERIOD.match(lead) and not _BAND_OR_SEAT.fullmatch(lead)
    sample = [lead] if plain else _sample(cells)
    if not told and 1 < len(sample) <= _FEW_LEVELS and all(map(_BAND_OR_SEAT.fullmatch, sample)):
        return None
    if not told and sample[1:] and all(map(_is_season, sample)):
        return None
    scans = []
    if told or not sample or any(is_number(c) and not PERIOD.match(c) for c in sample):
        scans.append(scan_numbers(cells, marks))
        if not len(scans[0].strays) and (sample or told):
            return scans[0]
        sample = _sample(cells)
    if 2 * sum(map(is_date, sample[:30])) >= len(sample[:30]) > 0 and not told:
        scans.append(scan_dates(cells, marks))
    elif 2 * sum(map(is_duration, sample[:30])) >= len(sample[:30]) > 0:
        scans.append(scan_durations(cells, marks))
    best = min(scans, key=lambda scan: len(scan.strays), default=None)
    return best if best and (told or _mostly_fits(best, cells)) else None


def count_distinct(values: np.ndarray) -> tuple[int, int]:
    """Return the numbers of missing and of distinct values."""
    ordered = np.sort(values)
    present = int(np.searchsorted(ordered, np.nan))
    ordered = ordered[:present]
    return len(values) - present, int(np.count_nonzero(ordered[1:] != ordered[:-1])) + (present > 0)


def has_fractions(values: np.ndarray) -> bool:
    """Gaps and infinities have none."""
    return bool((np.floor(values) < values).any())


def read_values(name: str, scan: Scan, agreed: str | None) -> Typed:
    problem = None
    try:
        convention = settle(name, scan, agreed)
    except FoldwiseError as error:
        problem, convention = error, None
    values = scan.read(convention)
    parsing = {**scan.parsing, "convention": convention, "unit": scan.unit}
    if scan.type == "number" and scan.doubt and convention:
        parsing["grouped"] = parsing["grouped"] or ",."[convention == "comma"] in scan.doubt.text
    # Where all of training is in UTC, new rows are too. Elsewhere their own clocks count.
    parsing["local"] = scan.type == "date" and not np.all((scan.offsets == 0) | np.isnan(values))
    parsing["zoned"] = scan.offsets is not None and bool(np.fmin.reduce(abs(scan.offsets)) > 0)
    parsing = {key: value for key, value in parsing.items() if value}
    kind: ColumnType = "date" if scan.type == "date" else "number"
    counts = count_distinct(values)
    return Typed(name, kind, *counts, values, None, parsing, problem, scan.in_utc(values))


def _is_text(distinct: pa.Array, present: int) -> bool:
    """Ids and prose: too few cells recur for anything to be learnt from them as categories."""
    if len(distinct) <= _FEW_LEVELS:
        return len(distinct) == present > 2
    if 2 * len(distinct) > present:
        return True
    return pc.mean(pc.count_substring(distinct[:1000], " ")).as_py() >= 7


def read_words(
    name: str, cells: pa.Array, told: ColumnType | None, marks: Marks, named: dict[str, str] | None
) -> Typed:
    """``named`` holds the labels that a file gives to the column's codes."""
    codes, distinct = distinct_cells(cells, marks, named)
    missing = int(np.count_nonzero(codes < 0))
    if told == "text" or (told is None and _is_text(distinct, len(codes) - missing)):
        return Typed(name, "text", missing, len(distinct))
    labels = read_labels(codes, distinct, marks.labels)
    lost = {labels.merged.get(cell, cell) for cell in LOST_IN_PANDAS & {*distinct.to_pylist()}}
    parsing = {"value_labels": named, "na_labels": sorted(lost)}
    parsing = {key: value for key, value in parsing.items() if value}
    return Typed(name, "category", missing, len(labels.levels), labels=labels, parsing=parsing)
