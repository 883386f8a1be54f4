"""Comparing candidates row by row, on their out-of-fold predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit
from scipy.stats import false_discovery_control

from foldwise.core.prediction import Prediction
from foldwise.core.records import Contrast, Estimate
from foldwise.metrics import Metric
from foldwise.metrics.noise import Noise

LEVEL = 0.05
# The folds' models differ by the luck of their training rows too, which the rows' errors miss.
OVERLAP = 1.4
MIN_CLUSTERS, MIN_FOLD_CLUSTERS = 3, 4
SAME_PROBABILITY = 1e-3
# Unstable: on some fold its loss is this many times both its usual one and the other model's.
UNSTABLE_FOLD, UNSTABLE_MEAN = 10, 2


@dataclass(frozen=True)
class Gap:
    """How much more error one model has than another, whose own is ``base``."""

    value: float
    low: float
    high: float
    p_value: float
    base: float
    unstable: bool

    def contrast(self, metric: Metric, p_value: float | None = None) -> Contrast:
        """``p_value`` replaces its own, after an adjustment for many comparisons."""
        differs = (self.p_value if p_value is None else p_value) < LEVEL
        # Of a low score, such as an accuracy of 0.2, a share of the error would be much of it.
        scale = min(self.base, 1 - self.base) if metric.kind == "share" else self.base
        margin = metric.margin * scale
        outcome: Any = "undecided"
        if differs and self.value < 0:
            outcome = "better"
        elif self.high <= margin and not self.unstable:
            outcome = "as good"
        elif (differs and self.value > margin) or self.unstable:
            outcome = "worse"
        excess = None
        if self.base > 0:
            value, *ends = (part / self.base for part in (self.value, self.low, self.high))
            low, high = ends if np.isfinite(ends).all() else (None, None)
            excess = Estimate(value=value, low=low, high=high)
        return Contrast(outcome=outcome, excess=excess, unstable=self.unstable)


def gap(
    metric: Metric, noise: Noise, one: Prediction, other: Prediction, scores: tuple[float, float]
) -> Gap:
    """``scores`` are the two models', as the leaderboard has them."""
    value, base = metric.sign * (scores[1] - scores[0]), metric.error(scores[1])
    value = 0.0 if abs(value) <= 1e-9 * base else value
    if value == 0 and _is_same(one, other):
        return Gap(0, 0, 0, 1.0, base, False)
    if noise.count < MIN_CLUSTERS:
        return Gap(value, -np.inf, np.inf, 1.0, base, False)
    theirs = noise.influence(metric, other)
    low, high, p_value = _test(value, noise.influence(metric, one) - theirs, metric, noise)
    if metric.row_losses is None:
        return Gap(value, low, high, p_value, base, False)
    given = noise.given(one)
    losses, others = metric.row_losses(given), metric.row_losses(noise.given(other))
    if value > 0 and losses.max() > others.max():
        # A few huge errors swell the variance until nothing is significant. Capping them can only
        # help the model that made them, so if it is still worse, it is worse.
        capped = metric.summary(np.minimum(losses, others.max()), given)
        least = metric.sign * (metric.summary(others, given).value - capped.value)
        if least > 0:
            floor, _, chance = _test(least, noise.sums(capped) - theirs, metric, noise)
            low, p_value = max(low, min(floor, value)), min(p_value, chance)
    return Gap(value, low, high, p_value, base, _is_unstable(losses, others, noise.held.folds))


def _is_same(one: Prediction, other: Prediction) -> bool:
    """Many different probabilities that agree, as two solvers' do, come from the same model."""
    mine, theirs = one.probabilities, other.probabilities
    if mine is None or theirs is None or len(np.unique(mine[:, 0])) < len(mine) / 4:
        return False
    return bool(np.allclose(mine, theirs, rtol=0, atol=SAME_PROBABILITY))


def _test(
    value: float, sums: np.ndarray, metric: Metric, noise: Noise
) -> tuple[float, float, float]:
    """A 95% interval and a two-sided p-value, by Student's t over the clusters."""
    factor = OVERLAP if noise.held.folds.any() else 1.0
    if metric.row_losses is None:
        # Such a score is centred on each class of each fold, which hides much of the variance
        # where a fold has only a few clusters.
        size = len(np.unique(noise.cluster[noise.held.folds == noise.held.folds[0]]))
        factor /= (1 - 2 / max(size, MIN_FOLD_CLUSTERS)) ** 2
    error = np.sqrt(factor * noise.variance(sums) + noise.unseen(metric))
    freedom = noise.count - 1
    margin = float(stdtrit(freedom, 1 - LEVEL / 2) * error)
    p_value = 2 * stdtr(freedom, -abs(value) / error) if error > 0 else float(value == 0)
    return value - margin, value + margin, float(p_value)


def _is_unstable(losses: np.ndarray, others: np.ndarray, folds: np.ndarray) -> bool:
    own, theirs = (np.bincount(folds, part) / np.bincount(folds) for part in (losses, others))
    usual = np.maximum(theirs, max(np.median(own), theirs.mean()))
    return bool((own > UNSTABLE_FOLD * usual).any() and own.mean() > UNSTABLE_MEAN * theirs.mean())


def adjusted(gaps: dict[int, Gap]) -> dict[int, float]:
    """Benjamini and Hochberg's p-values. Holm's would leave little power among a hundred."""
    raw = [one.p_value for one in gaps.values()]
    return dict(zip(gaps, false_discovery_control(raw).tolist() if raw else [], strict=True))
