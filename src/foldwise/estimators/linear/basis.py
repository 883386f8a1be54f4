"""Polynomial bases, and exact changes between them and plain monomials.

A *recurrence* is an array (3, degree, columns) of shifts, lags and gains that defines each
column's polynomials: ``p[0] = 1`` and ``p[k+1] = ((x - shift[k]) p[k] - lag[k] p[k-1]) gain[k]``.
A term of the basis is a product of these, as a monomial is a product of powers.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from foldwise.core.errors import FoldwiseError
from foldwise.estimators.linear.blocks import BLOCK_CELLS, Blocks
from foldwise.estimators.linear.rows import WeightedRows
from foldwise.estimators.linear.terms import count_terms, list_divisors, list_runs, list_terms

EPS = float(np.finfo(float).eps)
_LARGEST_DENSE = 300


class Basis(NamedTuple):
    """Polynomials that are orthonormal, column by column, on the weighted training rows.

    ``live`` lists the terms worth fitting. It leaves out powers that a column has too few
    values for, and ``empty`` terms: products of columns that are never non-zero together.
    """

    recurrence: np.ndarray
    live: np.ndarray
    empty: np.ndarray


def require_finite(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise FoldwiseError(
            "The values or their polynomial terms are too large to compute with. "
            "Rescale the columns or lower the degree."
        )
    return values


def powers_of(degree: int, center: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the recurrence of the powers of ``(x - center) / scale``."""
    steps = np.array([center, np.zeros(len(center)), 1 / scale])
    return np.repeat(steps[:, None], degree, axis=1)


def plain_powers(degree: int, n_features: int) -> np.ndarray:
    return powers_of(degree, np.zeros(n_features), np.ones(n_features))


