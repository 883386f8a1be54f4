"""Turn the columns named by ``--by`` into the subgroups for which scores are given."""

from itertools import pairwise

import numpy as np
import pandas as pd

from foldwise.core.errors import FoldwiseError
from foldwise.io.names import Names
from foldwise.schema.columns import Typed, type_override
from foldwise.schema.inference import InferredSchema
from foldwise.schema.structure import names_subjects

MAX_LEVELS = 20
MAX_UNBANDED_VALUES = 12
MIN_ROWS_TO_BE_NAMED = 10
BANDS = 4


def read_subgroups(
    inferred: InferredSchema, wanted: list[str], keep: slice | np.ndarray
) -> tuple[pd.DataFrame | None, list[str]]:
    """Return a categorical for each wanted column, on the rows kept, and notes on them."""
    if not wanted:
        return None, []
    columns = {column.name: column for column in inferred.columns}
    subgroups, notes = {}, []
    for name in dict.fromkeys(Names(columns).find(one, "--by") for one in wanted):
        column = columns[name]
        _check(column, inferred)
        if column.labels:
            codes, levels = column.labels.codes[keep], list(column.labels.levels)
        else:
            codes, levels = _bands(column.values[keep], column.type == "date")
        labels = pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"))
        labels = labels.remove_unused_categories()
        if (count := len(labels.categories)) > MAX_LEVELS:
            labels = _pooled(name, labels)
            notes.append(
                f"For --by, the {count - len(labels.categories) + 1:,} rarest values of {name!r} "
                f"are pooled as {labels.categories[-1]!r}."
            )
        subgroups[name] = _with_level(labels, labels.isna(), "(missing)")
    return pd.DataFrame(subgroups), notes


def _check(column: Typed, inferred: InferredSchema) -> None:
    if column.problem:
        raise column.problem
    if inferred.roles[column.name][0] == "target":
        raise FoldwiseError(
            f"Column {column.name!r} is named for both --target and --by. Give it one role."
        )
    if names_subjects(inferred, column.name):
        raise FoldwiseError(
            f"Column {column.name!r} identifies subjects, and no subject is named in a report. "
            "Choose another column for --by, or set --group none if these are ordinary labels."
        )
    if column.type == "text":
        raise FoldwiseError(
            f"Column {column.name!r} holds ids or free text, so --by cannot form subgroups from "
            f"it. Choose another, or set {type_override(column.name, 'category')}."
        )


def _pooled(name: str, labels: pd.Categorical) -> pd.Categorical:
    counts = np.bincount(labels.codes[labels.codes >= 0])
    largest = np.argsort(-counts, kind="stable")[: MAX_LEVELS - 1]
    largest = largest[counts[largest] >= MIN_ROWS_TO_BE_NAMED]
    if not len(largest):
        raise FoldwiseError(
            f"Column {name!r} has {len(counts):,} values and none in {MIN_ROWS_TO_BE_NAMED} rows "
            "or more, too few to score. Choose a column with fewer values for --by."
        )
    rare = (labels.codes >= 0) & ~np.isin(labels.codes, largest)
    return _with_level(labels, rare, "(other)").remove_unused_categories()


def _with_level(labels: pd.Categorical, rows: np.ndarray, level: str) -> pd.Categorical:
    """Move these rows, if any, to a new last level."""
    if not rows.any():
        return labels
    while level in labels.categories:
        level = f"({level})"
    labels = labels.add_categories([level])
    labels[rows] = level
    return labels


def _bands(values: np.ndarray, dates: bool) -> tuple[np.ndarray, list[str]]:
    """A few values are a level each. More are cut near their quartiles, keeping ties together."""
    known = np.isfinite(values)
    distinct, counts = np.unique(values[known], return_counts=True)
    starts = np.arange(len(distinct))
    if len(distinct) > MAX_UNBANDED_VALUES:
        below, starts = np.cumsum(counts) - counts, np.zeros(1, int)
        # Each band takes its share of what is left, so a very common value costs only one band.
        for left in range(BANDS, 1, -1):
            done = below[starts[-1]]
            goal = done + (counts.sum() - done) / left
            if len(later := below[starts[-1] + 1 :]):
                starts = np.append(starts, starts[-1] + 1 + np.argmin(np.abs(later - goal)))
    ranges = [(distinct[a], distinct[b - 1]) for a, b in pairwise([*starts, len(distinct)])]
    ends = np.unique(ranges)
    spelt = dict(zip(ends, _spell_dates(ends) if dates else _spell_numbers(ends), strict=True))
    levels = [spelt[a] if a == b else f"{spelt[a]} to {spelt[b]}" for a, b in ranges]
    return np.where(known, np.searchsorted(distinct[starts], values, side="right") - 1, -1), levels


def _spell_numbers(values: np.ndarray) -> list[str]:
    """Whole numbers in full, and others with the fewest digits that tell them apart."""
    for digits in range(3, 18):
        spelt = [
            np.format_float_positional(
                value + 0.0, max(digits, len(f"{abs(value):.0f}")), fractional=False, trim="-"
            )
            for value in values
        ]
        if len(set(spelt)) == len(values):
            break
    return spelt


def _spell_dates(days: np.ndarray) -> list[str]:
    moments = np.round(days * 86_400e6).astype("datetime64[us]")
    for unit in ("D", "m", "s", "us"):
        spelt = [str(moment).replace("T", " ") for moment in moments.astype(f"datetime64[{unit}]")]
        if len(set(spelt)) == len(days):
            break
    return spelt
