"""Taking the luck of the choice out of the winner's cross-validated scores.

This is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018): choose again
on resampled rows, and score each choice on the rows left out. Scores under resampling come from
the rows' influence, which is exact for means and close for the others.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from foldwise.core.prediction import Prediction
from foldwise.metrics import Metric
from foldwise.metrics.losses import squared_errors
from foldwise.search.select import Selector
from foldwise.verdict.intervals import MIN_CLUSTERS

RESAMPLES = 400
# A loss this many times the winner's is huge on a few rows, and would win whenever they are out.
MAX_LOSS_RATIO = 2
# In standard errors. Rivals may be far worse by a metric that played no part in the choice.
MAX_SIDE_CORRECTION = 1.0


def corrections(
    selector: Selector,
    winner: int,
    predictions: Mapping[int, Prediction],
    metrics: Iterable[Metric],
) -> dict[str, float]:
    """What to add to each of the winner's scores. It never improves one."""
    noise, ranking = selector.noise, selector.metric
    if len(selector.pool) < 2 or noise.count < MIN_CLUSTERS:
        return {}
    draws = np.random.default_rng(0).integers(noise.count, size=(RESAMPLES, noise.count))
    counts = np.array([np.bincount(draw, minlength=noise.count) for draw in draws])
    counts = counts[(counts == 0).any(axis=1)]
    left_out = (counts == 0) * noise.count / (counts == 0).sum(axis=1, keepdims=True)
    chosen = _choices(selector, winner, counts)

    found = {}
    for metric in metrics:
        scores = {
            n: metric.compute(noise.given(predictions[n])) for n in {winner, *chosen.tolist()}
        }
        sums = {n: noise.sums(score) for n, score in scores.items()}
        changes = [
            scores[n].value
            - scores[winner].value
            + left_out[chosen == n] @ (sums[n] - sums[winner])
            for n in sorted(scores)
        ]
        loss = -metric.sign * np.nan_to_num(np.concatenate(changes)).mean()
        is_ranking = metric is ranking or (metric.row_losses or 0) is ranking.row_losses
        most = np.inf if is_ranking else MAX_SIDE_CORRECTION * noise.variance(sums[winner]) ** 0.5
        found[metric.name] = -metric.sign * float(np.clip(loss, 0, most))
    return _consistent(found, metrics, selector, predictions[winner])


def _choices(selector: Selector, winner: int, counts: np.ndarray) -> np.ndarray:
    metric = selector.metric
    influence = np.array([selector.influence(index) for index in selector.pool])
    scores = selector.scores + (counts - 1) @ influence.T
    if metric.row_losses:
        errors = np.array([metric.error(metric.sign * score) for score in selector.scores])
        scores[:, errors > MAX_LOSS_RATIO * errors[selector.pool.index(winner)]] = -np.inf
    return np.array([selector.choose(row) for row in scores])


def _consistent(
    found: dict[str, float], metrics: Iterable[Metric], selector: Selector, prediction: Prediction
) -> dict[str, float]:
    """RMSE and R² must follow from the corrected MSE."""
    if "mse" not in found:
        return found
    given = selector.noise.given(prediction)
    errors = squared_errors(given)
    return found | {
        metric.name: metric.summary(errors + found["mse"], given).value
        - metric.compute(given).value
        for metric in metrics
        if metric.row_losses is squared_errors
    }
