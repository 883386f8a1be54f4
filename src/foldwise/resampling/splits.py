"""Choosing a validation protocol that suits the table, and fixing its splits."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from foldwise.core.dataset import Dataset, Role
from foldwise.core.errors import FoldwiseError
from foldwise.core.options import Options
from foldwise.core.splits import Split, Splits, pack
from foldwise.resampling.alternative import alternative_reading
from foldwise.resampling.copies import repeats_by_nature, row_identities
from foldwise.resampling.splitter import Splitter, is_filled

LARGE_TABLE = 100_000
MAX_ROWS_SCORED_IN_A_FOLD = 50_000
MAX_CELLS_SCORED_IN_A_FOLD = 300_000
ROWS_ALWAYS_SCORED_IN_A_FOLD = 2_000
MAX_SPLIT_CELLS = 500_000_000


class ValidationOptions(Options):
    folds: Annotated[int, Field(ge=2)] | Literal["auto"] = "auto"
    repeats: Annotated[int, Field(ge=1, le=100)] | Literal["auto"] = "auto"
    shuffle: bool = True
    stratify: bool = True
    assessment: Literal["auto", "test", "nested", "bootstrap", "none"] = "auto"
    test_size: float = Field(0.2, gt=0, lt=1)
    copies: Literal["auto", "together", "apart"] = "auto"
    stable: bool = False


def make_splitter(
    dataset: Dataset, blocks: np.ndarray, options: ValidationOptions, seed: int
) -> Splitter:
    """``blocks`` are the groups that ``make_splits`` stored."""
    stratify = options.stratify and dataset.schema.task == "classification"
    return Splitter(dataset, blocks, stratify, options.shuffle, seed, options.stable)


def make_splits(dataset: Dataset, options: ValidationOptions, seed: int) -> Splits:
    groups, notes = _groups(dataset, options)
    splitter = make_splitter(dataset, groups, options, seed)
    rows = np.arange(len(groups))
    _check_enough(splitter, rows, must_test=options.assessment != "none")
    assessment = "bootstrap" if options.assessment == "auto" else options.assessment

    outer: list[Split] = []
    if assessment == "test":
        outer = [_test_split(splitter, rows, options)]
        rows = outer[0].train
    count = _fold_count(splitter, rows, options)
    repeats = _repeats(splitter, rows, count, options)
    if options.folds not in ("auto", count):
        notes.append(f"The table fills only {count} of the {options.folds} folds asked for.")
    if options.repeats not in ("auto", repeats):
        notes.append("Time-ordered folds are not repeated, since they would be the same each time.")
    if count * repeats * len(groups) > MAX_SPLIT_CELLS:
        raise FoldwiseError(
            f"{count * repeats:,} folds of {len(groups):,} rows pass the limit of "
            f"{MAX_SPLIT_CELLS:,} folds × rows. Lower validation.folds or validation.repeats."
        )
    folds = [split for repeat in range(repeats) for split in splitter.folds(rows, count, repeat)]
    if len(folds) < 2:
        raise FoldwiseError(
            "There are too few groups to test new ones on later rows. Split by one of the two: "
            "set --group none or --time none."
        )
    most = _most_rows_scored(dataset)
    if max(len(split.test) for split in folds) > most:
        folds = [Split(train, splitter.sample(test, most)) for train, test in folds]
        notes.append(f"Each fold is scored on about {most:,} of its held-out rows.")

    inner: list[list[Split]] = []
    if assessment == "nested":
        outer = splitter.folds(rows, min(count, 10))
        inner = [small_folds(splitter, split.train, min(count, 5)) for split in outer]
    return Splits(
        assessment=assessment,
        scheme=_scheme(splitter),
        repeats=repeats,
        folds=pack(folds, len(groups)),
        outer=pack(outer, len(groups)),
        inner=[pack(splits, len(groups)) for splits in inner],
        blocks=groups,
        notes=notes,
        alternative=alternative_reading(splitter, rows, folds, most),
    )


def small_folds(splitter: Splitter, rows: np.ndarray, most: int) -> list[Split]:
    """Folds within a training set: as many as it can fill, which may be none."""
    count = min(most, splitter.units(rows))
    fewest = 2 if splitter.dataset.times is None or splitter.dataset.groups is not None else 1
    return splitter.folds(rows, count) if count >= fewest else []


def _most_rows_scored(dataset: Dataset) -> int:
    """A prediction has a cell for each class, and those of every fold are kept."""
    fitting = MAX_CELLS_SCORED_IN_A_FOLD // max(len(dataset.schema.classes), 1)
    return min(max(fitting, ROWS_ALWAYS_SCORED_IN_A_FOLD), MAX_ROWS_SCORED_IN_A_FOLD)


def _groups(dataset: Dataset, options: ValidationOptions) -> tuple[np.ndarray, list[str]]:
    """Number the rows that must stay together: those of a subject, or else exact copies."""
    if dataset.groups is not None:
        subjects, distinct = pd.factorize(dataset.groups, sort=not options.stable)
        return subjects, [f"Each of the {len(distinct):,} groups stays on one side of a split."]
    apart = np.arange(len(dataset.y))
    if options.copies == "apart":
        return apart, []
    identities = row_identities(dataset)
    copies = len(identities) - identities.max() - 1
    if not copies:
        return apart, []
    counted = "1 row repeats" if copies == 1 else f"{copies:,} rows repeat"
    if options.copies == "auto" and repeats_by_nature(dataset, identities):
        return apart, [
            f"{counted} an earlier row, as columns with so few values make likely. They are "
            "split like any others; validation.copies=together would keep them on one side."
        ]
    return identities, [
        f"{counted} an earlier row exactly, in the columns used. Copies stay on one side of a "
        "split."
    ]


def _was_found(dataset: Dataset, *roles: Role) -> bool:
    """Did Foldwise, and not the user, give a column one of these roles?"""
    return any(column.role in roles and column.reason for column in dataset.schema.columns)


def _rarer_of_two(splitter: Splitter, rows: np.ndarray) -> tuple[int, str]:
    """Count the groups that hold the rarer of two classes; without two classes, all groups."""
    classes, y = splitter.dataset.schema.classes, splitter.dataset.y[rows]
    if len(classes) != 2:
        return splitter.count_groups(rows), ""
    return min(
        (splitter.count_groups(rows[y == label]), name) for label, name in enumerate(classes)
    )


def _check_enough(splitter: Splitter, rows: np.ndarray, must_test: bool) -> None:
    dataset, grouped = splitter.dataset, splitter.dataset.groups is not None
    if splitter.count_groups(rows) < 2:
        what, remedy = "group", "--group none"
        if not grouped:
            what, remedy = "distinct row", "validation.copies=apart"
        raise FoldwiseError(
            f"The table has only one {what}, so it cannot be split. Add rows, or set {remedy}."
        )
    if splitter.units(rows) < 2:
        before = "a second class has occurred" if dataset.schema.classes else "the first"
        raise FoldwiseError(
            f"The table cannot be split by time: that takes two more distinct times after {before}"
            ". Name a finer column as --time, or set --time none."
        )
    count, name = _rarer_of_two(splitter, rows)
    if count < 2 and must_test:
        several = np.count_nonzero(dataset.y == dataset.schema.classes.index(name)) > 1
        what, remedy = "row", ""
        if several:
            what = "group" if grouped else "row and its copies"
            remedy = ", or set --group none" if grouped else ", or set validation.copies=apart"
        raise FoldwiseError(
            f"The class {name!r} occurs in only one {what}, so it cannot be both learned and "
            f"tested. Add rows of that class{remedy}."
        )


def _test_split(splitter: Splitter, rows: np.ndarray, options: ValidationOptions) -> Split:
    split = splitter.hold_out(rows, options.test_size)
    if not is_filled(split) or splitter.units(split.train) < 2:
        raise FoldwiseError(
            "After a test set is put aside, too few rows, groups or times are left to rank the "
            "candidates. Set validation.assessment=bootstrap, which needs none."
        )
    return split


def _fold_count(splitter: Splitter, rows: np.ndarray, options: ValidationOptions) -> int:
    units = splitter.units(rows)
    if options.folds == "auto":
        usual = 3 if len(rows) > LARGE_TABLE else 5
        return max(2, min(usual, units, _rarer_of_two(splitter, rows)[0]))
    if options.folds > units and not _was_found(splitter.dataset, "group", "time"):
        raise FoldwiseError(
            f"validation.folds={options.folds} is more than the table can fill: its rows, groups "
            f"or times allow {units}. Set validation.folds={units}, or fewer."
        )
    return min(options.folds, units)


def _repeats(splitter: Splitter, rows: np.ndarray, count: int, options: ValidationOptions) -> int:
    varies = splitter.shuffle and splitter.dataset.times is None
    if options.repeats == "auto":
        # With one group in each fold, a repeat would only give the same folds again.
        varies = varies and count < splitter.count_groups(rows)
        return 2 if varies and options.folds == "auto" and len(rows) < 1000 else 1
    if options.repeats > 1 and not varies and not _was_found(splitter.dataset, "time"):
        raise FoldwiseError(
            "Unshuffled or time-ordered folds would be the same in every repeat. "
            "Set validation.repeats=1."
        )
    return options.repeats if varies else 1


def _scheme(splitter: Splitter) -> Any:
    if splitter.dataset.times is not None:
        return "time-ordered"
    if splitter.dataset.groups is not None:
        return "grouped"
    if splitter.stratify:
        return "stratified"
    return "shuffled" if splitter.shuffle else "unshuffled"
