"""Turn a user's table into a dataset, or into an account of what was understood."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.core.dataset import Column, Dataset, Schema
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.io.cells import counted, first
from foldwise.io.dates import DATE_PARTS, date_part
from foldwise.io.names import Names
from foldwise.io.options import DataOptions
from foldwise.io.sources import Source, error_context
from foldwise.schema.columns import Typed, count_distinct, type_override
from foldwise.schema.groupings import cells, group_codes
from foldwise.schema.inference import InferredSchema, infer_schema, listed, present
from foldwise.schema.rows import check_exposure
from foldwise.schema.structure import repeated_names, settle_structure
from foldwise.schema.subgroups import read_subgroups
from foldwise.schema.target import Target, read_target
from foldwise.schema.timelines import filled
from foldwise.schema.weights import blanked, check_weights
from foldwise.schema.wild_cells import blank_wild_cells

MIN_ROWS = 4


def load_dataset(source: Source, options: DataOptions) -> Dataset:
    """Read, type and check a file or a frame, keeping the rows that have a target."""
    with error_context(source):
        inferred = _infer(source, options)
        if options.target is None:
            names = suggest("", [column.name for column in inferred.columns])
            raise FoldwiseError(f"Name the column to predict with --target. {names}")
        _check_rows(inferred.rows - inferred.having("target")[0].missing, "a target")
        target = _target(inferred, options)
        _check_rows(int(target.known.sum()), "a target and a weight above 0")
        _check_named(inferred, target.known)
        decisions = settle_structure(inferred, target, options)
        _check_predictors(inferred, options)
        keep = slice(None) if target.known.all() else target.known
        X = _features(inferred, keep, options)
        y, rows = np.array(target.y[keep]), np.flatnonzero(target.known) + 1
        wild = blank_wild_cells(X, y, rows, Names(inferred.roles), options)
        subgroups, pooling = read_subgroups(inferred, options.by, keep)
        schema = Schema(
            task=target.task,
            target=inferred.having("target")[0].name,
            columns=[_describe(column, inferred) for column in inferred.columns],
            classes=target.classes,
            positive=target.positive,
            notes=[*inferred.notes, *target.notes, *decisions, *wild, *pooling],
            reading=inferred.reading,
        )
        given = {
            key: read(column)[keep]
            for key, role, read in _SIDE_COLUMNS
            for column in inferred.having(role)
        }
        if "groups" in given:
            given["groups"] = np.unique(given["groups"], return_inverse=True)[1]
        return Dataset(X, y, rows, schema, subgroups=subgroups, **given)


def inspect_table(source: Source, options: DataOptions) -> dict[str, Any]:
    """Say what was read, column by column, as plain JSON. No target is needed."""
    with error_context(source):
        inferred = _infer(source, options)
        target = _target(inferred, options) if options.target is not None else None
        if target:
            _check_named(inferred, target.known)
        decisions = settle_structure(inferred, target, options)
    columns = [
        {
            "name": column.name,
            "type": column.type,
            "missing": column.missing,
            "distinct": column.distinct,
            "mean": _mean(column),
            "role": inferred.roles[column.name][0],
            "reason": inferred.roles[column.name][1],
        }
        for column in inferred.columns
    ]
    notes = [*inferred.notes, *(target.notes if target else ()), *decisions]
    return {"rows": inferred.rows, "columns": columns, "notes": notes}


def _infer(source: Source, options: DataOptions) -> InferredSchema:
    """Free text keeps no cells, so subjects' names that passed for it are read once more."""
    inferred = infer_schema(source, options)
    rereadable = isinstance(source, pd.DataFrame) or Path(source).is_file()
    if options.group is None and rereadable and (names := repeated_names(inferred)):
        types = dict.fromkeys(names, "category") | options.types
        return infer_schema(source, options.model_copy(update={"types": types}))
    return inferred


def _mean(column: Typed) -> float | None:
    finite = column.values[np.isfinite(column.values)]
    return float(np.sum(finite / len(finite))) if column.type == "number" and len(finite) else None


def _target(inferred: InferredSchema, options: DataOptions) -> Target:
    """Rows of weight 0 count as having no target."""
    [column] = inferred.having("target")
    notes = [f"Left out {counted(column.missing, 'row')} with no target."] if column.missing else []
    for weights in inferred.having("weight") if column.type != "text" else ():
        _check_measured(weights, "--weight", "number")
        check_weights(weights, present(column))
        if (weightless := present(column) & (weights.values == 0)).any():
            notes.append(f"Left out {counted(int(weightless.sum()), 'row')} of weight 0.")
            column = blanked(column, weightless)
    target = read_target(column, inferred.target_cells, options)
    return replace(target, notes=[*notes, *target.notes])


