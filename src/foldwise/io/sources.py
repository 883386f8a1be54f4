"""Tell what kind of source a table is, by its content, and read its cells."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from foldwise.core.errors import FoldwiseError, suggest
from foldwise.io.arff import is_arff, read_arff
from foldwise.io.cells import RawTable
from foldwise.io.decoding import find_encoding, open_bytes, open_text, open_utf8
from foldwise.io.delimited import read_delimited
from foldwise.io.layout import Expected
from foldwise.io.limits import check_limit
from foldwise.io.options import DataOptions
from foldwise.io.shortcut import SMALLEST_BYTES, NotPlainError
from foldwise.io.typed_sources import read_frame, read_parquet

Source: TypeAlias = Path | str | pd.DataFrame

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def error_context(source: Source) -> Iterator[None]:
    """Start each message with the file that it is about."""
    try:
        yield
    except FoldwiseError as error:
        if isinstance(source, pd.DataFrame):
            raise
        raise FoldwiseError(f"{source}: {error}") from error


def _check_exists(path: Path) -> None:
    if path.is_dir():
        raise FoldwiseError("This is a folder. Name the table's file.")
    if not path.exists():
        beside = sorted(other.name for other in path.parent.glob("*.*") if other.is_file())
        hint = suggest(path.name, beside, most=5) if beside else "Check the path."
        raise FoldwiseError(f"There is no such file. {hint}")
    if not path.is_file():
        raise FoldwiseError("This is a pipe or a device. Save the table to a file, and name that.")


def _read_text(
    path: Path, options: DataOptions, expected: Expected, hurry: bool
) -> Iterator[RawTable]:
    encoding = find_encoding(path, options.encoding)
    notes = []
    if not encoding.startswith("utf-8"):
        notes.append(f"The text is in {encoding} (data.encoding sets another).")
    try:
        with open_text(path, encoding) as text:
            if is_arff(text.read(1 << 17)):
                text.seek(0)
                yield from (replace(chunk, notes=notes) for chunk in read_arff(text))
                return
        with open_utf8(path, encoding) as stream:
            hurry = hurry and path.stat().st_size >= SMALLEST_BYTES
            for chunk in read_delimited(stream, options, expected, hurry):
                yield replace(chunk, notes=notes + chunk.notes)
    except UnicodeError as error:
        raise FoldwiseError(
            f"The text is not all in {encoding}. Set data.encoding to its encoding, such as "
            "cp1252 or gbk, or save the file as UTF-8."
        ) from error


def read_chunks(
    source: Source, options: DataOptions, expected: Expected, at_once: bool = False
) -> Iterator[RawTable]:
    """Yield at least one chunk. The last has all the notes.

    ``at_once`` says that all will be kept, so that limits apply and reading can start again.
    """
    if isinstance(source, pd.DataFrame):
        yield read_frame(source)
        return
    path = Path(source)
    try:
        _check_exists(path)
        with open_bytes(path) as stream:
            start = stream.read(6)
            stream.seek(0)
            if start.startswith(b"PAR1\x15"):
                yield from read_parquet(stream, at_once)
            elif start.startswith(_WORKBOOKS):
                from foldwise.io.workbook import read_workbook

                yield from read_workbook(stream, options, expected)
            else:
                yield from _read_text(path, options, expected, at_once)
    except (OSError, EOFError, zlib.error) as error:
        raise FoldwiseError(
            f"The file cannot be read ({getattr(error, 'strerror', None) or error}). Check that "
            "it is complete and that you may open it."
        ) from error


def _within_limits(chunks: Iterator[RawTable]) -> list[RawTable]:
    kept, rows = [], 0
    for chunk in chunks:
        kept.append(chunk)
        rows += len(chunk)
        check_limit("rows", rows)
    return kept


def read_table(source: Source, options: DataOptions, expected: Expected) -> RawTable:
    try:
        chunks = _within_limits(read_chunks(source, options, expected, at_once=True))
    except NotPlainError:
        chunks = _within_limits(read_chunks(source, options, expected))
    if not len(chunks[0]):
        raise FoldwiseError(
            "The table has no rows of data. Save or export it again, with its rows."
        )
    if len(chunks) == 1:
        return chunks[0]
    columns = [
        pa.chunked_array([piece for part in parts for piece in getattr(part, "chunks", [part])])
        for parts in zip(*(chunk.columns for chunk in chunks), strict=True)
    ]
    return replace(chunks[-1], columns=columns)
