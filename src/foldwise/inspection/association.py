"""How much of the target, or of another column, each column explains on its own."""

import numpy as np
import pandas as pd

from foldwise.resampling.splitter import Splitter

MAX_ROWS = 10_000
MAX_BINS = 32
TIED, MAX_CELLS = 0.75, 1_000_000


def associations(splitter: Splitter, rows: np.ndarray) -> dict[str, float]:
    """Shares from 0 to 1, largest first. They pick the axes of figures and reveal leaks."""
    rows = splitter.sample(rows, MAX_ROWS)
    y, classes = splitter.dataset.y[rows], len(splitter.dataset.schema.classes)
    target = y if classes else pd.Series(y).rank().to_numpy()
    found = {}
    for name, column in splitter.dataset.X.take(rows).items():
        share = _explained(_bins(column), target, bool(classes))
        if classes == 2 and column.dtype != "category" and column.notna().all():
            # Bins blur a clean threshold when one class is rare.
            share = 1.0 if _separates(column.to_numpy(), y == 1) else share
        found[str(name)] = share
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def tied_column(splitter: Splitter, feature: str) -> str | None:
    """The column that best explains this one, if it explains most of it."""
    X = splitter.dataset.X
    X = X.take(splitter.sample(np.arange(len(X)), min(MAX_ROWS, max(MAX_CELLS // X.shape[1], 200))))
    own, is_category = X.pop(feature), splitter.dataset.X[feature].dtype == "category"
    target = _bins(own) if is_category else own.rank().fillna(0).to_numpy()
    shares = {str(name): _explained(_bins(one), target, is_category) for name, one in X.items()}
    return max((n for n in shares if shares[n] >= TIED), key=shares.__getitem__, default=None)


def _separates(values: np.ndarray, hit: np.ndarray) -> bool:
    hits, misses = values[hit], values[~hit]
    return bool(
        len(hits) and len(misses) and (hits.min() > misses.max() or hits.max() < misses.min())
    )


def _bins(column: pd.Series) -> np.ndarray:
    if column.dtype == "category":
        return pd.factorize(column.cat.codes)[0]
    values = column.to_numpy()
    known = np.sort(values[~np.isnan(values)])
    count = np.clip(len(known) // 5, 2, MAX_BINS)
    edges = np.unique(known)
    if len(edges) > count:
        edges = np.unique(known[np.arange(count) * len(known) // count])
    return pd.factorize(np.where(np.isnan(values), -1, edges.searchsorted(values, "right")))[0]


def _explained(bins: np.ndarray, target: np.ndarray, is_class: bool) -> float:
    """The adjusted R² of predicting the target, or its class indicators, from the bin."""
    sizes, rows = np.bincount(bins), len(bins)
    if is_class:
        cells, counts = np.unique(target * len(sizes) + bins, return_counts=True)
        within = rows - (counts**2 / sizes[cells % len(sizes)]).sum()
        total = rows - (np.bincount(target) ** 2).sum() / rows
    else:
        within = np.square(target - (np.bincount(bins, target) / sizes)[bins]).sum()
        total = np.square(target - target.mean()).sum()
    if total <= 0 or len(sizes) >= rows:
        return 0.0
    return max(0.0, float(1 - within / (rows - len(sizes)) / (total / (rows - 1))))