def _check_rows(rows: int, having: str) -> None:
    if 0 < rows < MIN_ROWS:
        raise FoldwiseError(
            f"The table has too few rows: {rows} with {having}, and at least {MIN_ROWS} are "
            "needed. Add rows."
        )


def _check_predictors(inferred: InferredSchema, options: DataOptions) -> None:
    [target] = inferred.having("target")
    if not _predictors(inferred, options):
        reasons = [f"{name} ({why})" for name, (role, why) in inferred.roles.items() if why]
        remedy = "Add columns that describe the rows."
        if reasons:
            remedy = f"Left out: {listed(reasons)}. Name those to keep in data.features."
        raise FoldwiseError(f"No column is left to predict {target.name!r} from. {remedy}")


def _features(
    inferred: InferredSchema, keep: slice | np.ndarray, options: DataOptions
) -> pd.DataFrame:
    """Also records in each column's ``parsing`` what new rows need to give the same features."""
    features: dict[str, Any] = {}
    taken = set(inferred.roles)
    for column in _predictors(inferred, options):
        if column.labels:
            labels = column.labels.categorical()
            if not isinstance(keep, slice):
                labels = labels[keep].remove_unused_categories()
            features[column.name] = labels
            column.parsing["levels"] = labels.categories.tolist()
        elif column.type == "number":
            features[column.name] = np.require(column.values[keep], requirements="W")
            if inferred.roles[column.name][0] == "time":
                column.parsing["parts"] = [["value", column.name]]
        else:
            column.parsing["parts"] = []
            for part in DATE_PARTS:
                values = date_part(column.values[keep], part)
                if part == "year" or count_distinct(values)[1] > 1:
                    name = f"{column.name} ({part})"
                    while name in taken:
                        name += "_"
                    features[name] = values
                    column.parsing["parts"].append([part, name])
    # Joining the columns into one block costs a copy, and pays only if there are many.
    return pd.DataFrame(features, copy=len(features) > 50 or inferred.rows < 50_000)


def _predictors(inferred: InferredSchema, options: DataOptions) -> list[Typed]:
    """The features, and the time column unless the user has dropped it or listed only others."""
    names = Names(inferred.roles)
    dropped = {names.find(name, "--drop") for name in options.drop}
    only = {names.find(name, "data.features") for name in options.features}
    return [
        column
        for column in inferred.columns
        for role, _ in [inferred.roles[column.name]]
        if role == "feature"
        or (role == "time" and column.name not in dropped and column.name in (only or names.names))
    ]


def _describe(column: Typed, inferred: InferredSchema) -> Column:
    role, reason = inferred.roles[column.name]
    return Column(
        column.name, column.type, role, column.missing, column.distinct, reason, column.parsing
    )


def _check_filled(column: Typed, known: np.ndarray, flag: str) -> None:
    row = 0 if column.type == "text" else first(known & ~present(column))
    if row is not None:
        raise FoldwiseError(
            f"Column {column.name!r} has no value in row {row + 1}, and {flag} needs one in every "
            "row. Fill it in, or delete the row."
        )


def _check_measured(column: Typed, flag: str, kind: str) -> None:
    if column.type not in ("number", kind):
        raise FoldwiseError(
            f"{flag} needs {'dates or ' * (kind == 'date')}numbers, but column {column.name!r} is "
            f"of type {column.type}. Choose another, or set {type_override(column.name, kind)}."
        )


def _check_named(inferred: InferredSchema, known: np.ndarray) -> None:
    """Check the columns that the user has given a role, on the rows that have a target."""
    for column in inferred.having("group"):
        _check_filled(column, known, "--group")
    for column in inferred.having("time"):
        _check_measured(column, "--time", "date")
        _check_filled(column, known, "--time")
    for column in inferred.having("exposure"):
        _check_measured(column, "--exposure", "number")
        check_exposure(column.name, np.where(known, column.values, 1.0))


_SIDE_COLUMNS: list[Any] = [
    ("groups", "group", lambda column: group_codes(cells(column), sort=True)),
    ("times", "time", filled),
    ("exposure", "exposure", lambda column: column.values),
    ("weights", "weight", lambda column: column.values),
]
