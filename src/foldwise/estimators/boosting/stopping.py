"""Choosing the rows on which early stopping is judged."""

from typing import Any

import numpy as np

from foldwise.core.errors import FoldwiseError

from .losses import Objective


def stopping_split(
    estimator: Any, given: Any, counted: np.ndarray, target: Objective, seed: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return positions (train, held) among the ``counted`` rows, or None not to stop early."""
    if not estimator.early_stopping or (estimator.early_stopping == "auto" and given is None):
        return None
    if given is None:
        train, held = _random_split(target, estimator.validation_fraction, seed)
    else:
        position = np.cumsum(counted) - 1
        train, held = (position[part[counted[part]]] for part in _checked(given, len(counted)))
    if len(train) and len(held):
        return train, held
    if estimator.early_stopping == "auto":
        return None
    raise FoldwiseError("There are too few rows to hold some out. Set early_stopping=False.")


def _random_split(target: Objective, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Hold out a share of each class, rounded down so that training sees every class."""
    order = np.random.default_rng(seed).permutation(len(target.labels))
    strata = target.labels if target.loss == "log_loss" else np.zeros(len(order), np.int64)
    order = order[np.argsort(strata[order], kind="stable")]
    sizes = np.bincount(strata)
    rank = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    held = rank + 1 <= share * np.repeat(sizes, sizes)
    return np.sort(order[~held]), np.sort(order[held])


def _checked(split: Any, rows: int) -> list[np.ndarray]:
    parts = [np.asarray(part) for part in split]
    sound = len(parts) == 2 and all(
        part.ndim == 1 and part.dtype.kind in "iu" and ((part >= 0) & (part < rows)).all()
        for part in parts
    )
    if not sound or np.isin(parts[1], parts[0]).any():
        raise FoldwiseError(
            f"validation_split must be two arrays (train, held) of positions below {rows:,}, "
            "with no row in both."
        )
    return parts