def learn_basis(rows: WeightedRows, degree: int, intercept: bool) -> Basis:
    """Without an intercept no constant may enter, so every polynomial is a multiple of x."""
    X, roots = rows.X, np.sqrt(rows.relative_weights)
    columns, powers = list_terms(X.shape[1], degree)
    step = max(1, BLOCK_CELLS // len(X))
    parts = [
        _orthonormalise(np.ascontiguousarray(X[:, at : at + step].T), roots, degree, intercept)
        for at in range(0, X.shape[1], step)
    ]
    recurrence, highest = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    empty = _empty_products(X, degree)
    live = (powers <= highest[columns]).all(axis=1) & ~empty
    live[0] = intercept
    return Basis(recurrence, np.flatnonzero(live), empty)


def _highest_power(x: np.ndarray, degree: int, intercept: bool) -> np.ndarray:
    low, high = x.min(axis=1), x.max(axis=1)
    highest = (high - low > 4 * EPS * np.maximum(high, -low)).astype(int)
    if degree > 1:
        highest *= np.count_nonzero(np.diff(np.sort(x)), axis=1)
    return highest if intercept else highest + x.all(axis=1)


@np.errstate(over="ignore", invalid="ignore")
def _orthonormalise(
    x: np.ndarray, roots: np.ndarray, degree: int, intercept: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Stieltjes' procedure, on each line of ``x``, given the roots of the rows' weights."""
    highest = _highest_power(x, degree, intercept)
    recurrence = plain_powers(degree, len(x))
    shift, lag, gain = recurrence
    before = current = np.broadcast_to(roots, x.shape)
    for k in range(degree):
        if intercept or k:
            shift[k] = np.einsum("ij,ij,ij->i", x, current, current) / x.shape[1]
        following = x - shift[k, :, None]
        following *= current
        if k:
            lag[k] = (intercept or k > 1) * (k <= highest) / gain[k - 1]
            following -= lag[k, :, None] * before
        size = np.sqrt(require_finite(np.vecdot(following, following)) / x.shape[1])
        usable = (k < highest) & (size > 0)
        np.divide(1, size, out=gain[k], where=usable)
        following *= (gain[k] * usable)[:, None]
        before, current = current, following
    return recurrence, highest


def _empty_products(X: np.ndarray, degree: int) -> np.ndarray:
    columns, powers = list_terms(X.shape[1], degree)
    if columns.shape[1] == 1 or X.all():
        return np.zeros(len(columns), dtype=bool)
    present = (X != 0).astype(np.float32)
    apart = (present.T @ present == 0)[columns[:, :, None], columns[:, None, :]]
    return (apart & (powers[:, :, None] * powers[:, None, :] > 0)).any(axis=(1, 2))


def climb(recurrence: np.ndarray, one: Any, times: Callable[[Any, np.ndarray], Any]) -> list[Any]:
    """Run the recurrence in any arithmetic. ``times(p, shift)`` gives ``(x - shift) p``."""
    levels = [one]
    for k, (shift, lag, gain) in enumerate(zip(*recurrence[..., None], strict=True)):
        following = times(levels[k], shift)
        levels.append((following - levels[k - 1] * lag if k else following) * gain)
    return levels


def multiply_out(levels: Any, columns: np.ndarray, *positions: np.ndarray) -> Any:
    """Multiply, for each term, the entries of ``levels[power, column, ...]`` of its factors."""
    powers, *rest = positions
    result = None
    for slot in range(columns.shape[1]):
        factor = levels[powers[:, slot], columns[:, slot], *(more[:, slot] for more in rest)]
        result = factor if result is None else result * factor
    return result


def evaluate(recurrence: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return the value of every term (lines) on every row of ``X`` (columns)."""
    _, degree, n_features = recurrence.shape
    values = np.empty((count_terms(n_features, degree), len(X)))
    values[0] = 1
    if degree == 1:
        values[1:] = X.T
        if recurrence[0].any() or (recurrence[2] != 1).any():
            values[1:] -= recurrence[0].T
            values[1:] *= recurrence[2].T
        return values
    x = np.ascontiguousarray(X.T)
    levels = climb(recurrence, np.ones_like(x), lambda p, shift: (x - shift) * p)
    for run, column, power, earlier in list_runs(n_features, degree):
        np.multiply(levels[power][column], values[earlier], out=values[run])
    return values


def expand(recurrence: np.ndarray, X: np.ndarray, keep: bool) -> Blocks:
    width = count_terms(X.shape[1], recurrence.shape[1])
    return Blocks(len(X), width, lambda rows: evaluate(recurrence, X[rows]), keep)


def monomial_levels(recurrence: np.ndarray, number: Callable[[np.ndarray], Any]) -> list[Any]:
    """Return the coefficients of each ``p[k]``, as (column, power), in the arithmetic given."""
    _, degree, n_features = recurrence.shape
    one = np.zeros((n_features, degree + 1))
    one[:, 0] = 1
    raised = np.arange(-1, degree)
    return climb(recurrence, number(one), lambda p, shift: p[:, raised] - p * shift)


def to_monomials(recurrence: np.ndarray) -> Any:
    """Return the matrix that turns weights of this basis into coefficients of monomials."""
    return _change(np.array(monomial_levels(recurrence, np.asarray)))


def from_monomials(recurrence: np.ndarray) -> Any:
    """Return the inverse of ``to_monomials``."""
    shift, lag, gain = recurrence.transpose(0, 2, 1)
    n_features, degree = shift.shape
    levels = np.zeros((degree + 1, n_features, degree + 1))
    levels[0, :, 0] = 1
    for k in range(degree):
        power = levels[k, :, :-1]
        levels[k + 1, :, 1:] = power / gain
        levels[k + 1, :, :-1] += power * shift
        levels[k + 1, :, :-2] += (power * lag)[:, 1:]
    return _change(levels)


def change_entries(levels: Any, n_features: int, degree: int) -> Any:
    """Return the entries of a change of basis, in the order of ``list_divisors``."""
    columns, powers = list_terms(n_features, degree)
    term, _, lower = list_divisors(n_features, degree)
    return multiply_out(levels, columns[term], powers[term], lower)


def _change(levels: np.ndarray) -> Any:
    degree, n_features = len(levels) - 1, levels.shape[1]
    term, divisor, _ = list_divisors(n_features, degree)
    entries = change_entries(levels, n_features, degree)
    size = count_terms(n_features, degree)
    if size > _LARGEST_DENSE:
        return csr_array((entries, (divisor, term)), shape=(size, size))
    matrix = np.zeros((size, size))
    matrix[divisor, term] = entries
    return matrix
