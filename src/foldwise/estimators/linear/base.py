"""What the three linear estimators share: checking input once a sweep, and scoring rows."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import repeat
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval
from foldwise.core.sharing import LastQuery
from foldwise.estimators.linear.basis import expand, plain_powers
from foldwise.estimators.linear.blocks import Blocks
from foldwise.estimators.linear.describe import spell_sums
from foldwise.estimators.linear.terms import MAX_DEGREE, count_terms

NON_NEGATIVE = [Interval(Real, 0, None, closed="left")]


class LinearModel(BaseEstimator):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "degree": [Interval(Integral, 1, MAX_DEGREE, closed="both")],
        "l1_ratio": [Interval(Real, 0, 1, closed="both")],
        "fit_intercept": ["boolean"],
    }
    degree: int
    l1_ratio: float
    fit_intercept: bool
    coef_: np.ndarray
    intercept_: Any

    @staticmethod
    def _check_training(
        variants: Sequence["LinearModel"], X: Any, y: Any, numeric: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        first = variants[0]
        for variant in variants:
            variant._validate_params()
        X, y = validate_data(first, X, y, dtype=np.float64, y_numeric=numeric)
        count_terms(X.shape[1], max(variant.degree for variant in variants))
        for variant in variants[1:]:
            variant.n_features_in_ = first.n_features_in_
            variant.__dict__.pop("feature_names_in_", None)
            if hasattr(first, "feature_names_in_"):
                variant.feature_names_in_ = first.feature_names_in_
        return X, np.asarray(y, dtype=np.float64) if numeric else y

    @staticmethod
    def _share_queries(variants: Sequence["LinearModel"], recurrence: np.ndarray | None) -> None:
        """Let siblings expand new rows once, in a basis that serves them all (None: monomials)."""
        query: LastQuery[Blocks] = LastQuery()
        for variant in variants:
            variant.__dict__.pop("_siblings", None)
            if len(variants) > 1:
                variant._siblings = (query, recurrence)

    def __getstate__(self) -> dict[str, Any]:
        return {name: v for name, v in super().__getstate__().items() if name != "_siblings"}

    def _check_rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "coef_")
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _terms(self, X: Any) -> Blocks:
        def expanded(recurrence: np.ndarray | None, keep: bool) -> Blocks:
            rows = self._check_rows(X)
            if recurrence is None:
                recurrence = plain_powers(self.degree, rows.shape[1])
            return expand(recurrence, rows, keep)

        if not hasattr(self, "_siblings"):
            return expanded(getattr(self, "recurrence_", None), keep=False)
        query, recurrence = self._siblings
        return query.get(X, lambda: expanded(recurrence, keep=True))

    def _coefficients(self) -> np.ndarray:
        """Return a line for each equation: the intercept, then ``coef_``."""
        return np.column_stack([self.intercept_, np.atleast_2d(self.coef_)])

    def _spell(
        self, X: Any, naming: Naming | None, per_row: Iterator[np.ndarray] | None = None
    ) -> Iterator[str]:
        rows = self._check_rows(X)
        coefficients = per_row or repeat(self._coefficients()[0])
        return spell_sums(self, rows, self.degree, coefficients, naming or Naming())

    def _report(self, problem: str) -> None:
        self.converged_, self.convergence_note_ = not problem, problem
        if problem:
            warnings.warn(problem, ConvergenceWarning, stacklevel=2)
