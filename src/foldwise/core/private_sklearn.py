"""The one place that imports from scikit-learn's private API."""

from numbers import Number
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

_MOST_REMEMBERED = 10_000
_passed: set[object] = set()


def check_parameters(estimator: Any) -> None:
    """Raise InvalidParameterError if a value breaks the constraints that its class declares."""
    if not hasattr(estimator, "_parameter_constraints"):
        return
    values = estimator.get_params(deep=False).values()
    is_plain = all(value is None or isinstance(value, str | Number) for value in values)
    # Each fold of a sweep asks about the same values.
    key = is_plain and (type(estimator), *values, *map(type, values))
    if key not in _passed:
        estimator._validate_params()
        if key and len(_passed) < _MOST_REMEMBERED:
            _passed.add(key)
