"""Weights of rows and of classes, checked alike for every estimator."""

from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from foldwise.core.errors import FoldwiseError
from foldwise.core.private_sklearn import check_sample_weight


def row_weights(sample_weight: Any, X: Any) -> np.ndarray:
    """One for each row unless given. A weight of 2 counts as the row twice, and 0 as no row."""
    return check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)


def class_weights(
    class_weight: Any, classes: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A weight for each of ``classes``, given each row's position among them and its weight."""
    if class_weight is None:
        return np.ones(len(classes))
    found = compute_class_weight(
        class_weight, classes=classes, y=classes[labels], sample_weight=weights
    )
    if not (np.isfinite(found) & (found >= 0)).all() or np.count_nonzero(found) < 2:
        raise FoldwiseError(
            f"class_weight={class_weight!r}: give no class a weight below 0, and at least two a "
            "weight above 0."
        )
    return found
