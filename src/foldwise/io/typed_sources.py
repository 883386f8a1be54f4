"""Read the sources that store types of their own: data frames and Parquet."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.core.dataset import ColumnType
from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import (
    RawTable,
    as_text,
    from_objects,
    is_stored_date,
    is_stored_number,
    whole,
)
from foldwise.io.limits import check_limit

_BATCH_CELLS = 2_000_000


def _from_arrow(names: list[str], arrays: list[pa.Array]) -> RawTable:
    columns = []
    declared: dict[int, ColumnType] = {}
    for position, cells in enumerate(arrays):
        if pa.types.is_dictionary(cells.type):
            declared[position] = "category"
            cells = cells.dictionary_decode()
        elif pa.types.is_duration(cells.type):
            cells = pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
        elif pa.types.is_decimal(cells.type):
            cells = as_text(cells).cast(pa.float64())
        elif pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type):
            cells = from_objects(
                [c and c.decode(errors="backslashreplace") for c in cells.to_pylist()]
            )
        stored = is_stored_number(cells) or is_stored_date(cells)
        columns.append(cells if stored else as_text(cells))
    return RawTable(names, columns, declared=declared)


def _from_series(series: pd.Series) -> pa.Array:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = _from_series(dtype.categories.to_series())
        codes = series.cat.codes.to_numpy()
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), levels)
    if isinstance(dtype, pd.PeriodDtype):
        return pa.array(series.dt.to_timestamp())
    if dtype.kind in "iufbmM" and not isinstance(dtype, pd.SparseDtype):
        return whole(pa.array(series.to_numpy() if isinstance(dtype, np.dtype) else series.array))
    if isinstance(dtype, pd.StringDtype):
        return whole(pa.array(series.array))
    return from_objects(series.tolist())


def read_frame(frame: pd.DataFrame) -> RawTable:
    """An index counts as a column if it has a name of its own."""
    check_limit("columns", frame.shape[1])
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    names = [
        " ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    return _from_arrow(names, [_from_series(series) for _, series in frame.items()])


def read_parquet(stream: BinaryIO, limit_rows: bool) -> Iterator[RawTable]:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        check_limit("columns", len(names))
        if limit_rows:
            check_limit("rows", file.metadata.num_rows)
            check_limit("bytes unpacked", file.metadata.num_rows * len(names) * 8)
        if not file.metadata.num_rows:
            yield RawTable(names, [from_objects([])] * len(names))
        rows = max(1000, _BATCH_CELLS // max(1, len(names)))
        for batch in file.iter_batches(rows, columns=names, use_threads=False):
            yield _from_arrow(batch.schema.names, batch.columns)
    except pa.ArrowException as error:
        raise FoldwiseError(
            f"This Parquet file is damaged ({error}). Save or copy it again."
        ) from error
