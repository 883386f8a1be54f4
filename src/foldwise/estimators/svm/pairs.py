"""Fit a machine for every pair of classes. Small pairs, however many, take one compiled loop."""

from collections.abc import Iterator

import numpy as np

from foldwise.estimators.compiled import compiled
from foldwise.estimators.svm.dual import (
    STEPS_PER_ROW,
    WORKING_SET,
    DualProblem,
    DualSolution,
    is_feasible,
    solve_dual,
    survey,
)
from foldwise.estimators.svm.gram import Gram, add_rows, gather, rounding_error
from foldwise.estimators.svm.one_vs_one import pair_index
from foldwise.estimators.svm.smo import improve

TILE_ROWS = 256
ROUNDS = 20  # a small pair that needs more is left to the general solver


def solve_pairs(
    gram: Gram, y: np.ndarray, costs: np.ndarray, tol: float, max_iter: int
) -> DualSolution:
    """Solve every pair, for rows in the order of their classes. A row with no cost plays no part.

    A class with no such rows loses each of its pairs, by an infinite intercept.
    """
    n_classes, rows = int(y[-1]) + 1, costs.nonzero()[0]
    counts = np.bincount(y[rows], minlength=n_classes)
    starts = np.r_[0, counts.cumsum()]
    first, second = np.triu_indices(n_classes, 1)
    coefs = np.zeros((n_classes - 1, len(y)))
    found = DualSolution(coefs, np.where(counts[first] > 0, np.inf, -np.inf))
    pending = (counts[first] > 0) & (counts[second] > 0)
    small = pending & (counts[first] + counts[second] <= WORKING_SET)
    pairs = np.column_stack([first[small], second[small]])
    for kernel, places, tile in _tiles(gram, y, rows, pairs):
        problem = rows, starts, costs, gram.sizes, gram.shifts, tol, max_iter
        steps = _solve_small(kernel, places, tile, *problem, coefs, found.intercepts, pending)
        found.steps = max(found.steps, steps)
    for pair in pending.nonzero()[0]:
        a, b = first[pair], second[pair]
        own = np.r_[rows[starts[a] : starts[a + 1]], rows[starts[b] : starts[b + 1]]]
        signs = np.where(y[own] == a, 1.0, -1.0)
        low, high = np.minimum(signs * costs[own], 0), np.maximum(signs * costs[own], 0)
        one = solve_dual(gram, DualProblem(own, signs, low, high), tol, max_iter)
        coefs[np.where(signs > 0, b - 1, a), own] = one.coefs[0]
        found.intercepts[pair] = one.intercepts[0]
        found.steps = max(found.steps, one.steps)
        found.converged &= one.converged
        found.precise |= one.precise
    if n_classes == 2:  # scikit-learn makes a lone decision positive for the second class
        found.coefs, found.intercepts = -coefs, -found.intercepts
    return found


def _tiles(
    gram: Gram, y: np.ndarray, rows: np.ndarray, pairs: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield a block of the kernel, each row's place in it, and the pairs that it serves."""
    if not len(pairs):
        return
    if gram.matrix is not None:
        yield gram.matrix, np.arange(len(y)), pairs
        return
    groups = np.bincount(y[rows]).cumsum()[pairs] // TILE_ROWS
    tiles = groups[:, 0] * len(y) + groups[:, 1]
    order = tiles.argsort()
    for tile in np.split(pairs[order], np.diff(tiles[order]).nonzero()[0] + 1):
        members, places = rows[np.isin(y[rows], tile)], np.zeros(len(y), np.intp)
        places[members] = np.arange(len(members))
        yield gram.among(members), places, tile


@compiled()
def _solve_small(
    kernel: np.ndarray,
    places: np.ndarray,
    pairs: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    costs: np.ndarray,
    sizes: np.ndarray,
    shifts: np.ndarray,
    tol: float,
    max_iter: int,
    coefs: np.ndarray,
    intercepts: np.ndarray,
    pending: np.ndarray,
) -> int:
    """Fill in the pairs that reach their optimum in single precision. Return the most steps."""
    most = 0
    for a, b in pairs:
        n_first = starts[a + 1] - starts[a]
        n = n_first + starts[b + 1] - starts[b]
        own, at = np.empty(n, np.intp), np.empty(n, np.intp)
        signs, low, high, own_sizes = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
        for i in range(n):
            row = own[i] = rows[starts[a] + i if i < n_first else starts[b] + i - n_first]
            signs[i], at[i], own_sizes[i] = 1.0 if i < n_first else -1.0, places[row], sizes[row]
            low[i], high[i] = min(signs[i] * costs[row], 0.0), max(signs[i] * costs[row], 0.0)
        block = gather(kernel, at)
        found, intercept, steps = _solve_block(block, signs, low, high, own_sizes, tol, max_iter)
        if np.isnan(intercept):
            continue
        for i in range(n):
            coefs[b - 1 if i < n_first else a, own[i]] = found[i]
            intercept -= found[i] * shifts[own[i]]
        pair = pair_index(a, b, len(starts) - 1)
        intercepts[pair], pending[pair], most = intercept, False, max(most, steps)
    return most


@compiled()
def _solve_block(
    kernel: np.ndarray,
    signs: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    sizes: np.ndarray,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, float, int]:
    """Return coefficients, an intercept and the steps. The intercept is NaN unless optimal."""
    n = len(signs)
    coefs, gains, costs, every = np.zeros(n), np.empty(n), np.empty(n), np.arange(n)
    residuals, rounded, intercept, steps = signs.copy(), np.empty(n, np.float32), 0.0, 0
    for _ in range(ROUNDS):
        for i in range(n):
            rounded[i] = residuals[i] - intercept
        allowed = min(STEPS_PER_ROW * WORKING_SET, max_iter - steps)
        steps += improve(kernel, rounded, coefs, low, high, 0.0, 0.9 * tol, allowed)
        if rounding_error(sizes, coefs) > tol / 2:
            break
        residuals = add_rows(kernel, every, -coefs, signs.copy())
        top, bottom, intercept = survey(residuals, coefs, low, high, 0.0, gains, costs)
        if top - bottom < tol and is_feasible(coefs, low, high):
            return coefs, intercept, steps
    return coefs, np.nan, steps
