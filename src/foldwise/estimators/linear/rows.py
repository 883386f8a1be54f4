"""The training rows of a linear model, with their weights, exposures and groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.core.errors import FoldwiseError
from foldwise.estimators.weights import row_weights


@dataclass(frozen=True)
class WeightedRows:
    """Every weight is above zero. ``groups`` holds codes from 0, and a group's rows adjoin."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    exposure: np.ndarray
    groups: np.ndarray | None

    @property
    def relative_weights(self) -> np.ndarray:
        return self.weights / self.weights.mean()

    @cached_property
    def magnitudes(self) -> np.ndarray:
        """Each column's root mean square."""
        return np.sqrt(np.einsum("ij,ij->j", self.X, self.X) / len(self.X))


def gather_rows(
    X: np.ndarray, y: np.ndarray, sample_weight: Any, exposure: Any, groups: Any
) -> WeightedRows:
    """Leave out rows without weight, so that they decide no basis, class or count of groups."""
    weights, exposure = row_weights(sample_weight, X), check_exposure(exposure, len(X))
    kept = np.flatnonzero(weights)
    if groups is not None:
        groups = np.unique(_one_a_row(groups, len(X), "group")[kept], return_inverse=True)[1]
        order = np.argsort(groups, kind="stable")
        kept, groups = kept[order], groups[order]
    if np.array_equal(kept, np.arange(len(X))):
        return WeightedRows(X, y, weights, exposure, groups)
    return WeightedRows(X[kept], y[kept], weights[kept], exposure[kept], groups)


def check_exposure(exposure: Any, n_rows: int, allow_zero: bool = False) -> np.ndarray:
    if exposure is None:
        return np.ones(n_rows)
    values = _one_a_row(exposure, n_rows, "exposure").astype(np.float64)
    wrong = ~np.isfinite(values) | (values < 0 if allow_zero else values <= 0)
    if wrong.any():
        raise FoldwiseError(
            f"Exposure must be a positive number, but {values[wrong][0]:g} was given. "
            "Correct such rows or leave them out."
        )
    return values


def _one_a_row(values: Any, n_rows: int, what: str) -> np.ndarray:
    values = np.asarray(values)
    if values.shape != (n_rows,):
        raise FoldwiseError(
            f"Give one {what} for each of the {n_rows:,} rows, not an array of {values.shape}."
        )
    return values
