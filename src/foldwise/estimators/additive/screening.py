"""Quick scores of columns and pairs, from histograms of the residuals."""

import numpy as np

from foldwise.estimators.compiled import compiled

from .banded import FAST
from .columns import BinnedColumn
from .newton import Fit

PAIR_BINS = (2, 4, 8, 32)
COLUMN_BINS = 8
CELLS_AT_ONCE = 100_000


def score_pairs(fit: Fit, columns: list[BinnedColumn], pairs: np.ndarray) -> np.ndarray:
    """About the log Bayes factor of each pair of positions in ``columns``, at its best scale."""
    derivatives = fit.derivatives()
    scores = [
        _score_cells(_bin_rows(fit, columns, most), pairs, *derivatives) for most in PAIR_BINS
    ]
    return np.max(scores, axis=0)


def score_columns(fit: Fit, columns: list[BinnedColumn]) -> np.ndarray:
    """About the log Bayes factor of each column, as a trend or as unrelated bins."""
    residuals, curvatures = fit.derivatives()
    bins = _bin_rows(fit, columns, COLUMN_BINS)
    trends = np.empty(len(columns))
    step = max(CELLS_AT_ONCE // bins.shape[1], 1)
    for part in (slice(start, start + step) for start in range(0, len(bins), step)):
        centred = bins[part] - np.average(bins[part], axis=1, weights=fit.weights, keepdims=True)
        squares = (centred @ residuals.T) ** 2 / (centred**2 @ curvatures.T + 1e-300)
        trends[part] = _evidence(squares.sum(axis=1) - len(residuals), float(len(residuals)))
    bins = np.vstack([bins, np.zeros_like(bins[0])])
    alone = np.column_stack([np.arange(len(columns)), np.full(len(columns), len(columns))])
    return np.maximum(trends, _score_cells(bins, alone, residuals, curvatures))


def _bin_rows(fit: Fit, columns: list[BinnedColumn], most: int) -> np.ndarray:
    """Number each column's rows by level, or by which of ``most`` quantiles they are in."""
    bins = np.empty((len(columns), len(fit.weights)), np.uint32)
    for line, column in zip(bins, columns, strict=True):
        nodes = np.arange(len(column.shares))
        if not column.is_category and len(column.knots) > most:
            nodes = np.append(column.ranks * (most - 1e-6), most).astype(np.intp)
        line[:] = nodes[(fit.positions[column.index] + 0.5).astype(np.intp)]
    return bins


def _score_cells(
    bins: np.ndarray, pairs: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray
) -> np.ndarray:
    sizes = bins.max(axis=1).astype(np.intp) + 1
    return _evidence(*_excesses(bins, sizes, pairs, residuals, curvatures))


def _evidence(excess: np.ndarray, freedom: np.ndarray | float) -> np.ndarray:
    """The log Bayes factor of a chi-squared statistic that lies ``excess`` above its mean."""
    ratio = np.maximum(excess / freedom, 0)
    return freedom * (ratio - np.log1p(ratio)) / 2 + np.minimum(excess, 0) / np.sqrt(freedom)


@compiled(**FAST)
def _excesses(
    bins: np.ndarray,
    sizes: np.ndarray,
    pairs: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """How far the cells' residuals exceed noise, and their freedom. Thin cells count for less."""
    excess, freedom = np.zeros(len(pairs)), np.zeros(len(pairs))
    for p in range(len(pairs)):
        first, second, width = bins[pairs[p, 0]], bins[pairs[p, 1]], sizes[pairs[p, 1]]
        for k in range(len(residuals)):
            sums, total = np.zeros((sizes[pairs[p, 0]] * width, 2)), 1e-100
            for i in range(len(first)):
                at = np.uint64(first[i] * width + second[i])
                sums[at, 0] += residuals[k, i]
                sums[at, 1] += curvatures[k, i]
                total += curvatures[k, i]
            for cell in range(len(sums)):
                weight = sums[cell, 1] + 1e-100
                damping = 1 / (weight + total / len(sums))
                excess[p] += (sums[cell, 0] ** 2 - weight) * damping
                freedom[p] += (weight * damping) ** 2
    return excess, freedom
