"""Which candidates can be told from the best."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

LEVEL = 0.05


def corrected_t_test(differences: np.ndarray, test_to_train: float) -> float:
    """Two-sided p-value of Nadeau and Bengio's test, which allows for overlapping folds."""
    differences = differences[np.isfinite(differences)]
    count = len(differences)
    if count < 2 or not differences.any():
        return 1.0
    variance = (1 / count + test_to_train) * differences.var(ddof=1)
    if variance == 0:
        return 0.0
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / np.sqrt(variance)))


def adjust(p_values: Sequence[float]) -> np.ndarray:
    """Benjamini and Hochberg's adjustment.

    Holm's would leave almost no power with five folds and a hundred candidates, and would then
    name a poor model as the simplest that is as good as the best.
    """
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values)[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def compare_with_best(
    scores: dict[int, list[float]], best: int, test_to_train: float
) -> dict[int, float]:
    """Adjusted p-values of all but the best."""
    others = [index for index in scores if index != best]
    raw = []
    for index in others:
        # Differences at the level of rounding are steady across folds, yet mean nothing.
        same = np.isclose(scores[best], scores[index], rtol=1e-9, atol=0)
        differences = np.where(same, 0, np.subtract(scores[best], scores[index]))
        raw.append(corrected_t_test(differences, test_to_train))
    return dict(zip(others, adjust(raw).tolist(), strict=True))
