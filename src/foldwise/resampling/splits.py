"""Choosing a validation protocol that suits the table, and fixing its splits."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from foldwise.core.dataset import Dataset
from foldwise.core.errors import FoldwiseError
from foldwise.core.options import Options
from foldwise.core.splits import TEST, TRAIN, Split, Splits
from foldwise.resampling.copies import repeats_by_nature, row_identities
from foldwise.resampling.splitter import Splitter

MIN_ROWS_FOR_A_TEST_SET = 500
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


def make_splitter(
    dataset: Dataset, blocks: np.ndarray, options: ValidationOptions, seed: int
) -> Splitter:
    stratify = options.stratify and dataset.schema.task == "classification"
    return Splitter(dataset, blocks, stratify, options.shuffle, seed)


def make_splits(dataset: Dataset, options: ValidationOptions, seed: int) -> Splits:
    blocks, notes = _blocks(dataset, options)
    splitter = make_splitter(dataset, blocks, options, seed)
    rows = np.arange(len(blocks))
    _check_enough(splitter, rows, must_test=options.assessment != "none")
    assessment = _assessment(splitter, rows) if options.assessment == "auto" else options.assessment

    outer: list[Split] = []
    if assessment == "test":
        outer = [splitter.hold_out(rows, options.test_size)]
        rows = outer[0].train
    count, repeats = _fold_count(splitter, rows, options), _repeats(splitter, rows, options)
    if count * repeats * len(blocks) > MAX_SPLIT_CELLS:
        raise FoldwiseError(
            f"{count * repeats:,} folds of {len(blocks):,} rows pass the limit of "
            f"{MAX_SPLIT_CELLS:,} folds × rows. Lower validation.folds or validation.repeats."
        )
    folds = [split for repeat in range(repeats) for split in splitter.folds(rows, count, repeat)]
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
        folds=_pack(folds, len(blocks)),
        outer=_pack(outer, len(blocks)),
        inner=[_pack(splits, len(blocks)) for splits in inner],
        blocks=blocks,
        notes=notes,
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


def _blocks(dataset: Dataset, options: ValidationOptions) -> tuple[np.ndarray, list[str]]:
    if dataset.groups is not None:
        blocks = np.unique(dataset.groups, return_inverse=True)[1]
        return blocks, [f"Each of the {blocks.max() + 1:,} groups stays on one side of a split."]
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
    return identities, [f"{counted} an earlier row exactly. Copies stay on one side of a split."]


def _rarer_of_two(splitter: Splitter, rows: np.ndarray) -> tuple[int, str]:
    """Count the blocks that hold the rarer of two classes; without two classes, all blocks."""
    classes, y = splitter.dataset.schema.classes, splitter.dataset.y[rows]
    if len(classes) != 2:
        return splitter.units(rows), ""
    return min(
        (int(np.count_nonzero(np.bincount(splitter.blocks[rows[y == label]]))), name)
        for label, name in enumerate(classes)
    )


def _check_enough(splitter: Splitter, rows: np.ndarray, must_test: bool) -> None:
    if splitter.units(rows) < 2:
        raise FoldwiseError(
            "The table cannot be split: that takes at least two groups or distinct rows, and three "
            "distinct times. Add rows, or check the columns given as --group and --time."
        )
    count, name = _rarer_of_two(splitter, rows)
    if count < 2 and must_test:
        raise FoldwiseError(
            f"The class {name!r} occurs in only one row or group, so it cannot be both learned "
            "and tested. Add rows of that class."
        )


def _assessment(splitter: Splitter, rows: np.ndarray) -> Literal["test", "nested"]:
    """Spare a test set only if it would hold enough rows, groups and rare cases to mean much."""
    blocks = splitter.blocks.max() + 1
    rarer = (
        _rarer_of_two(splitter, rows)[0] if len(splitter.dataset.schema.classes) == 2 else blocks
    )
    if len(rows) >= 20_000 and blocks >= 25 and rarer >= 10:
        return "test"
    enough = len(rows) >= MIN_ROWS_FOR_A_TEST_SET and blocks >= 100 and rarer >= 50
    return "test" if enough else "nested"


def _fold_count(splitter: Splitter, rows: np.ndarray, options: ValidationOptions) -> int:
    units = splitter.units(rows)
    if options.folds == "auto":
        usual = 3 if len(rows) > LARGE_TABLE else 5
        return max(2, min(usual, units, _rarer_of_two(splitter, rows)[0]))
    if options.folds > units:
        raise FoldwiseError(
            f"validation.folds={options.folds} is more than the table can fill: it has {units} "
            "separable rows, groups or times. Lower validation.folds."
        )
    return options.folds


def _repeats(splitter: Splitter, rows: np.ndarray, options: ValidationOptions) -> int:
    varies = splitter.shuffle and splitter.dataset.times is None
    if options.repeats == "auto":
        return 2 if varies and options.folds == "auto" and len(rows) < 1000 else 1
    if options.repeats > 1 and not varies:
        raise FoldwiseError(
            "Unshuffled or time-ordered folds would be the same in every repeat. "
            "Set validation.repeats=1."
        )
    return options.repeats


def _scheme(splitter: Splitter) -> Any:
    if splitter.dataset.times is not None:
        return "time-ordered"
    if splitter.dataset.groups is not None:
        return "grouped"
    if splitter.stratify:
        return "stratified"
    return "shuffled" if splitter.shuffle else "unshuffled"


def _pack(splits: list[Split], rows: int) -> np.ndarray:
    parts = np.zeros((len(splits), rows), dtype=np.int8)
    for part, split in zip(parts, splits, strict=True):
        part[split.train], part[split.test] = TRAIN, TEST
    return parts
