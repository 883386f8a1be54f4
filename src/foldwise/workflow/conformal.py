"""Intervals for single predictions, from the errors on held-out rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.core.errors import FoldwiseError

MAX_STRATA, ROWS_A_STRATUM = 4, 120
MAX_KNOTS, ROWS_A_KNOT = 10, 40
MAX_QUANTILES = 500


@dataclass(frozen=True)
class Conformal:
    """Errors are measured in units of their typical size, which follows the prediction.

    ``typical`` holds predictions and, below them, the mean error there. Each stratum of the
    predictions, between ``edges``, has its own ``quantiles``: shares and, below them, errors.
    """

    typical: np.ndarray
    edges: np.ndarray
    quantiles: list[np.ndarray]
    floor: float

    @classmethod
    def learn(cls, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        errors = np.abs(y - predicted)
        knot = _cuts(predicted, min(MAX_KNOTS, len(y) // ROWS_A_KNOT)).searchsorted(predicted)
        knot = np.unique(knot, return_inverse=True)[1]
        typical = np.array([np.bincount(knot, a) / np.bincount(knot) for a in (predicted, errors)])
        typical[1] = np.maximum(typical[1], 0.01 * errors.mean() or 1)
        relative = errors / np.interp(predicted, *typical)
        edges = _cuts(predicted, min(MAX_STRATA, int(weights.sum()) // ROWS_A_STRATUM))
        strata = [edges.searchsorted(predicted) == n for n in range(len(edges) + 1)]
        quantiles = [_quantiles(relative[rows], weights[rows]) for rows in strata]
        return cls(typical, edges, quantiles, 0.0 if y.min() >= 0 else -np.inf)

    def interval(self, predicted: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        highest = min(shares[-1] for shares, _ in self.quantiles)
        if not 0 < level <= highest:
            raise FoldwiseError(
                f"The level of an interval must be above 0 and, with the rows that this model was "
                f"checked on, at most {np.floor(highest * 1000) / 1000:g}. It is {level:g}."
            )
        factors = np.array([np.interp(level, *quantiles) for quantiles in self.quantiles])
        half = factors[self.edges.searchsorted(predicted)] * np.interp(predicted, *self.typical)
        return np.maximum(predicted - half, np.minimum(self.floor, predicted)), predicted + half


def _cuts(values: np.ndarray, parts: int) -> np.ndarray:
    """Edges of up to this many parts of similar size. Ties stay together, and none is tiny."""
    ordered = np.sort(values)
    edges = np.unique(ordered[np.arange(1, parts) * len(values) // max(parts, 1)])
    kept, start, least = [], 0, len(values) / max(2 * parts, 1)
    for edge, end in zip(edges, ordered.searchsorted(edges, "right"), strict=True):
        if min(end - start, len(values) - end) >= least:
            kept.append(edge)
            start = end
    return np.array(kept)


def _quantiles(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The new row counts as one more, which is what makes the coverage hold with few rows."""
    order = np.argsort(errors)
    shares = np.cumsum(weights[order]) / (weights.sum() + 1)
    # Evenly spaced in the logarithm of the share that is left, so the tail keeps its detail.
    kept = len(errors) - np.geomspace(1, len(errors), MAX_QUANTILES).round().astype(np.intp)
    return np.array([shares, errors[order]])[:, np.unique(kept)]
