"""Turn a user's table into a dataset, or into an account of what was understood."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.core.dataset import Column, Dataset, Role, Schema
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.io.cells import counted
from foldwise.io.dates import DATE_PARTS, date_part
from foldwise.io.names import Names
from foldwise.io.options import DataOptions
from foldwise.io.scan import check_cells
from foldwise.io.sources import Source, error_context
from foldwise.schema.columns import Typed, check_exposure, type_override
from foldwise.schema.groupings import cells, group_codes
from foldwise.schema.inference import InferredSchema, infer_schema, listed, present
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
        decisions = settle_structure(inferred, target, options)
        keep = slice(None) if target.known.all() else target.known
        X = _features(inferred, keep)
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
        sides: list[Any] = [
            ("groups", "group", lambda column: group_codes(cells(column, keep), sort=True)),
            ("times", "time", lambda column: filled(column)[keep]),
            ("exposure", "exposure", lambda column: column.values[keep]),
            ("weights", "weight", lambda column: column.values[keep]),
        ]
        given = {key: read(each) for key, role, read in sides for each in inferred.having(role)}
        return Dataset(X, y, rows, schema, subgroups=subgroups, **given)


def inspect_table(source: Source, options: DataOptions) -> dict[str, Any]:
    """Say what was read, column by column, as plain JSON. No target is needed."""
    with error_context(source):
        inferred = _infer(source, options)
        target = _target(inferred, options) if options.target is not None else None
        decisions = settle_structure(inferred, target, options)
    columns = [vars(_describe(each, inferred)) | {"mean": _mean(each)} for each in inferred.columns]
    for column in columns:
        del column["parsing"]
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
        _check_role(weights, "weight", present(column))
        if (weightless := present(column) & (weights.values == 0)).any():
            notes.append(f"Left out {counted(int(weightless.sum()), 'row')} of weight 0.")
            column = blanked(column, weightless)
    target = read_target(column, inferred.target_cells, options)
    for role in ("group", "time", "exposure"):
        for side in inferred.having(role):
            _check_role(side, role, target.known)
    return replace(target, notes=[*notes, *target.notes])


def _check_rows(rows: int, having: str) -> None:
    if 0 < rows < MIN_ROWS:
        raise FoldwiseError(
            f"The table has too few rows: {rows} with {having}, and at least {MIN_ROWS} are "
            "needed. Add rows."
        )


def _features(inferred: InferredSchema, keep: slice | np.ndarray) -> pd.DataFrame:
    """Also records in each column's ``parsing`` what new rows need to give the same features."""
    features: dict[str, Any] = {}
    for column in inferred.columns:
        role = inferred.roles[column.name][0]
        if role != "feature" and (role != "time" or column.name in inferred.unwanted):
            continue
        if column.labels:
            labels = column.labels.categorical()
            if not isinstance(keep, slice):
                labels = labels[keep].remove_unused_categories()
            features[column.name] = labels
            column.parsing["levels"] = labels.categories.tolist()
        elif column.type == "number":
            features[column.name] = np.require(column.values[keep], requirements="W")
            if role == "time":
                column.parsing["parts"] = [["value", column.name]]
        else:
            column.parsing["parts"] = []
            for part in DATE_PARTS:
                values = date_part(column.values[keep], part)
                if part == "year" or np.fmin.reduce(values) < np.fmax.reduce(values):
                    name = f"{column.name} ({part})"
                    while name in inferred.roles:
                        name += "_"
                    features[name] = values
                    column.parsing["parts"].append([part, name])
    if not features:
        [target] = inferred.having("target")
        reasons = [f"{name} ({why})" for name, (_, why) in inferred.roles.items() if why]
        remedy = f"Left out: {listed(reasons)}. Name those to keep in data.features."
        remedy = remedy if reasons else "Add columns that describe the rows."
        raise FoldwiseError(f"No column is left to predict {target.name!r} from. {remedy}")
    # Joining the columns into one block costs a copy, and pays only if there are many.
    return pd.DataFrame(features, copy=len(features) > 50 or inferred.rows < 50_000)


def _describe(column: Typed, inferred: InferredSchema) -> Column:
    role, reason = inferred.roles[column.name]
    return Column(
        column.name, column.type, role, column.missing, column.distinct, reason, column.parsing
    )


def _check_role(column: Typed, role: Role, known: np.ndarray) -> None:
    """Check a column that the user has given a role, on the rows that have a target."""
    kind = "date" if role == "time" else "number"
    if role != "group" and column.type not in ("number", kind):
        raise FoldwiseError(
            f"--{role} needs {'dates or ' * (kind == 'date')}numbers, but column {column.name!r} "
            f"is of type {column.type}. Choose another, or set {type_override(column.name, kind)}."
        )
    if role == "weight":
        check_weights(column, known)
    elif role == "exposure":
        check_exposure(column.name, np.where(known, column.values, 1.0))
    else:
        values = np.full(len(known), np.nan) if column.type == "text" else cells(column)
        rule = f"--{role} needs a value in every row"
        check_cells(column.name, values, known & np.isnan(values), rule)
