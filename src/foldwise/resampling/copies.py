"""Telling copied rows from rows that merely coincide."""

import numpy as np
import pandas as pd

from foldwise.core.dataset import Dataset

MIN_DISTINCT_ROWS = 20
MAX_COPIES_OF_A_COARSE_ROW = 10
MIN_DISAGREEMENT, MIN_DISPERSION = 0.05, 2


def row_identities(dataset: Dataset) -> np.ndarray:
    """Number the rows so that exact copies, target included, share a number."""
    return pd.factorize(_hash_rows(_columns(dataset)))[0]


def repeats_by_nature(dataset: Dataset, identities: np.ndarray) -> bool:
    """Say whether new rows would often equal old ones anyway.

    Then a repeat is a fair test case, and keeping repeats together would hide whole cells of
    the table from training.
    """
    rows, distinct = len(identities), identities.max() + 1
    if distinct < MIN_DISTINCT_ROWS:
        return True
    columns = _columns(dataset)
    if any(_is_measurement(column, distinct) for column in columns):
        return False
    if rows > MAX_COPIES_OF_A_COARSE_ROW * distinct or _recurs(dataset, columns, identities):
        return True
    generator = np.random.default_rng(0)
    by_chance = rows - len(pd.unique(_hash_rows([generator.permutation(c) for c in columns])))
    return bool(2 * by_chance >= rows - distinct)


def _recurs(dataset: Dataset, columns: list[np.ndarray], identities: np.ndarray) -> bool:
    """The same features come with other targets too, and far more unevenly than by resampling."""
    sizes, first = np.bincount(identities), np.unique(identities, return_index=True)[1]
    features = len(pd.unique(_hash_rows(columns[: dataset.X.shape[1]])))
    if len(sizes) - features < MIN_DISAGREEMENT * (len(identities) - len(sizes)):
        return False
    # Within each class, since a rare one may have been copied more than the others.
    labels = dataset.y[first] if dataset.schema.classes else np.zeros(len(sizes), dtype=int)
    usual = (np.bincount(labels, sizes) / np.bincount(labels).clip(1))[labels]
    return bool(np.square(sizes - usual).sum() > MIN_DISPERSION * usual.sum())


def _is_measurement(column: np.ndarray, distinct_rows: int) -> bool:
    if column.dtype.kind != "f" or not (np.nan_to_num(column) % 1).any():
        return False
    return len(pd.unique(column)) >= 0.9 * distinct_rows


def _columns(dataset: Dataset) -> list[np.ndarray]:
    features = [
        (column.cat.codes if column.dtype == "category" else column).to_numpy()
        for _, column in dataset.X.items()
    ]
    extras = (dataset.y, dataset.times, dataset.exposure)
    return features + [column for column in extras if column is not None]


def _hash_rows(columns: list[np.ndarray]) -> np.ndarray:
    combined = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        combined = pd.util.hash_array(combined) + pd.util.hash_array(column)
    return combined
