"""Scores on held-out rows, with 95% intervals."""

from collections.abc import Iterable

import numpy as np
from scipy.special import betaincinv, stdtrit

from foldwise.core.formatting import rounded
from foldwise.core.prediction import Prediction
from foldwise.core.records import Estimate
from foldwise.metrics import METRICS, Metric
from foldwise.metrics.noise import Noise

MIN_CLUSTERS, MIN_CLUSTERS_FOR_A_TAIL = 5, 50
MAX_LOG_FACTOR = 50
# These numbers were set by simulation. The folds' models share training rows, so their errors are
# not independent; and a variance that rests on a few clusters is often too small.
OVERLAP, CONCENTRATION, MAX_CONCENTRATION = 1.05, 3, 0.15
# The least of a correction for luck that is taken to be real.
SURE_SHARE = 0.3
# An order that is nearly perfect on a few cases shows little variance, and proves as little.
MAX_ROWS_A_CASE = 6
# The upper limit of a loss rises by this many standard errors for each unit of its tail index
# beyond that of ordinary squared errors.
TAIL_ALLOWANCE, ORDINARY_TAIL, MAX_TAIL = 8, 0.36, 0.8


def estimate(
    metrics: Iterable[Metric],
    noise: Noise,
    prediction: Prediction,
    corrections: dict[str, float] | None = None,
) -> dict[str, Estimate]:
    """``corrections`` are added to the scores, by metric. Undefined scores are left out.

    A correction is itself uncertain, so the interval spans those with all and a part of it.
    """
    given, found = noise.given(prediction), {}
    for metric in metrics:
        score = metric.compute(given)
        if np.isfinite(score.value):
            value = score.value + (corrections or {}).get(metric.name, 0)
            value = max(value, 0.0) if metric.kind in ("share", "loss") else value
            low, high = None, None
            if noise.count >= MIN_CLUSTERS:
                sums = noise.sums(score)
                centres = {value, score.value + SURE_SHARE * (value - score.value)}
                ends = [end for one in centres for end in _interval(metric, one, sums, noise)]
                low, high = min(ends), max(ends)
            found[metric.name] = Estimate(value=value, low=low, high=high)
    return found


def with_interval(estimate: Estimate) -> str:
    """For a sentence, with the digits of the leaderboard."""
    value = rounded(estimate.value, 4)
    if estimate.low is None or estimate.high is None:
        return value
    return f"{value} (95% interval {rounded(estimate.low, 4)} to {rounded(estimate.high, 4)})"


def _interval(metric: Metric, value: float, sums: np.ndarray, noise: Noise) -> tuple[float, float]:
    """``sums`` holds each cluster's influence, so that groups, copies and stretches count once."""
    factor = (OVERLAP if noise.held.folds.any() else 1) + CONCENTRATION * _concentration(sums)
    variance = noise.variance(sums) * factor
    quantile, error = float(stdtrit(noise.count - 1, 0.975)), variance**0.5
    if metric.kind == "share":
        cases = noise.cases(metric)
        most = cases * MAX_ROWS_A_CASE
        is_defined = variance > 1e-20 and 0 < value < 1
        is_order = not metric.of_labels and metric.name in METRICS
        size = (
            min(value * (1 - value) / variance, most) if is_defined else most if is_order else cases
        )
        return _binomial_interval(min(value, 1), size * (1.96 / quantile) ** 2)
    if metric.kind == "score":
        return value - quantile * error, value + quantile * error
    # Losses are skewed, and nearer to normal on a log scale. With a heavy tail, most samples lack
    # the few rows that make much of the true loss, and so understate both it and its variance.
    loss = metric.error(value)
    allowance = TAIL_ALLOWANCE * max(_tail_index(-metric.sign * sums) - ORDINARY_TAIL, 0)
    steps = np.array([-quantile, quantile + allowance]) * (error / loss if loss > 0 else 0)
    low, high = (loss * np.exp(steps.clip(-MAX_LOG_FACTOR, MAX_LOG_FACTOR))).tolist()
    return (low, high) if metric.kind == "loss" else (1 - high, 1 - low)


def _concentration(sums: np.ndarray) -> float:
    """One over the number of clusters that, in effect, make up the variance."""
    shares = np.square(sums) / (sums @ sums or 1)
    return min(float(shares @ shares), MAX_CONCENTRATION)


def _binomial_interval(share: float, size: float) -> tuple[float, float]:
    """Jeffreys' at the effective number of rows, or the exact one for a share of 0 or 1."""
    if share in (0, 1):
        least = float(0.025 ** (1 / size))
        return (least, 1.0) if share else (0.0, 1 - least)
    low, high = betaincinv(size * share + 0.5, size * (1 - share) + 0.5, [0.025, 0.975])
    return min(float(low), share), max(float(high), share)


def _tail_index(losses: np.ndarray) -> float:
    """Hill's estimate, from the largest √n. Too few clusters tell nothing of a tail."""
    ordered = np.sort(losses - losses.min())[::-1]
    count = int(len(ordered) ** 0.5)
    if len(ordered) < MIN_CLUSTERS_FOR_A_TAIL or ordered[count] <= 0:
        return 0.0
    return min(float(np.log(ordered[:count] / ordered[count]).mean()), MAX_TAIL)
