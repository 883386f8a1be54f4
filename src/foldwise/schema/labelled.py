"""Read new rows with more than their features: their target, group, time, weight or subgroups."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.core.dataset import Column, Dataset, Role, Schema
from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import counted, listed
from foldwise.io.names import Names, unique_names
from foldwise.io.options import DataOptions
from foldwise.io.scan import check_cells
from foldwise.io.sources import Source, error_context, read_chunks
from foldwise.schema.columns import Typed, count_distinct, list_override
from foldwise.schema.groupings import cells, group_codes
from foldwise.schema.inference import InferredSchema, present
from foldwise.schema.labels import Labels
from foldwise.schema.rows import expected_in, read_rows
from foldwise.schema.subgroups import read_subgroups
from foldwise.schema.weights import check_weights

_WITHOUT: dict[Role, str] = {
    "group": "each row counts as independent, and the intervals may be too narrow",
    "time": "the intervals do not allow for errors that are alike at nearby times",
    "weight": "every row counts alike, unlike in the study",
}
_CLOCK = "\0clock"


def read_labelled(
    source: Source,
    schema: Schema,
    options: DataOptions,
    by: Sequence[str] = (),
    by_if_there: Sequence[str] = (),
) -> tuple[Dataset, list[str]]:
    """Give the rows that have a target and some weight, and notes on what was lacking."""
    with error_context(source):
        there = _column_names(source, schema, options)
        if not there.match(schema.target):
            raise FoldwiseError(
                f"Scoring needs the true answers, but there is no column {schema.target!r}. Add "
                "it, or use foldwise predict for rows without answers."
            )
        known = Names(column.name for column in schema.columns)
        wanted = [there.find(name, "--by") for name in by or filter(there.match, by_if_there)]
        wanted = [known.match(name) or name for name in wanted]
    dataset, columns = _read(source, schema, options, there, [schema.target, *wanted])
    with error_context(source):
        keep, notes = _usable(columns, schema)
        y = _target(columns[schema.target], keep, schema, options)
        roles: Any = dict.fromkeys(wanted, ("left out", ""))
        roles |= {column.name: (column.role, column.reason) for column in schema.columns}
        inferred = InferredSchema(len(keep), list(columns.values()), roles, None, [], {})
        subgroups, pooling = read_subgroups(inferred, wanted, keep)
    notes += [
        f"There is no column {name!r}, so {_WITHOUT[column.role]}."
        for column in schema.columns
        if column.role in _WITHOUT and (name := column.name) not in columns
    ]
    return replace(take(replace(dataset, y=y), keep), subgroups=subgroups), notes + pooling


def read_unlabelled(source: Source, schema: Schema) -> Dataset:
    """Give all the rows, with the study's group, time and weight where they have them."""
    options = DataOptions()
    with error_context(source):
        there = _column_names(source, schema, options)
    return _read(source, schema, options, there, [])[0]


def take(dataset: Dataset, keep: np.ndarray) -> Dataset:
    """The rows that ``keep`` marks."""
    if keep.all():
        return dataset
    parts: dict[str, Any] = {
        name: part[keep].reset_index(drop=True) if isinstance(part, pd.DataFrame) else part[keep]
        for name, part in vars(dataset).items()
        if isinstance(part, np.ndarray | pd.DataFrame)
    }
    return replace(dataset, **parts)


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join pieces of rows, whose categories may have different levels."""
    if len(frames) == 1:
        return frames[0]
    union = pd.api.types.union_categoricals
    joined = {
        name: union([frame[name] for frame in frames], sort_categories=True)
        if kind == "category"
        else np.concatenate([frame[name] for frame in frames])
        for name, kind in frames[0].dtypes.items()
    }
    return pd.DataFrame(joined, copy=False)


def feature_names(column: Column) -> list[str]:
    """The features that one of the table's columns gives: a date gives several."""
    parts = [name for _, name in column.parsing.get("parts", ())]
    return parts or [column.name] * (column.role == "feature")


def _column_names(source: Source, schema: Schema, options: DataOptions) -> Names:
    """Rows without a header have training's columns: all, all but the target, or the inputs."""
    chunks: Any = read_chunks(source, options, expected_in(schema))
    with closing(chunks):
        names = next(chunks).names
    if schema.reading.get("header", True):
        return Names(unique_names(names))
    layouts = schema.columns, [column for column in schema.columns if column.role != "target"]
    layout = next((one for one in layouts if len(one) <= len(names)), schema.inputs)
    return Names(column.name for column in layout)


