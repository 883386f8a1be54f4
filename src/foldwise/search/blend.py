"""Choosing a small weighted mean of the best candidates, on their out-of-fold predictions."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from foldwise.core.prediction import Prediction, concatenate
from foldwise.core.records import Trial
from foldwise.metrics import Metric
from foldwise.metrics.losses import SMALLEST_PROBABILITY, poisson_deviances, truth_probabilities
from foldwise.workflow.model import weighted_mean
from foldwise.workflow.out_of_fold import FoldRows

MAX_MEMBERS, MAX_OF_A_FAMILY, STEPS = 5, 8, 20
MAX_ROWS = 20_000
# A member must lower the loss by this share to be worth its time in every prediction.
MIN_GAIN = 0.0005
Loss = Callable[[np.ndarray], np.ndarray]


def choose_blend(
    trials: Sequence[Trial], predictions: Mapping[int, Prediction], rows: FoldRows, metric: Metric
) -> tuple[dict[int, float], Prediction] | None:
    """Give the weights by trial, and predictions for each fold by a blend chosen without it."""
    is_classes = bool(rows.dataset.schema.classes)
    pool = [
        index
        for index, one in sorted(predictions.items())
        if trials[index].standing != "baseline"
        and (one.probabilities is not None or not is_classes)
    ]
    if not pool:
        return None
    families = [trials[index].model for index in pool]
    given = [rows.given(predictions[index]) for index in pool]
    parts = np.array([truth_probabilities(g) if is_classes else g.prediction.values for g in given])

    def weights_from(where: np.ndarray) -> dict[int, float]:
        if not len(where):
            return dict.fromkeys(pool, 1 / len(pool))
        where = where[:: -(-len(where) // MAX_ROWS)]
        chosen = _forward_selection(parts[:, where], families, _loss(rows, where, metric))
        return {pool[place]: weight for place, weight in chosen.items()}

    folds = []
    for others, own in rows.cross_fitting():
        weights = weights_from(others)
        folds.append(
            weighted_mean([predictions[n].take(own) for n in weights], [*weights.values()])
        )
    return weights_from(np.arange(parts.shape[1])), concatenate(folds)


def _loss(rows: FoldRows, where: np.ndarray, metric: Metric) -> Loss:
    """For classes it is the log loss whatever the metric, so the probabilities stay honest."""
    y, weights = rows.held.y[where], rows.held.weights
    shares = np.ones(len(where)) if weights is None else weights[where]
    if rows.dataset.schema.classes:
        return lambda chances: -np.log(np.maximum(chances, SMALLEST_PROBABILITY)) @ shares
    if metric.name == "deviance":
        return lambda values: poisson_deviances(y, values) @ shares
    if metric.name == "mae":
        return lambda values: np.abs(values - y) @ shares
    return lambda values: np.square(values - y) @ shares


def _forward_selection(parts: np.ndarray, families: list[str], loss: Loss) -> dict[int, float]:
    """Caruana's method: add, again and again, whichever member most improves the plain mean."""
    seen, places = Counter[str](), []
    for place in np.argsort(loss(parts), kind="stable").tolist():
        seen[families[place]] += 1
        places += [place] * (seen[families[place]] <= MAX_OF_A_FAMILY)
    parts, counts = parts[places], np.zeros(len(places))
    total, best = np.zeros(parts.shape[1]), (np.inf, counts)
    for step in range(1, STEPS + 1):
        is_full = np.count_nonzero(counts) == MAX_MEMBERS
        allowed = np.flatnonzero(counts) if is_full else np.arange(len(places))
        losses = loss((total + parts[allowed]) / step)
        losses *= 1 + MIN_GAIN * (np.count_nonzero(counts) + (counts[allowed] == 0))
        counts[allowed[losses.argmin()]] += 1
        total += parts[allowed[losses.argmin()]]
        if losses.min() < best[0]:
            best = (losses.min(), counts / step)
    return {places[n]: float(best[1][n]) for n in np.argsort(-best[1], kind="stable") if best[1][n]}
