"""Ranking and choosing, by cross-validation scores alone."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.records import Trial
from foldwise.metrics import METRICS, mean_and_std


def merit(trial: Trial, metric: str) -> float:
    """The mean score, with higher better."""
    if not trial.scored:
        return -np.inf
    return METRICS[metric].sign * mean_and_std(trial.scores[metric])[0]


def rank(trials: Sequence[Trial], metric: str) -> list[int]:
    """Best first. Of equals, the simpler comes first."""
    keys = [(-merit(trial, metric), trial.complexity, trial.name) for trial in trials]
    return sorted(range(len(trials)), key=keys.__getitem__)


def eligible(trials: Sequence[Trial], metric: str) -> list[int]:
    """Those that may win, best first. A yardstick may when it stands alone."""
    scored = [index for index in rank(trials, metric) if trials[index].scored]
    return [index for index in scored if trials[index].standing != "yardstick"] or scored


def simplest(trials: Sequence[Trial], ranked: Sequence[int]) -> int:
    return min(ranked, key=lambda index: trials[index].complexity)


def choose(trials: Sequence[Trial], metric: str, rule: str) -> int | None:
    ranked = eligible(trials, metric)
    if not ranked or rule == "best":
        return ranked[0] if ranked else None
    best: Trial = trials[ranked[0]]
    folds = np.count_nonzero(np.isfinite(best.scores[metric]))
    error = mean_and_std(best.scores[metric])[1] / max(int(folds) - 1, 1) ** 0.5
    floor = merit(best, metric) - error
    return simplest(trials, [index for index in ranked if merit(trials[index], metric) >= floor])


def best_of_each_family(trials: Sequence[Trial], metric: str, winner: int) -> dict[str, int]:
    best = {trials[winner].model: winner}
    for index in rank(trials, metric):
        if trials[index].scored:
            best.setdefault(trials[index].model, index)
    return best
