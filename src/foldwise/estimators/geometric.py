"""What k-NN and the SVMs have in common: complete numeric rows, shared among variants."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.estimators.siblings import SiblingEstimator, check_variants, copy_inputs
from foldwise.estimators.stored_arrays import require, stored_array
from foldwise.estimators.weights import row_weights

LARGEST_CELL = 1e150  # its square, summed over the columns, still fits a float64


def memory_budget() -> int:
    """Return the bytes that one thread may spend on a matrix of distances or kernel values."""
    return int(get_config()["working_memory"] * 2**20)


def plain(array: Any, dtype: type = np.float64) -> np.ndarray:
    """Return the one layout that compiled functions take, so that each compiles once."""
    return np.require(array, dtype, ["C", "W", "E"])


def middle(X: np.ndarray) -> np.ndarray:
    """Return a point amid the rows. Products of rows measured from it do not cancel."""
    sample = X[:: max(1, len(X) // 64)]
    return np.sort(sample, axis=0)[len(sample) // 2]


def row_numbers(positions: np.ndarray, naming: Naming) -> np.ndarray:
    """Return the user's numbers for training rows."""
    return positions if naming.rows is None else np.asarray(naming.rows)[positions]


class GeometricEstimator(SiblingEstimator):
    """Base of the estimators that measure distances or products between numeric rows."""

    n_features_in_: int
    classes_: np.ndarray

    @classmethod
    def _read_training(
        cls, variants: Sequence[Self], X: Any, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the rows, the target as numbers or as positions in ``classes_``, and weights."""
        first = check_variants(variants)
        X, y = validate_data(first, X, y, dtype=np.float64, order="C")
        weights = row_weights(sample_weight, X)
        if is_classifier(first):
            check_classification_targets(y)
            counted, labels = weights > 0, np.zeros(len(y), np.intp)
            first.classes_, labels[counted] = np.unique(y[counted], return_inverse=True)
            y = labels
        else:
            y = np.array(y, dtype=np.float64)
        copy_inputs(variants, "classes_")
        return _measurable(X), y, weights

    def _read_query(self, X: Any) -> np.ndarray:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return _measurable(validate_data(self, X, reset=False, dtype=np.float64, order="C"))

    def _stored_rows(self, name: str) -> np.ndarray:
        """Check and return an attribute that holds training rows."""
        rows = stored_array(self, name, np.float64, None, self.n_features_in_)
        require(abs(rows) <= LARGEST_CELL, name)
        return rows


def _measurable(X: np.ndarray) -> np.ndarray:
    if max(X.max(), -X.min()) > LARGEST_CELL:
        raise FoldwiseError(
            f"A value beyond ±{LARGEST_CELL:g} is too large to measure distances with. "
            "Correct it, or rescale its column."
        )
    return plain(X)
