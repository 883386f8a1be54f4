"""Write CSV that is safe to open in a spreadsheet."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.io.cells import TEXT, as_text, text_bytes, whole

_FORMULA = r"^(?:\s*[-=+@＝＋－＠]|[\t\r])"
# Signed numbers and bare signs are labels that people use, and no spreadsheet runs them.
_HARMLESS = r"^(?:[-+]?(?:\d[\d.,]*|\.\d+)(?:[eE][-+]?\d+)?%?|[-+]+)$"
_CELLS_AT_ONCE = 1_000_000


def write_csv(
    frame: pd.DataFrame, path_or_stream: str | os.PathLike[str] | IO[Any], header: bool = True
) -> None:
    """Write UTF-8 without the index. A path is replaced; to write in chunks, pass an open stream.

    Text that a spreadsheet would take for a formula gets an apostrophe before it.
    """
    if isinstance(path_or_stream, str | os.PathLike):
        with Path(path_or_stream).open("wb") as stream:
            return write_csv(frame, stream, header)
    binary = isinstance(path_or_stream, io.RawIOBase | io.BufferedIOBase)
    for block in _blocks(frame, header):
        path_or_stream.write(block if binary else block.decode())


def _blocks(frame: pd.DataFrame, header: bool) -> Iterator[bytes]:
    if header:
        names = _escaped(pa.array([str(name) for name in frame.columns], TEXT))
        yield (",".join(names.to_pylist()) + "\n").encode()
    step = max(1, _CELLS_AT_ONCE // max(1, frame.shape[1]))
    # A blank line would be no row at all.
    absent = '""' if frame.shape[1] == 1 else ""
    for start in range(0, len(frame), step):
        part = frame.iloc[start : start + step]
        cells = [_cells(series).fill_null(absent) for _, series in part.items()]
        yield text_bytes(_join("", _join(",", *cells), "\n"))[1].tobytes()


def _join(separator: str, *parts: Any) -> pa.Array:
    texts = [
        pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, separator)
    ]
    return pc.binary_join_element_wise(*texts)


def _cells(series: pd.Series) -> pa.Array:
    if series.dtype.kind in "iufb":
        return as_text(whole(pa.array(series)))
    encoded = whole(pa.array(series.astype("str"), TEXT)).dictionary_encode()
    return _escaped(encoded.dictionary).take(encoded.indices)


def _escaped(text: pa.Array) -> pa.Array:
    matches = pc.match_substring_regex
    formula = pc.and_not(matches(text, _FORMULA), matches(text, _HARMLESS))
    text = pc.if_else(formula, _join("", "'", text), text)
    quoted = _join("", '"', pc.replace_substring(text, '"', '""'), '"')
    # Where spreadsheets split at semicolons or tabs, a bare one would start a new cell.
    return pc.if_else(matches(text, r'[",;\t\r\n]|^$'), quoted, text)
