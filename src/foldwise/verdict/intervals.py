"""Scores on held-out rows, with 95% intervals."""

from collections.abc import Iterable

import numpy as np
from scipy.special import betaincinv, stdtrit

from foldwise.core.prediction import Prediction
from foldwise.core.records import Estimate
from foldwise.metrics import Metric
from foldwise.metrics.noise import Noise

MIN_CLUSTERS = 5
# The folds' models share training rows, so their errors are not independent.
OVERLAP = 1.2


def estimate(
    metrics: Iterable[Metric],
    noise: Noise,
    prediction: Prediction,
    corrections: dict[str, float] | None = None,
) -> dict[str, Estimate]:
    """``corrections`` are added to the scores, by metric. Undefined scores are left out."""
    given, found = noise.given(prediction), {}
    for metric in metrics:
        score = metric.compute(given)
        if np.isfinite(score.value):
            value = score.value + (corrections or {}).get(metric.name, 0)
            value = max(value, 0.0) if metric.kind in ("share", "loss") else value
            found[metric.name] = interval(metric, value, noise.sums(score), noise)
    return found


def interval(metric: Metric, value: float, sums: np.ndarray, noise: Noise) -> Estimate:
    """``sums`` holds each cluster's influence, so that groups, copies and stretches count once."""
    if noise.count < MIN_CLUSTERS:
        return Estimate(value=value, low=None, high=None)
    variance = noise.variance(sums) * (OVERLAP if noise.held.folds.any() else 1)
    quantile = float(stdtrit(noise.count - 1, 0.975))
    if metric.kind == "share":
        low, high = share_interval(value, variance, noise.cases(metric), quantile)
    elif metric.kind == "score":
        low, high = value - quantile * variance**0.5, value + quantile * variance**0.5
    else:
        low, high = _loss_interval(metric.error(value), variance, quantile)
        low, high = (low, high) if metric.kind == "loss" else (1 - high, 1 - low)
    return Estimate(value=value, low=low, high=high)


def share_interval(
    value: float, variance: float, cases: float, quantile: float
) -> tuple[float, float]:
    """Korn and Graubard's: a binomial interval at the effective number of rows."""
    value = min(max(value, 0), 1)
    effective = value * (1 - value) / variance if variance > 1e-20 and 0 < value < 1 else cases
    size = effective * (1.96 / quantile) ** 2
    hits, misses = size * value, size * (1 - value)
    low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1.0
    return float(low), float(high)


def _loss_interval(loss: float, variance: float, quantile: float) -> tuple[float, float]:
    """Losses are skewed, and nearer to normal on a log scale."""
    factor = float(np.exp(min(quantile * np.sqrt(variance) / loss, 50))) if loss > 0 else 1.0
    return loss / factor, loss * factor
