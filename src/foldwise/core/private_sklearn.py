"""The one place that imports from scikit-learn's private API."""

from typing import Any

from sklearn.utils import _safe_indexing as safe_indexing
from sklearn.utils._param_validation import Interval, InvalidParameterError, RealNotInt, StrOptions
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

__all__ = [
    "Interval",
    "InvalidParameterError",
    "RealNotInt",
    "StrOptions",
    "check_parameters",
    "check_sample_weight",
    "safe_indexing",
]


def check_parameters(estimator: Any) -> None:
    """Raise InvalidParameterError if a value breaks the constraints that its class declares."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()
