"""Folds that the user gives as a scikit-learn splitter, or as a list of splits."""

from typing import Any

import numpy as np

from foldwise.core.dataset import Dataset
from foldwise.core.errors import FoldwiseError
from foldwise.core.splits import TEST, TRAIN, Splits


def given_splits(cv: Any, dataset: Dataset) -> Splits:
    rows, groups = len(dataset.y), dataset.groups
    extra = {} if groups is None or not hasattr(cv, "get_metadata_routing") else {"groups": groups}
    if extra and not cv.get_metadata_routing().consumes("split", ["groups"]):
        raise FoldwiseError(
            f"{type(cv).__name__} would ignore the groups. Use one such as GroupKFold."
        )
    try:
        pairs = list(cv.split(dataset.X, dataset.y, **extra) if hasattr(cv, "split") else cv)
        folds = np.zeros((len(pairs), rows), dtype=np.int8)
        for fold, (train, test) in zip(folds, pairs, strict=True):
            fold[train] = TRAIN
            if fold[test].any() or not fold.any() or not fold[test].size:
                raise ValueError("a fold has an empty side, or a row on both sides")
            fold[test] = TEST
    except (ValueError, TypeError, IndexError) as error:
        raise FoldwiseError(
            f"cv cannot split the {rows:,} rows that have a target: {error}. If it needs groups, "
            "give group= too."
        ) from error
    if not pairs:
        raise FoldwiseError("cv gives no folds. Give a splitter, a number, or a list of splits.")
    return Splits(
        assessment="bootstrap",
        scheme="given",
        repeats=1,
        folds=folds,
        outer=folds[:0],
        inner=[],
        blocks=np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1],
        notes=[],
    )
