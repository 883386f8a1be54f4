"""Checks on the state of a restored estimator. Compiled code reads arrays with no bounds check."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from foldwise.core.private_sklearn import check_parameters


def require(holds: Any, name: str) -> None:
    """Raise ValueError unless all of ``holds`` is true of the attribute that is named."""
    if not np.all(holds):
        raise ValueError(f"The stored {name} is damaged, or does not match the rest of the model.")


def require_array(array: Any, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
    """Return the array if it has this type and shape (None: any length), and no NaN or infinity."""
    require(isinstance(array, np.ndarray) and array.ndim == len(shape), name)
    require(array.dtype.kind == "i" if dtype is int else array.dtype == dtype, name)
    require([want in (None, size) for want, size in zip(shape, array.shape, strict=True)], name)
    require(array.dtype.kind != "f" or np.isfinite(array), name)
    return array


def stored_array(fitted: object, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
    """Apply ``require_array`` to an attribute, which may be absent."""
    return require_array(getattr(fitted, name, None), name, dtype, *shape)


def check_common_state(fitted: Any) -> None:
    """Check the parameters, the count and names of the columns, and the classes."""
    require([hasattr(fitted, name) for name in fitted._parameter_constraints], "parameters")
    check_parameters(fitted)
    n_columns = getattr(fitted, "n_features_in_", None)
    require(isinstance(n_columns, int | np.integer) and n_columns > 0, "n_features_in_")
    if hasattr(fitted, "feature_names_in_"):
        stored_array(fitted, "feature_names_in_", object, n_columns)
    classes = getattr(fitted, "classes_", None)
    listed = isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes) > 0
    require(listed if is_classifier(fitted) else classes is None, "classes_")
