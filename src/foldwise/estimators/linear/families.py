"""The likelihoods of the generalised linear models.

Scores have a line for each equation and a column for each of the ``rows``.
"""

from functools import cache, cached_property
from typing import Protocol

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, gammaln, softmax, xlogy

Curvature = tuple[np.ndarray, np.ndarray | None]


class Family(Protocol):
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


class Binomial(_Classes):
    n_equations = 1

    def __init__(self, positive: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(1.0 - 2.0 * positive, weights)
        self._signed_weights = self._labels * weights

    def cost(self, scores: np.ndarray, rows: slice) -> tuple[float, np.ndarray]:
        # Beyond ±700 the exponential overflows or turns subnormal, and the cost is linear or nil.
        wrongness = scores[0] * self._labels[rows]
        bounded = np.clip(wrongness, -700, 700)
        odds = np.exp(bounded)
        totals = 1 + odds
        costs = np.log(totals)  # log1p takes three times as long, for digits that a sum would lose
        if wrongness.max() > 700:
            costs += np.maximum(wrongness - 700, 0)
        odds /= totals
        odds *= self._signed_weights[rows]
        return float(costs @ self._weights[rows]), odds[None]

    def curvature(self, scores: np.ndarray, rows: slice, expected: bool) -> Curvature:
        odds = np.exp(-np.minimum(np.abs(scores), 200))
        return self._weights[rows] * odds / (1 + odds) ** 2, None


class Multinomial(_Classes):
    def __init__(self, labels: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(labels, weights)
        self.n_equations = int(labels.max()) + 1

    def cost(self, scores: np.ndarray, rows: slice) -> tuple[float, np.ndarray]:
        own, weights = (self._labels[rows], np.arange(scores.shape[1])), self._weights[rows]
        scores = scores - scores.max(axis=0)
        slopes = np.exp(scores)
        totals = slopes.sum(axis=0)
        slopes *= weights / totals
        slopes[own] -= weights
        return float((np.log(totals) - scores[own]) @ weights), slopes

    def curvature(self, scores: np.ndarray, rows: slice, expected: bool) -> Curvature:
        shares, weights = np.maximum(softmax(scores, axis=0), 1e-100), self._weights[rows]
        return weights * shares * (1 - shares), np.sqrt(weights) * shares


class Counts:
    """Observed counts with their offsets, and the sums over them that no fit changes."""

    def __init__(self, y: np.ndarray, offset: np.ndarray) -> None:
        self.y, self.offset = y, offset
        self.log_y = np.log(np.where(y > 0, y, 1))
        self.values, self.frequencies = np.unique(y, return_counts=True)

    def best_theta(self, means: np.ndarray, guess: float) -> float:
        """Return the likeliest θ for these means: infinite unless counts vary more than Poisson."""
        y = self.y
        excess = np.sum((y - means) ** 2 - y)
        if np.isinf(guess):
            if excess <= 0:
                return np.inf
            guess = float(means @ means / excess)

        @cache
        def slope(log_theta: float) -> float:
            theta = np.exp(log_theta)
            gammas = self.frequencies @ (digamma(self.values + theta) - digamma(theta))
            return gammas + np.sum((means - y) / (theta + means) - np.log1p(means / theta))

        ceiling = np.log(1e6 * max(y.mean(), 1))  # beyond it, the slope is rounding noise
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
        self.total_weight = float(len(counts.y))
        mean = float(counts.y.mean())
        self.scale = mean / (1 + mean / theta)

    def cost(self, scores: np.ndarray, rows: slice) -> tuple[float, np.ndarray]:
        y, log_means = self.counts.y[rows], scores[0] + self.counts.offset[rows]
        means = np.exp(log_means)
        excess = means - y
        if np.isinf(theta := self.theta):
            return float(y @ (self.counts.log_y[rows] - log_means) + excess.sum()), excess[None]
        # In this form no two large numbers cancel, whether the counts are huge or θ is.
        cost = y @ (np.log1p(theta / (means + 1e-200)) - np.log1p(theta / (y + 1e-200)))
        cost += theta * np.log1p(excess / (y + theta)).sum()
        return float(cost), (excess / (1 + means / theta))[None]

    def curvature(self, scores: np.ndarray, rows: slice, expected: bool) -> Curvature:
        means = np.exp(scores + self.counts.offset[rows])
        y = means if expected else self.counts.y[rows]
        return means * (1 + y / self.theta) / (1 + means / self.theta) ** 2, None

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
