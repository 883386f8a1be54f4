"""Read tables that are in memory, keeping the types that they store."""

import os
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import RawTable, as_text, from_objects, is_stored_number, whole
from foldwise.io.limits import check_limit


def _as_it_is(kind: pa.DataType) -> pd.ArrowDtype | None:
    """pandas cannot turn the intervals of its own ``cut`` back into categories."""
    unhashable = pa.types.is_dictionary(kind) and not pa.types.is_primitive(kind.value_type)
    return pd.ArrowDtype(kind) if unhashable and "string" not in str(kind.value_type) else None


def as_frame(table: Any) -> pd.DataFrame | None:
    """Turn a pandas, polars or Arrow table, or a 2-D array, into a pandas frame. A path is None."""
    if isinstance(table, str | os.PathLike):
        return None
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, np.ndarray) and table.ndim == (1 if table.dtype.names else 2):
        return pd.DataFrame(table)
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        return pa.table(table).to_pandas(types_mapper=_as_it_is)
    raise FoldwiseError(
        f"This {type(table).__name__} is not a table. Give a path, a pandas, polars or Arrow "
        "table, or a 2-D NumPy array."
    )


def from_arrow(names: list[str], arrays: list[pa.Array]) -> RawTable:
    table = RawTable(names, [])
    for position, cells in enumerate(arrays):
        if pa.types.is_dictionary(cells.type):
            table.declared[position] = "category"
            cells = as_text(cells.dictionary).take(cells.indices)
        elif pa.types.is_decimal(cells.type):
            cells = as_text(cells).cast(pa.float64())
        temporal = pa.types.is_temporal(cells.type) and not pa.types.is_time(cells.type)
        table.columns.append(cells if is_stored_number(cells) or temporal else as_text(cells))
    return table


def _from_series(series: pd.Series) -> pa.Array:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = _from_series(dtype.categories.to_series())
        codes = series.cat.codes.to_numpy()
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), levels)
    if isinstance(dtype, pd.PeriodDtype):
        return pa.array(series.dt.to_timestamp())
    stored = dtype.kind in "iufbmM" and not isinstance(dtype, pd.SparseDtype)
    if stored or isinstance(dtype, pd.StringDtype):
        return whole(pa.array(series.to_numpy() if isinstance(dtype, np.dtype) else series.array))
    return from_objects(series.tolist())


def read_frame(frame: pd.DataFrame) -> RawTable:
    """An index counts as a column if it has a name of its own."""
    check_limit("columns", frame.shape[1])
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame]
    return from_arrow(names, [_from_series(series) for _, series in frame.items()])
