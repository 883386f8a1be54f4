"""Least squares and Poisson regression whose terms are curves and surfaces."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, assert_all_finite

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import StrOptions
from foldwise.estimators.linear.counts import check_counts
from foldwise.estimators.linear.rows import check_exposure

from .base import AdditiveModel, Response
from .describe import Wording
from .losses import LOG_LIMIT, Poisson, SquaredError


class AdditiveRegressor(RegressorMixin, AdditiveModel):
    """A number or a log rate as a sum of one curve for each column and a few pairs' surfaces.

    Parameters
    ----------
    loss : {"squared_error", "poisson"}, default="squared_error"
        With ``"poisson"`` the terms sum to the log of the rate for one unit of exposure.
    pairs : int, default=10
        The most pairs of columns that get a surface. A pair needs evidence, so there may be fewer.
    monotonic_cst : mapping, default=None
        Columns, by name or position, in which the score may only rise (1 or ``"increasing"``) or
        only fall (-1 or ``"decreasing"``).

    Attributes
    ----------
    intercept_ : float
        The training rows' mean score.
    term_names_ : list of str
        The terms, most important first. A pair is named ``"a & b"``.
    terms_ : list of dict
        Each term's ``columns``, ``importance`` (mean absolute score) and ``layers`` of scores.
    knots_ : list of ndarray
        For each column, the values between which its terms are interpolated.
    shares_ : list of ndarray
        For each column, the share of training rows at each knot, and then of gaps.
    categories_ : list
        For each column its levels, or None for numbers.
    converged_ : bool
        Whether the last Newton step gained next to nothing.
    convergence_note_ : str
        Why not, or else empty.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The columns' names, if they had any.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.estimators import AdditiveRegressor
    >>> X = np.random.default_rng(0).uniform(-2, 2, (400, 2))
    >>> model = AdditiveRegressor().fit(X, X[:, 0] ** 2 + X[:, 1])
    >>> model.predict([[1.0, 0.5]]).round(1)
    array([1.5])
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **AdditiveModel._parameter_constraints,
        "loss": [StrOptions({"squared_error", "poisson"})],
    }

    def __init__(
        self,
        loss: str = "squared_error",
        pairs: int = 10,
        monotonic_cst: Mapping[Any, Any] | None = None,
    ) -> None:
        self.loss = loss
        self.pairs = pairs
        self.monotonic_cst = monotonic_cst

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == "poisson"
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        exposure: Any = None,
        validation_split: Any = None,
    ) -> Self:
        """Learn the terms, and how smooth each should be.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            The rows. A frame's text and ``category`` columns are categories. NaN is a gap.
        y : array-like of shape (n_samples,)
            The numbers or counts.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.
        exposure : array-like of shape (n_samples,), default=None
            How long or how much each count was observed, for the Poisson loss.
        validation_split : pair of arrays, default=None
            Positions of training and held rows that keep groups or periods apart. Terms that
            fail on the held rows are smoothed more or left out. All rows are then fitted.
        """
        self.fit_together([self], X, y, sample_weight, exposure, validation_split)
        return self

    @classmethod
    def fit_together(
        cls,
        variants: Sequence[Self],
        X: Any,
        y: Any,
        sample_weight: Any = None,
        exposure: Any = None,
        validation_split: Any = None,
    ) -> None:
        """Fit variants that differ in ``pairs`` for little more than the cost of the largest.

        Parameters
        ----------
        variants : sequence of AdditiveRegressor
            Each is fitted in place, as its own ``fit`` would.
        X, y, sample_weight, exposure, validation_split
            As in ``fit``.
        """
        cls._fit_variants(variants, X, y, sample_weight, exposure, validation_split)

    def predict(self, X: Any, exposure: Any = None) -> np.ndarray:
        """Return the expected numbers or counts.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            The rows.
        exposure : array-like of shape (n_samples,), default=None
            For the Poisson loss. Without it, counts are for one unit.
        """
        self._allow(exposure)
        scores = self._scores(X)[:, 0]
        if self.loss != "poisson":
            return scores
        rates = np.exp(scores.clip(-LOG_LIMIT, LOG_LIMIT))
        return rates if exposure is None else rates * check_exposure(exposure, len(rates), True)

    def explain(self, X: Any, naming: Naming | None = None) -> list[str]:
        """Write each prediction, or the log of its rate, as the intercept plus its largest terms.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            The rows.
        naming : Naming, default=None
            The user's names and units.
        """
        naming, tables, cells = naming or Naming(), self._tables(), self._cells(X)
        wording = Wording(self, naming, self._scale(naming)[1])
        is_rate = self.loss == "poisson"
        if is_rate:
            intercept = self.intercept_ + np.log(naming.unit)
        else:
            intercept = self.intercept_ * naming.unit + naming.offset
        accounts = []
        for row, terms in zip(cells.T, tables.by_term(cells)[:, :, 0], strict=True):
            total = wording.spell(row, intercept, terms)
            if is_rate:
                total = (
                    f"rate {np.exp(min(intercept + terms.sum(), LOG_LIMIT)):.4g}: log rate {total}"
                )
            accounts.append(total)
        return accounts

    def _allow(self, exposure: Any) -> None:
        if exposure is not None and self.loss != "poisson":
            raise FoldwiseError("Exposure is for counts. Set loss='poisson', or leave it out.")

    def _target(self, y: np.ndarray, weights: np.ndarray, exposure: Any) -> Response:
        self._allow(exposure)
        y = y.astype(np.float64)
        assert_all_finite(y, input_name="y")
        mean = float(np.average(y, weights=weights))
        if self.loss == "poisson":
            check_counts(y * (weights > 0))
            exposure = check_exposure(exposure, len(y))
            usual = np.average(exposure, weights=weights)
            return Response(Poisson(y / mean, np.log(exposure / usual)), np.log(mean / usual))
        y = (y - mean) * (weights > 0)
        largest = np.abs(y).max() or 1.0  # squares of the target itself could overflow
        unit = largest * np.sqrt(np.average((y / largest) ** 2, weights=weights)) or 1.0
        return Response(SquaredError(y / unit, np.zeros(len(y))), mean, float(unit))

    def _scale(self, naming: Naming) -> tuple[str, float]:
        return ("log rate", 1.0) if self.loss == "poisson" else ("target", naming.unit)
