"""Turn arrays and data frames into columns of numbers and category codes."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.utils.validation import check_array

from foldwise.core.errors import FoldwiseError

from .routing import UNSEEN

Categories = list[list[Any] | None]  # for each column its categories, or None for numbers

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal"}
_CATEGORIES = {"string", "boolean", "categorical", "mixed", "mixed-integer", "empty"}


def as_table(X: Any, categories: Categories | None = None) -> pd.DataFrame | np.ndarray:
    """Check the shape. Only a model that has ``categories`` finds them in a plain array."""
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise FoldwiseError(f"The table has shape {X.shape}. Give at least one row and column.")
        return X
    if categories and any(levels is not None for levels in categories):
        return pd.DataFrame(check_array(X, dtype=object, ensure_all_finite=False))
    if _is_ready(X):
        return X
    return check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")


def find_categories(X: pd.DataFrame | np.ndarray) -> Categories:
    if isinstance(X, np.ndarray):
        return [None] * X.shape[1]
    return [_categories_of(cells) for _, cells in X.items()]


def encode(X: pd.DataFrame | np.ndarray, categories: Categories) -> np.ndarray:
    """Return a line of floats for each column, with NaN for missing cells."""
    if isinstance(X, np.ndarray):
        return np.array(X.T, order="C")
    if all(levels is None for levels in categories) and _is_ready(numbers := X.to_numpy()):
        return np.array(numbers.T, order="C")
    columns = np.empty(X.shape[::-1])
    for line, (_, cells), levels in zip(columns, X.items(), categories, strict=True):
        line[:] = _numbers(cells) if levels is None else _codes(cells, levels)
    return columns


def _is_ready(X: Any) -> bool:
    """Recognise plain numbers, since the general road takes far longer than a few rows do."""
    plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    return plain and not np.isinf(X).any()


def _categories_of(cells: pd.Series) -> list[Any] | None:
    kind = infer_dtype(cells)
    if kind in _NUMBERS:
        return None
    if kind not in _CATEGORIES:
        raise FoldwiseError(
            f"Column {cells.name!r} holds {kind} values. Convert it to numbers or to text."
        )
    levels = list(dict.fromkeys(_factorize(cells)[1]))
    return levels if kind == "categorical" else sorted(levels, key=str)


def _factorize(cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Return codes and their values, as types that any model file can hold."""
    array = cells.array
    is_coded = isinstance(array, pd.Categorical)
    codes, levels = (array.codes, array.categories) if is_coded else pd.factorize(array)
    values = (v.item() if isinstance(v, np.generic) else v for v in levels.tolist())
    return codes, [v if type(v) in (str, bool, int, float) else str(v) for v in values]


def _codes(cells: pd.Series, levels: list[Any]) -> np.ndarray:
    codes, values = _factorize(cells)
    known = {level: code for code, level in enumerate(levels)}
    return np.array([*(known.get(value, UNSEEN) for value in values), np.nan])[codes]


def _numbers(cells: pd.Series) -> np.ndarray:
    try:
        numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise FoldwiseError(
            f"Column {cells.name!r} must hold numbers, as in training: {error}."
        ) from error
    if np.isinf(numbers).any():
        raise FoldwiseError(
            f"Column {cells.name!r} holds infinity. Replace it with a number or a missing cell."
        )
    return numbers