def _read(
    source: Source, schema: Schema, options: DataOptions, there: Names, wanted: list[str]
) -> tuple[Dataset, dict[str, Typed]]:
    """The other columns are read as if they were features, so that training's spellings hold."""
    sides = {c.role: c.name for c in schema.columns if c.role in _WITHOUT and there.match(c.name)}
    columns = {column.name: column for column in schema.columns}
    more = {
        name: _as_input(columns.get(name) or Column(name, "text", "left out", 0, 0), schema)
        for name in [*wanted, *sides.values()]
    }
    pieces = list(
        read_rows(source, replace(schema, columns=list((columns | more).values())), options, 10**9)
    )
    X = stacked([piece.X for piece in pieces])
    exposures = [piece.exposure for piece in pieces if piece.exposure is not None]
    exposure = np.concatenate(exposures) if exposures else None
    typed = {name: _typed(column, X, exposure) for name, column in more.items()}
    group, time, weight = (typed.get(sides.get(role, "")) for role in _WITHOUT)
    times = None
    if time and present(time).any():
        times = np.nan_to_num(time.values, nan=np.nanmin(time.values))
    dataset = Dataset(
        X[[name for column in schema.inputs for name in feature_names(column)]],
        np.zeros(len(X)),
        np.arange(1, len(X) + 1),
        schema,
        groups=group_codes(cells(group)) if group else None,
        times=times,
        exposure=exposure,
        weights=weight.values if weight else None,
    )
    return dataset, typed


def _as_input(column: Column, schema: Schema) -> Column:
    parsing = column.parsing
    if column.role == "target" and schema.classes:
        # With gaps in training, the reader takes NA for one, unless a class is spelt like that.
        missing = column.missing if "na_labels" in parsing else 1
        parsing = parsing | {"levels": schema.classes}
        return replace(column, type="category", role="feature", missing=missing, parsing=parsing)
    if column.type == "date":
        parts = [*parsing.get("parts", ()), ["year", column.name + _CLOCK]]
        return replace(column, parsing=parsing | {"parts": parts})
    if column.type != "number" or column.role == "group":
        return replace(column, type="category", role="feature", parsing={"levels": []} | parsing)
    return column if column.role == "exposure" else replace(column, role="feature")


def _typed(column: Column, X: pd.DataFrame, exposure: np.ndarray | None) -> Typed:
    if column.type == "category":
        found: Any = X[column.name].array
        labels = Labels(found.codes.astype(np.int64), found.categories.tolist(), {})
        missing = int(found.isna().sum())
        return Typed(column.name, "category", missing, len(labels.levels), labels=labels)
    if column.type == "date":
        seconds = (X[column.name + _CLOCK].to_numpy() - 1970) * 365.2425 * 86_400
        values: Any = np.round(seconds) / 86_400
    else:
        values = exposure if column.role == "exposure" else X[column.name].to_numpy()
    return Typed(column.name, column.type, *count_distinct(values), values)


def _usable(columns: dict[str, Typed], schema: Schema) -> tuple[np.ndarray, list[str]]:
    keep, notes = present(columns[schema.target]), []
    if not keep.any():
        raise FoldwiseError(
            f"No row has a value of {schema.target!r}, so there is nothing to score. Fill it in, "
            "or use foldwise predict for rows without answers."
        )
    if not keep.all():
        notes.append(f"Left out {counted(int(np.sum(~keep)), 'row')} with no target.")
    for name in columns.keys() & schema.named("weight"):
        check_weights(columns[name], keep)
        if weightless := int(np.sum(keep & (columns[name].values == 0))):
            notes.append(f"Left out {counted(weightless, 'row')} of weight 0.")
        keep = keep & (columns[name].values > 0)
    return keep, notes


def _target(column: Typed, keep: np.ndarray, schema: Schema, options: DataOptions) -> np.ndarray:
    if not column.labels:
        if schema.task == "count":
            check_cells(column.name, column.values, column.values < 0, "A count must be 0 or more")
        return column.values
    codes, levels = column.labels.codes, column.labels.levels
    y = np.append(pd.Index(schema.classes).get_indexer(pd.Index(levels)), -1)[codes]
    if (unseen := keep & (y < 0)).any():
        labels = [levels[code] for code in pd.unique(codes[unseen])]
        leave = list_override("missing", [f"{column.name}:{one}" for one in labels[:10]], options)
        raise FoldwiseError(
            f"{column.name!r} has classes that the model never saw, in {int(unseen.sum()):,} of "
            f"{int(keep.sum()):,} rows: {listed(labels)}. It knows {listed(schema.classes)}. Spell "
            f"them as in training, or train again. To score only the other rows, set {leave}."
        )
    return y
