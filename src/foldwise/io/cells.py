"""Columns of cells as Arrow arrays: text as it was typed, or the values that a source stored."""

import datetime as dt
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.core.dataset import ColumnType

TEXT = pa.large_string()
THREADS = min(8, pa.cpu_count())
PADDING = " \t\r\n\0\x1a\xa0\u2009\u202f\u3000\u200b\ufeff"
SHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
ALWAYS_MISSING = ["", "?", *SHEET_ERRORS]
# Among numbers and dates these are missing too, in any case. Among labels they are labels.
MISSING_WORDS = frozenset(
    ["na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "<na>", "null", "none", "nil", "missing"]
) | {"\\n", "-", "--", "---", "–", "—", ".", "..", "...", "#na", "#n/a"}

_LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass
class RawTable:
    """Some rows of a source, before any type is decided. A name is blank where there was none."""

    names: list[str]
    columns: list[Any]
    has_header: bool = True
    separator: str | None = None
    declared: dict[int, ColumnType] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    conventions: dict[int, str] = field(default_factory=dict)  # of numbers converted on the way
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)
    encoding: str = "utf-8"

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def whole(cells: Any) -> pa.Array:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def is_stored_number(cells: pa.Array) -> bool:
    return pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)


def is_stored_date(cells: pa.Array) -> bool:
    return pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)


def spell(value: object) -> str:
    """Write one stored value as text that reads back in only one way."""
    if isinstance(value, str | bytes):
        return value if isinstance(value, str) else value.decode(errors="backslashreplace")
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        text = "" if np.isnan(value) else str(value).removesuffix(".0")
        return text + "0" if _LOOKS_GROUPED.fullmatch(text) else text
    return value.isoformat() if isinstance(value, dt.date) else str(value)


def from_objects(values: Sequence[Any]) -> pa.Array:
    """Keep a column of stored numbers exact, and spell out any other mixture."""
    if all(type(value) is float or value is None for value in values):
        return pa.array(values, pa.float64(), from_pandas=True)
    return pa.array([spell(value) or None for value in values], TEXT)


def as_text(cells: pa.Array) -> pa.Array:
    if cells.type == TEXT:
        return cells
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False").cast(TEXT)
    if pa.types.is_floating(cells.type):
        return pc.if_else(pc.is_nan(cells), None, cells).cast(TEXT)
    unspelt = pa.types.is_nested(cells.type) or "binary" in str(cells.type)
    if unspelt or isinstance(cells.type, pa.BaseExtensionType):
        return from_objects(cells.to_pylist()).cast(TEXT)
    return cells.cast(TEXT)


@lru_cache(maxsize=16)
def _texts(texts: frozenset[str]) -> pa.Array:
    return pa.array(list(texts), TEXT)


def blank_out(cells: pa.Array, missing: Collection[str]) -> pa.Array:
    """Return the cells as trimmed text, with the missing ones null."""
    text = pc.utf8_trim(as_text(cells), PADDING)
    absent = pc.is_in(text, _texts(frozenset(missing)))
    return pc.if_else(absent, None, text) if absent.true_count else text


def encode(text: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Return each cell's position among the distinct cells (-1 if null), and those cells."""
    encoded = text.dictionary_encode()
    codes = encoded.indices.fill_null(-1) if text.null_count else encoded.indices
    return codes.to_numpy(), encoded.dictionary


def spread(per_distinct: Any, codes: np.ndarray, absent: Any) -> np.ndarray:
    """Give each cell the result for its distinct value, or ``absent`` where the code is -1."""
    return np.append(np.asarray(per_distinct, dtype=type(absent)), absent)[codes]


def text_bytes(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """View a text column as the offsets of its cells and their UTF-8 bytes, end to end."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int64, len(text) + 1, text.offset * 8)
    return ends - ends[0], np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]


def first(mask: np.ndarray) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def quote(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(quote, items[:most])) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
