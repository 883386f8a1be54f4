"""Finding the coefficients of a count model, and with them the negative binomial's θ."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.estimators.linear.design import Design
from foldwise.estimators.linear.glm import PenaltyPath
from foldwise.estimators.linear.likelihoods import Counts, NegativeBinomial

_THETA_ROUNDS = 100
_LOG_LIMIT = 300  # keeps an extrapolated mean, and its square, positive and finite

Settings = tuple[float, float, str, float, int | None]  # the arguments of PenaltyPath.descend


def bounded_exp(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(scores, -_LOG_LIMIT, _LOG_LIMIT))


class CountFit(NamedTuple):
    """The solution at which ``path`` stands, until that path is used again."""

    path: PenaltyPath
    likelihood: NegativeBinomial
    curve: list[float]
    converged: bool

    def means(self) -> np.ndarray:
        scores = self.path.design.blocks.combine(self.path.point.position)
        return bounded_exp(scores + self.likelihood.counts.offset)

    def loss(self) -> float:
        """Return the penalised negative log-likelihood, which unlike deviance holds across θ."""
        saturated = self.likelihood.saturated_log_likelihood / self.likelihood.total_weight
        return self.curve[-1] - saturated


class CountSearch:
    """Fits one penalty after another to the same counts."""

    def __init__(self, design: Design, counts: Counts) -> None:
        self._design, self._counts = design, counts
        self._poisson = NegativeBinomial(counts, np.inf)
        self._path = PenaltyPath(design, self._poisson)

    def poisson(self, settings: Settings) -> CountFit:
        descent = self._path.descend(*settings)
        return CountFit(self._path, self._poisson, descent.curve, descent.converged)

    def negative_binomial(self, settings: Settings) -> CountFit:
        """Approach θ from above and from below, and keep the better end.

        A close fit with little dispersion and a shrunken fit with much can both be local optima.
        Neither start is the last penalty's θ, which would let the grid choose between them.
        """
        above = self.poisson(settings)
        theta = self._counts.best_theta(above.means(), np.inf)
        if np.isfinite(theta):
            start = self._path.point.position
            later = self._alternate(self._theta_paths[0], start, theta, settings)
            above = later._replace(curve=above.curve + later.curve[1:])
        if np.isinf(self._lowest_theta):
            return above
        path, known = self._theta_paths[1], above.likelihood.theta
        below = self._alternate(path, path.point.position, self._lowest_theta, settings, known)
        return below if below.converged and below.loss() < above.loss() - 1e-7 else above

    @cached_property
    def _lowest_theta(self) -> float:
        """θ of the fit in which the columns explain nothing."""
        return self._counts.best_theta(bounded_exp(self._counts.offset), np.inf)

    @cached_property
    def _theta_paths(self) -> list[PenaltyPath]:
        return [PenaltyPath(self._design, self._poisson) for _ in range(2)]

    def _alternate(
        self,
        path: PenaltyPath,
        start: np.ndarray,
        theta: float,
        settings: Settings,
        known: float = np.nan,
    ) -> CountFit:
        """Fit the coefficients and θ in turn, until a new θ moves the coefficients no further.

        Give up on coming near a ``known`` θ, whose optimum has been found already.
        """
        curve: list[float] = []
        for turn in range(_THETA_ROUNDS):
            likelihood = NegativeBinomial(self._counts, theta)
            path.restart(likelihood, path.point.position if turn else start)
            descent = path.descend(*settings)
            settled = turn > 0 and len(descent.curve) == 1
            curve = curve[:-1] + descent.curve
            fit = CountFit(path, likelihood, curve, settled and descent.converged)
            if settled or not descent.converged:
                break
            theta = self._counts.best_theta(fit.means(), theta)
            if np.isclose(theta, known, rtol=0.05):
                break
        return fit
