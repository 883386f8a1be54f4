"""``cv_results_``, laid out as ``GridSearchCV`` lays it out."""

import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata


def tabulate_results(
    grid: list[dict[str, Any]],
    found: Sequence[Sequence[dict[str, float]]],
    scorers: Collection[str],
    sides: Collection[str],
) -> dict[str, Any]:
    """``found`` holds the scores and times of each candidate in each fold."""
    results: dict[str, Any] = {}

    def summarise(key: str, by_split: bool) -> np.ndarray:
        values = np.array([[fold[key] for fold in candidate] for candidate in found], dtype=float)
        if by_split:
            results.update({f"split{fold}_{key}": column for fold, column in enumerate(values.T)})
        results[f"mean_{key}"], results[f"std_{key}"] = values.mean(axis=1), values.std(axis=1)
        return results[f"mean_{key}"]

    for key in ("fit_time", "score_time"):
        summarise(key, by_split=False)
    for name in dict.fromkeys(name for params in grid for name in params):
        results[f"param_{name}"] = _column(name, grid)
    results["params"] = grid
    for name in scorers:
        for side in sides:
            means = summarise(f"{side}_{name}", by_split=True)
            if not np.isfinite(means).all():
                warnings.warn(f"Some {side} scores are non-finite: {means}", stacklevel=2)
            if side == "test":
                losses = np.where(np.isnan(means), np.inf, -means)
                results[f"rank_test_{name}"] = rankdata(losses, method="min").astype(np.int32)
    return results


def _column(name: str, grid: list[dict[str, Any]]) -> np.ma.MaskedArray:
    values = [params[name] for params in grid if name in params]
    numeric = all(isinstance(value, int | float | np.number | np.bool_) for value in values)
    column = np.ma.masked_all(len(grid), dtype=np.array(values).dtype if numeric else object)
    for index, params in enumerate(grid):
        if name in params:
            column[index] = params[name]
    return column
