"""Poisson and negative binomial regression, with a log link and optional exposure."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import StrOptions
from foldwise.estimators.linear.base import NON_NEGATIVE
from foldwise.estimators.linear.describe import add_note, tabulate
from foldwise.estimators.linear.families import Counts, NegativeBinomial
from foldwise.estimators.linear.glm import GeneralisedLinearModel, Path
from foldwise.estimators.linear.solvers import Descent

if TYPE_CHECKING:
    import pandas as pd

_THETA_ROUNDS = 100
_OVERDISPERSED = 1.5
_LOG_LIMIT = 300  # keeps an extrapolated mean, and its square, positive and finite


class CountRegressor(RegressorMixin, GeneralisedLinearModel):
    """Minimises half the mean deviance plus ``alpha`` times an elastic-net penalty.

    The variance is μ + μ²/``theta_``. The negative binomial family estimates ``theta_`` by maximum
    likelihood; it is infinite for Poisson, and for counts that vary no more than Poisson's.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **GeneralisedLinearModel._parameter_constraints,
        "family": [StrOptions({"poisson", "negative_binomial"})],
        "alpha": NON_NEGATIVE,
    }
    _SEPARATED = (
        "Some rows with a count of zero can be fitted exactly (as when a rare category holds only "
        "zeros), so some coefficients grow without limit. Set a penalty, such as alpha=0.001."
    )

    def __init__(
        self,
        family: str = "poisson",
        alpha: float = 0.0,
        l1_ratio: float = 0.0,
        degree: int = 1,
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-6,
    ) -> None:
        self.family = family
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.degree = degree
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def fit(self, X: Any, y: Any, exposure: Any = None) -> Self:
        self.fit_together([self], X, y, exposure=exposure)
        return self

    def shared_parameters(self) -> Collection[str]:
        return ("alpha", "l1_ratio")

    def _strength(self) -> float:
        return self.alpha

    @classmethod
    def fit_together(cls, variants: Sequence[Self], X: Any, y: Any, exposure: Any = None) -> None:
        X, y = cls._check_training(variants, X, y, numeric=True)
        _check_counts(y)
        exposure = _check_exposure(exposure, len(y))
        # With the overall rate in the offset, the search can start from zero.
        log_rate = np.log(y.sum() / exposure.sum()) if variants[0].fit_intercept else 0.0
        counts = Counts(y, np.log(exposure) + log_rate)
        for design, members in cls._along_penalties(variants, X):
            family = NegativeBinomial(counts, np.inf)
            path = Path(design, family)
            for variant in members:
                family = variant._follow(path, family, log_rate)

    def _follow(self, path: Path, family: NegativeBinomial, log_rate: float) -> NegativeBinomial:
        """Fit the coefficients and θ in turn, until a new θ moves the coefficients no further."""
        counts, settled = family.counts, False
        curve: list[float] = []
        for turn in range(_THETA_ROUNDS):
            descent = path.descend(self.alpha, self.l1_ratio, "auto", self.tol, self.max_iter)
            curve += descent.curve[1:] if turn else descent.curve
            means = _means(path, descent, counts)
            settled = self.family == "poisson" or (turn > 0 and len(descent.curve) == 1)
            if settled or not descent.converged:
                break
            family = NegativeBinomial(counts, counts.best_theta(means, family.theta))
            path.change_family(family)
        found = path.coefficients(descent)[0]
        self.intercept_, self.coef_ = float(found[0] + log_rate), found[1:]
        self.theta_ = family.theta
        self.deviance_ = max(2 * len(means) * descent.last.cost, 0.0)
        self.log_likelihood_ = family.saturated_log_likelihood - self.deviance_ / 2
        fitted = np.count_nonzero(descent.position) if self.alpha else len(descent.position)
        freedom, pearson = len(means) - fitted, np.sum((counts.y - means) ** 2 / means)
        self.dispersion_ = float(pearson / freedom) if freedom > 0 else np.nan
        self._conclude([path], np.array(curve), settled and descent.converged)
        return family

    def predict(self, X: Any, exposure: Any = None) -> np.ndarray:
        """Return the expected counts, for one unit of exposure if none is given."""
        rates = _bounded_exp(self._terms(X).combine(self._coefficients()[0]))
        return rates if exposure is None else rates * _check_exposure(exposure, len(rates), True)

    def coefficient_table(
        self, naming: Naming | None = None, level: float = 0.95
    ) -> "pd.DataFrame":
        """Return log rates and rate ratios, with Wald intervals where they are valid."""
        check_is_fitted(self, "coef_")
        found, naming = self._coefficients(), naming or Naming()
        table = tabulate(self, found, self.degree, self.uncertainty_, naming, level, "rate_ratio")
        if self.family == "poisson" and "std_error" in table and self.dispersion_ > _OVERDISPERSED:
            add_note(
                table,
                f"The counts are overdispersed: they vary {self.dispersion_:.1f} times as much as "
                "Poisson counts, so these intervals are too narrow. Use the negative binomial.",
            )
        return table

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Write the log of each predicted rate as the intercept plus its largest terms."""
        pairs = zip(self.predict(X), self._spell(X, naming), strict=True)
        return [f"rate {rate:.4g}: log rate {text}" for rate, text in pairs]


def _bounded_exp(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(scores, -_LOG_LIMIT, _LOG_LIMIT))


def _means(path: Path, descent: Descent, counts: Counts) -> np.ndarray:
    return _bounded_exp(path.design.blocks.combine(descent.position) + counts.offset)


def _check_counts(y: np.ndarray) -> None:
    if y.min() < 0:
        raise FoldwiseError(
            f"Counts cannot be negative, but the target holds {y.min():g}. "
            "Correct it, or treat the task as regression."
        )
    if not y.any():
        raise FoldwiseError("Every count is zero, so there is no rate to fit. Give other rows too.")


def _check_exposure(exposure: Any, n_rows: int, allow_zero: bool = False) -> np.ndarray:
    if exposure is None:
        return np.ones(n_rows)
    values = np.asarray(exposure, dtype=np.float64)
    if values.shape != (n_rows,):
        raise FoldwiseError(
            f"Give one exposure for each of the {n_rows:,} rows, not an array of {values.shape}."
        )
    wrong = ~np.isfinite(values) | (values < 0 if allow_zero else values <= 0)
    if wrong.any():
        raise FoldwiseError(
            f"Exposure must be a positive number, but {values[wrong][0]:g} was given. "
            "Correct such rows or leave them out."
        )
    return values
