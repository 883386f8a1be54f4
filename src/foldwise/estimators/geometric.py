"""What k-NN and the SVMs have in common: complete numeric rows, shared among variants."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.sharing import LastQuery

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


class GeometricEstimator(BaseEstimator):
    """Validates once for a group of variants, and lets them share work on the same query."""

    _last_query: LastQuery[Any] | None = None

    @classmethod
    def _read_training(
        cls, variants: Sequence[Self], X: Any, y: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows, and the target as numbers or as positions in ``classes_``."""
        for variant in variants:
            variant._validate_params()
        first: Any = variants[0]
        X, y = validate_data(first, X, y, dtype=np.float64, order="C")
        if is_classifier(first):
            check_classification_targets(y)
            first.classes_, y = np.unique(y, return_inverse=True)
        else:
            y = np.array(y, dtype=np.float64)
        last_query: LastQuery[Any] | None = LastQuery() if len(variants) > 1 else None
        for variant in variants:
            variant._last_query = last_query
            for name in ("n_features_in_", "feature_names_in_", "classes_"):
                if name in vars(first):
                    setattr(variant, name, getattr(first, name))
                elif hasattr(variant, name):
                    delattr(variant, name)
        return _measurable(X), y

    def _read_query(self, X: Any) -> np.ndarray:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return _measurable(validate_data(self, X, reset=False, dtype=np.float64, order="C"))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the ties to siblings: a saved variant stands alone."""
        state = super().__getstate__()
        return {key: state[key] for key in state if key not in ("_last_query", "_siblings")}


def _measurable(X: np.ndarray) -> np.ndarray:
    if max(X.max(), -X.min()) > LARGEST_CELL:
        raise FoldwiseError(
            f"A value beyond ±{LARGEST_CELL:g} is too large to measure distances with. "
            "Correct it, or rescale its column."
        )
    return plain(X)
