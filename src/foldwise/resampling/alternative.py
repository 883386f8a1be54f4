"""The second reading of a table: new shops beside known ones, or later rows beside the rest."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.core.dataset import Column
from foldwise.core.splits import ALTERNATIVE, Reading, Split, pack
from foldwise.resampling.splitter import Splitter

FOLDS = 5
MIN_SHARE_SEEN = 0.9


def alternative_reading(
    splitter: Splitter, rows: np.ndarray, ranking: list[Split], most_scored: int
) -> Reading | None:
    """Folds within ``rows`` for the feature that the schema marks, if there is one."""
    dataset = splitter.dataset
    column = next((one for one in dataset.schema.columns if ALTERNATIVE in one.parsing), None)
    if column is None:
        return None
    if column.parsing[ALTERNATIVE] == "time":
        other, (label, usual) = _by_time(splitter, column), _time_labels(splitter, column)
    else:
        other = _by_group(splitter, column)
        label, usual = _group_labels(splitter, column, other.groups, ranking)
    count = min(FOLDS, other.units(rows))
    if count < (1 if other.dataset.times is not None else 2):
        return None
    folds = [Split(a, other.sample(b, most_scored)) for a, b in other.folds(rows, count)]
    return Reading(label=label, usual=usual, folds=pack(folds, len(dataset.y)), groups=other.groups)


def _by_group(splitter: Splitter, column: Column) -> Splitter:
    codes, levels = pd.factorize(splitter.dataset.X[column.name])
    # Rows with a gap share no value, but copies among them still stay together.
    groups = pd.factorize(np.where(codes < 0, len(levels) + splitter.groups, codes))[0]
    dataset = replace(splitter.dataset, groups=groups, times=None)
    return replace(splitter, dataset=dataset, groups=groups)


def _by_time(splitter: Splitter, column: Column) -> Splitter:
    dataset = splitter.dataset
    times = dataset.X[dict(column.parsing.get("parts", ())).get("year", column.name)]
    dataset = replace(dataset, groups=None, times=times.fillna(times.min()).to_numpy())
    # Copies share a time, but a subject's rows fall on both sides.
    groups = splitter.groups if splitter.dataset.groups is None else np.arange(len(times))
    return replace(splitter, dataset=dataset, groups=groups)


def _time_labels(splitter: Splitter, column: Column) -> tuple[str, str]:
    later = f"rows with a later “{column.name}”"
    if splitter.dataset.groups is None:
        return later, f"rows within the table's range of “{column.name}”"
    [subject] = splitter.dataset.schema.named("group")
    return f"{later}, whether or not their “{subject}” was seen before", (
        f"new values of “{subject}”"
    )


def _group_labels(
    splitter: Splitter, column: Column, groups: np.ndarray, ranking: list[Split]
) -> tuple[str, str]:
    seen = np.concatenate([np.isin(groups[test], groups[train]) for train, test in ranking]).mean()
    values = f"values of “{column.name}”"
    known = (
        f"{values} seen before" if seen >= MIN_SHARE_SEEN else f"a mix of known and new {values}"
    )
    if splitter.dataset.times is None:
        return f"new {values}", known
    return f"new {values} within the table's period", f"later rows with {known}"
