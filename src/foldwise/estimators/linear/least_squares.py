"""Least squares on polynomial terms, with ridge, lasso, elastic net and non-negative fits."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from foldwise.core.naming import Naming
from foldwise.estimators.linear.base import NON_NEGATIVE, LinearModel
from foldwise.estimators.linear.describe import tabulate
from foldwise.estimators.linear.squares import Factorisation, Fit, Polynomial

if TYPE_CHECKING:
    import pandas as pd

_UNSETTLED = "The lasso did not converge: terms are nearly collinear. Raise alpha or lower degree."


class LeastSquaresRegressor(RegressorMixin, LinearModel):
    """Least squares that stays accurate on badly scaled and collinear columns.

    ``alpha`` has the scale of scikit-learn's ``Ridge`` when ``l1_ratio`` is 0, and otherwise that
    of its ``Lasso`` and ``ElasticNet``. ``coef_`` belongs to plain monomials, in the order of
    ``PolynomialFeatures``; predictions use an orthogonal basis.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **LinearModel._parameter_constraints,
        "alpha": NON_NEGATIVE,
        "positive": ["boolean"],
    }

    def __init__(
        self,
        degree: int = 1,
        alpha: float = 0.0,
        l1_ratio: float = 0.0,
        fit_intercept: bool = True,
        positive: bool = False,
    ) -> None:
        self.degree = degree
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.positive = positive

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_together([self], X, y)
        return self

    def shared_parameters(self) -> Collection[str]:
        return ("degree", "alpha", "l1_ratio")

    @classmethod
    def fit_together(cls, variants: Sequence[Self], X: Any, y: Any) -> None:
        X, y = cls._check_training(variants, X, y, numeric=True)
        degrees = {variant.degree for variant in variants}
        shared = Factorisation(X, y, max(degrees), variants[0].fit_intercept)
        polynomials = {degree: Polynomial(shared, degree) for degree in degrees}
        cls._share_queries(variants, shared.basis.recurrence)
        for variant in sorted(variants, key=lambda v: (v.l1_ratio, -v.alpha)):
            fit = variant._solve(polynomials[variant.degree], len(X), alone=len(variants) == 1)
            variant.recurrence_ = shared.basis.recurrence[:, : variant.degree]
            variant.weights_, variant.uncertainty_ = fit.weights, fit.uncertainty
            variant.intercept_, variant.coef_ = float(fit.coefficients[0]), fit.coefficients[1:]
            variant._report("" if fit.converged else _UNSETTLED)

    def _solve(self, polynomial: Polynomial, n_rows: int, alone: bool) -> Fit:
        if not self.alpha and not self.positive:
            # Refinement never changes a prediction, so a sweep has no use for it.
            return polynomial.unpenalised(exact=alone)
        strength = self.alpha * (n_rows if self.l1_ratio else 1)
        l1, l2 = strength * self.l1_ratio, strength * (1 - self.l1_ratio)
        return polynomial.penalised(l1, l2, self.positive)

    def predict(self, X: Any) -> np.ndarray:
        return self._terms(X).combine(self.weights_)

    def coefficient_table(
        self, naming: Naming | None = None, level: float = 0.95
    ) -> "pd.DataFrame":
        """Return the estimates, with Student's t intervals where they are valid."""
        check_is_fitted(self, "coef_")
        return tabulate(
            self, self._coefficients(), self.degree, self.uncertainty_, naming or Naming(), level
        )

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Write each prediction as the intercept plus its largest terms."""
        return list(self._spell(X, naming))
