"""Symmetric banded matrices, stored so that ``band[i, d]`` is the entry in row i, column i + d.

Indices are unsigned, which spares Numba its test for negative ones and lets it vectorise.
"""

import numpy as np
from numba import uint64

from foldwise.estimators.compiled import compiled

FAST = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
ONE = uint64(1)


@compiled(**FAST)
def add_contrasts(band: np.ndarray, places: np.ndarray, factors: np.ndarray) -> None:
    """Add the quadratic form that is a sum of squared contrasts."""
    for row in range(len(places)):
        for a in range(places.shape[1]):
            for b in range(places.shape[1]):
                apart = places[row, b] - places[row, a]
                if apart >= 0:
                    band[places[row, a], apart] += factors[row, a] * factors[row, b]


@compiled(**FAST)
def factorize(bands: np.ndarray) -> float:
    """Replace each matrix by L D Lᵀ, with 1 / D first, and return the sum of log determinants."""
    size, width, total = uint64(bands.shape[1]), uint64(bands.shape[2]), 0.0
    line = np.empty(bands.shape[2])
    for k in range(len(bands)):
        band = bands[k]
        for i in range(size):
            reach = min(width, size - i)
            for d in range(reach):
                line[d] = band[i, d]
            total += np.log(line[0])
            inverse = band[i, 0] = 1 / line[0]
            for d in range(ONE, reach):
                ratio = band[i, d] = line[d] * inverse
                for e in range(reach - d):
                    band[i + d, e] -= ratio * line[d + e]
    return total


@compiled(**FAST)
def solve(factors: np.ndarray, given: np.ndarray, out: np.ndarray, start: int) -> None:
    """Solve each factorised system for its line of ``given``, from position ``start`` on."""
    size, width = uint64(factors.shape[1]), uint64(factors.shape[2])
    for k in range(len(factors)):
        factor, right, x = factors[k], given[k, start:], out[k, start:]
        for i in range(size):
            x[i] = right[i]
        for i in range(size):
            value = x[i]
            for d in range(ONE, min(width, size - i)):
                x[i + d] -= factor[i, d] * value
        for back in range(size):
            i = size - ONE - back
            value = x[i] * factor[i, 0]
            for d in range(ONE, min(width, size - i)):
                value -= factor[i, d] * x[i + d]
            x[i] = value


@compiled(**FAST)
def contrast_variances(factors: np.ndarray, places: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Each contrast's variance under the inverse matrices, summed over the matrices.

    Takahashi's recursion gives the entries of an inverse within the band, and no more are needed.
    """
    size, width = uint64(factors.shape[1]), uint64(factors.shape[2])
    middle = width - ONE
    inverse = np.zeros((factors.shape[1], 2 * factors.shape[2] - 1))
    line, variances = np.empty(factors.shape[2]), np.zeros(len(places))
    for k in range(len(factors)):
        factor = factors[k]
        for back in range(size):
            i = size - ONE - back
            reach = min(width, size - i)
            for e in range(reach):
                line[e] = 0.0
            for d in range(ONE, reach):
                ratio = factor[i, d]
                for e in range(ONE, reach):
                    line[e] -= ratio * inverse[i + d, middle - d + e]
            diagonal = factor[i, 0]
            for d in range(ONE, reach):
                diagonal -= factor[i, d] * line[d]
                inverse[i, middle + d] = inverse[i + d, middle - d] = line[d]
            inverse[i, middle] = diagonal
        for row in range(len(places)):
            for a in range(places.shape[1]):
                for b in range(places.shape[1]):
                    offset = factors.shape[2] - 1 + places[row, b] - places[row, a]
                    variances[row] += by[row, a] * by[row, b] * inverse[places[row, a], offset]
    return variances
