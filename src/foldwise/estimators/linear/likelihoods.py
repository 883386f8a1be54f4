"""The likelihoods of the generalised linear models.

Scores have a line for each equation and a column for each of the ``rows``.
"""

from functools import cache, cached_property
from typing import Protocol

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, gammaln, log_softmax, softmax, xlogy

Curvature = tuple[np.ndarray, np.ndarray | None]
_FACTORS, _MANY_ROWS = 16, 2_000


class Likelihood(Protocol):
    n_equations: int
    total_weight: float
    scale: float  # the usual size of a row's curvature, against which tolerances are set

    def cost(self, scores: np.ndarray, rows: slice) -> tuple[float, np.ndarray]:
        """Return the summed cost, and its slope in each score."""

    def curvature(self, scores: np.ndarray, rows: slice, expected: bool) -> Curvature:
        """Return each score's second derivative, and ``c`` if mixed ones are ``-c[j] c[k]``."""


class _Classes:
    scale = 0.25

    def __init__(self, labels: np.ndarray, weights: np.ndarray) -> None:
        self._labels, self._weights = labels, weights
        self.total_weight = float(weights.sum())


class BinomialLikelihood(_Classes):
    n_equations = 1

    def __init__(self, positive: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(1.0 - 2.0 * positive, weights)
        self._signed_weights = self._labels * weights
        self._is_unweighted = bool((weights == 1).all())

    def cost(self, scores: np.ndarray, rows: slice) -> tuple[float, np.ndarray]:
        wrongness, weights = scores[0] * self._labels[rows], self._weights[rows]
        # Beyond ±700 the exponential overflows or turns subnormal, and the cost is linear or nil.
        highest = wrongness.max()
        odds = np.exp(wrongness.clip(-700, 700))
        totals = 1 + odds  # log1p takes three times as long, for digits that a sum would lose
        if len(odds) > _MANY_ROWS and self._is_unweighted and highest < 700 / _FACTORS:
            cost = _sum_of_logs(totals)
        else:
            cost = float(np.log(totals) @ weights)
        if highest > 700:
            cost += float(np.maximum(wrongness - 700, 0) @ weights)
        odds /= totals
        odds *= self._signed_weights[rows]
        return cost, odds[None]

    def curvature(self, scores: np.ndarray, rows: slice, expected: bool) -> Curvature:
        odds = np.exp(-np.minimum(np.abs(scores), 200))
        return self._weights[rows] * odds / (1 + odds) ** 2, None


def _sum_of_logs(values: np.ndarray) -> float:
    """Multiply a few at a time first, since a logarithm costs as much as many products."""
    whole = len(values) - len(values) % _FACTORS
    products = values[:whole].reshape(_FACTORS, -1).prod(axis=0)
    return float(np.log(products).sum() + np.log(values[whole:].prod()))


class MultinomialLikelihood(_Classes):
    def __init__(self, labels: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(labels, weights)
        self.n_equations = int(labels.max()) + 1

    def cost(self, scores: np.ndarray, rows: slice) -> tuple[float, np.ndarray]:
        own, weights = (self._labels[rows], np.arange(scores.shape[1])), self._weights[rows]
        slopes = softmax(scores, axis=0)
        chances = slopes[own]
        # The slopes need the softmax anyway, so its logarithm is redone only after an underflow.
        logs = np.log(chances) if chances.min() > 1e-300 else log_softmax(scores, axis=0)[own]
        slopes *= weights
        slopes[own] -= weights
        return -float(logs @ weights), slopes

    def curvature(self, scores: np.ndarray, rows: slice, expected: bool) -> Curvature:
        shares, weights = np.maximum(softmax(scores, axis=0), 1e-100), self._weights[rows]
        return weights * shares * (1 - shares), np.sqrt(weights) * shares


class Counts:
    """Observed counts, their offsets and weights, and the sums that no fit changes."""

    def __init__(self, y: np.ndarray, offset: np.ndarray, weights: np.ndarray) -> None:
        self.y, self.offset, self.weights = y, offset, weights
        self.log_y = np.log(np.where(y > 0, y, 1))
        self.values, positions = np.unique(y, return_inverse=True)
        self.frequencies = np.bincount(positions, weights)
        self.total_weight = float(weights.sum())
        self.mean = float(weights @ y) / self.total_weight

    def best_theta(self, means: np.ndarray, guess: float) -> float:
        """Return the likeliest θ for these means: infinite unless counts vary more than Poisson."""
        y, weights = self.y, self.weights
        excess = weights @ ((y - means) ** 2 - y)
        if np.isinf(guess):
            if excess <= 0:
                return np.inf
            guess = float(weights @ means**2 / excess)

        @cache
        def slope(log_theta: float) -> float:
            theta = np.exp(log_theta)
            gammas = self.frequencies @ (digamma(self.values + theta) - digamma(theta))
            return gammas + weights @ ((means - y) / (theta + means) - np.log1p(means / theta))

        ceiling = np.log(1e4 * max(self.mean, 1))  # beyond it, no data can tell θ from infinity
        near = min(np.log(guess), ceiling)
        step = 0.02 if slope(near) > 0 else -0.02
        while slope(near + step) * step > 0:
            near, step = near + step, 3 * step
            if near > ceiling:
                return np.inf
        return float(np.exp(brentq(slope, near, near + step, xtol=1e-10)))


class NegativeBinomial:
    """Counts with variance μ + μ²/θ. An infinite θ is the Poisson family.

    The cost is half the deviance.
    """

    n_equations = 1

    def __init__(self, counts: Counts, theta: float) -> None:
        self.counts, self.theta = counts, theta
        self.total_weight = counts.total_weight
        self.scale = counts.mean / (1 + counts.mean / theta)

    def cost(self, scores: np.ndarray, rows: slice) -> tuple[float, np.ndarray]:
        y, log_means = self.counts.y[rows], scores[0] + self.counts.offset[rows]
        means, weights = np.exp(log_means), self.counts.weights[rows]
        excess = means - y
        if np.isinf(theta := self.theta):
            costs = np.subtract(self.counts.log_y[rows], log_means, out=log_means)
            costs *= y
            costs += excess
            excess *= weights
            return float(weights @ costs), excess[None]
        # In this form no two large numbers cancel, whether the counts are huge or θ is.
        costs = y * (np.log1p(theta / (means + 1e-200)) - np.log1p(theta / (y + 1e-200)))
        costs += theta * np.log1p(excess / (y + theta))
        return float(weights @ costs), (weights * excess / (1 + means / theta))[None]

    def curvature(self, scores: np.ndarray, rows: slice, expected: bool) -> Curvature:
        means = np.exp(scores + self.counts.offset[rows])
        y = means if expected else self.counts.y[rows]
        if np.isinf(self.theta):
            return self.counts.weights[rows] * means, None
        bend = means * (1 + y / self.theta) / (1 + means / self.theta) ** 2
        return self.counts.weights[rows] * bend, None

    @cached_property
    def saturated_log_likelihood(self) -> float:
        y, theta = self.counts.values, self.theta
        each = xlogy(y, y) - gammaln(y + 1)
        if np.isinf(theta):
            each -= y
        else:
            each += gammaln(y + theta) - gammaln(theta)
            each -= y * np.log(y + theta) + theta * np.log1p(y / theta)
        return float(self.counts.frequencies @ each)
