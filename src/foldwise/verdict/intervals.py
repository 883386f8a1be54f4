"""Scores on held-out rows, with 95% intervals."""

import numpy as np
from scipy.special import betaincinv, stdtrit

from foldwise.core.dataset import Schema
from foldwise.core.prediction import Prediction
from foldwise.core.records import Estimate, HeldOut
from foldwise.metrics import METRICS, mean_and_std, metrics_for, score, score_all

JACKKNIFE_PARTS = 50


def estimate(held: HeldOut, schema: Schema) -> dict[str, Estimate]:
    """The variance comes from a jackknife over blocks, so groups and copies count once."""
    names = metrics_for(schema.task)
    blocks = np.unique(held.blocks, return_inverse=True)[1]
    units = int(blocks.max()) + 1
    count = min(units, JACKKNIFE_PARTS if len(blocks) < 50_000 else 20)
    part = np.random.default_rng(0).permutation(units)[blocks] % count
    values = _scores(held, np.ones(len(part), dtype=bool), schema)
    if count < 3:
        variances = np.full(len(names), np.nan)
    else:
        without = np.array([_scores(held, part != number, schema) for number in range(count)])
        variances = (count - 1) * without.var(axis=0)
    rounds = int(held.rounds.max()) + 1
    if rounds > 1:
        # The rounds' models share training rows: Nadeau and Bengio's allowance for that.
        variances *= 1 + rounds / (rounds - 1)
    # Where the rows show no variation to go by, a class score rests on its rarest class.
    rarest = min(units, np.unique(held.y, return_counts=True)[1].min())
    return {
        name: _interval(name, value, variance, count, units if name == "accuracy" else rarest)
        for name, value, variance in zip(names, values.tolist(), variances.tolist(), strict=True)
        if np.isfinite(value)
    }


def _scores(held: HeldOut, kept: np.ndarray, schema: Schema) -> np.ndarray:
    """Pool the rounds, except for AUC: different models' scores are not on one scale."""
    prediction = Prediction(held.values, held.scores, held.probabilities)
    pooled = score_all(held.y[kept], prediction.take(kept), schema)
    if "roc_auc" in pooled and held.rounds.max() > 0:
        masks = [kept & (held.rounds == number) for number in np.unique(held.rounds[kept])]
        each = [score("roc_auc", held.y[mask], prediction.take(mask), schema) for mask in masks]
        pooled["roc_auc"] = mean_and_std(each)[0]
    return np.array(list(pooled.values()))


def _interval(name: str, value: float, variance: float, parts: int, units: int) -> Estimate:
    if not np.isfinite(variance):
        return Estimate(value=value, low=None, high=None)
    quantile = float(stdtrit(parts - 1, 0.975))
    if METRICS[name].kind == "share":
        # Korn and Graubard: Clopper-Pearson at the effective sample size. A perfect score on
        # few rows then still has a width.
        effective = value * (1 - value) / variance if variance > 1e-20 and 0 < value < 1 else units
        size = effective * (1.96 / quantile) ** 2
        hits, misses = size * value, size * (1 - value)
        low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0.0
        high = betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1.0
        return Estimate(value=value, low=float(low), high=float(high))
    # Losses are skewed, and nearer to normal on a log scale.
    loss = value if METRICS[name].kind == "loss" else 1 - value
    factor = float(np.exp(min(quantile * np.sqrt(variance) / loss, 50))) if loss > 0 else 1.0
    if METRICS[name].kind == "loss":
        return Estimate(value=value, low=loss / factor, high=loss * factor)
    return Estimate(value=value, low=1 - loss * factor, high=1 - loss / factor)
