"""Kernel values: kept as one matrix when memory allows, and computed in blocks otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from foldwise.core.errors import FoldwiseError
from foldwise.core.private_sklearn import Interval, StrOptions
from foldwise.estimators.compiled import compiled
from foldwise.estimators.geometric import memory_budget, middle

GAMMA = [StrOptions({"scale", "auto"}), Interval(Real, 0, None, closed="neither")]
BLOCK_BYTES = 2**20  # about a processor's cache
LARGEST_VALUE = 1e30
LOWEST_EXPONENT = -50.0  # further down lie subnormal numbers, which are slow


def resolve_gamma(gamma: str | float, X: np.ndarray) -> float:
    """Return gamma as a number, with scikit-learn's meanings of "scale" and "auto"."""
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / X.shape[1]
    spread = float(X.var()) * X.shape[1]
    return 1 / spread if spread > 1e-300 else 1.0


def blocks(n_rows: int, width: int, least: int = 64) -> Iterator[slice]:
    """Cut rows into runs that are long enough for a fast product, and within the budget."""
    row_bytes = 12 * max(width, 1)
    size = max(1, min(max(least, BLOCK_BYTES // row_bytes), memory_budget() // row_bytes))
    return (slice(start, start + size) for start in range(0, n_rows, size))


@dataclass(frozen=True)
class Kernel:
    """A kernel function. Parameters that it ignores keep their defaults, so equal ones match."""

    name: str
    gamma: float = 1.0
    degree: int = 1
    coef0: float = 0.0


class KernelColumns:
    """Gives the kernel between any rows and fixed ones: computed in double, kept in single."""

    def __init__(self, kernel: Kernel, fixed: np.ndarray) -> None:
        self.kernel = kernel
        centered = kernel.name == "rbf" and len(fixed)
        self._center = middle(fixed) if centered else np.zeros(fixed.shape[1])
        self._fixed = fixed - self._center
        self._norms = np.einsum("ij,ij->i", self._fixed, self._fixed)

    def __call__(self, rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        if out is None:
            out = np.empty((len(rows), len(self._fixed)), np.float32)
        for block in blocks(*out.shape):
            self._fill(rows[block] - self._center, out[block])
        return out

    def _fill(self, rows: np.ndarray, out: np.ndarray) -> None:
        kernel, products = self.kernel, rows @ self._fixed.T
        if kernel.name == "rbf":
            _exponents(products, np.einsum("ij,ij->i", rows, rows), self._norms, kernel.gamma, out)
            np.exp(out, out=out)
        elif not _powers(products, kernel.gamma, kernel.coef0, kernel.degree, out):
            also = ", or lower gamma or degree" if kernel.name == "poly" else ""
            raise FoldwiseError(
                f"The {kernel.name} kernel overflows on these rows. Scale the columns{also}."
            )


class RecentRows:
    """As many rows of the kernel matrix as the budget holds. The longest unused make way."""

    def __init__(self, kernel: Kernel, X: np.ndarray) -> None:
        self._X, self._compute = X, KernelColumns(kernel, X)
        capacity = max(1, memory_budget() // (4 * len(X)))
        self.values = np.empty((capacity, len(X)), np.float32)
        self._slot_of, self._row_in = np.zeros(len(X), np.intp), np.full(capacity, -1)
        self._last_use, self._clock = np.zeros(capacity, np.int64), 0

    def fetch(self, rows: np.ndarray) -> np.ndarray:
        """Return where these rows now lie in ``values``. Ask for no more than it holds."""
        self._clock += 1
        held = self._row_in[self._slot_of[rows]] == rows
        self._last_use[self._slot_of[rows[held]]] = self._clock
        if len(missing := rows[~held]):
            slots = self._last_use.argpartition(len(missing) - 1)[: len(missing)]
            self.values[slots] = self._compute(self._X[missing])
            self._slot_of[missing], self._row_in[slots] = slots, missing
            self._last_use[slots] = self._clock
        return self._slot_of[rows]


class Gram:
    """The kernel among the training rows. Its answers do not depend on the memory budget."""

    def __init__(self, kernel: Kernel, X: np.ndarray) -> None:
        self.kernel = kernel
        # The coefficients sum to zero, so a shift changes only a linear machine's intercept.
        self._origin = middle(X) if kernel.name == "linear" else np.zeros(X.shape[1])
        self._X = X - self._origin
        self._matrix = None
        thin = kernel.name == "linear" and X.shape[1] < len(X) // 4
        if 4 * len(X) ** 2 <= memory_budget() and not thin:
            self._matrix = KernelColumns(kernel, self._X)(self._X)

    @cached_property
    def _recent(self) -> RecentRows:
        return RecentRows(self.kernel, self._X)

    def shift(self, rows: np.ndarray, weights: np.ndarray) -> float:
        """Return what a weighted sum of these rows gains when measured from zero."""
        return float(weights @ self._X[rows] @ self._origin) if self._origin.any() else 0.0

    def among(self, rows: np.ndarray) -> np.ndarray:
        """Return the square block of these rows."""
        if self._matrix is None:
            return KernelColumns(self.kernel, self._X[rows])(self._X[rows])
        return _gather(self._matrix, rows, np.empty((len(rows), len(rows)), np.float32))

    def combine(self, rows: np.ndarray, weights: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Return the weighted sum of these rows of the matrix, at the given columns."""
        if self.kernel.name == "linear":
            return (self._X @ (weights @ self._X[rows]))[at]
        if self._matrix is not None:
            return add_rows(self._matrix, rows, weights, np.zeros(len(self._X)))[at]
        if 2 * len(at) > len(self._X):  # else a whole row costs too much more than the part
            recent, total = self._recent, np.zeros(len(self._X))
            for block in blocks(len(rows), len(self._X)):
                add_rows(recent.values, recent.fetch(rows[block]), weights[block], total)
            return total[at]
        columns, total = KernelColumns(self.kernel, self._X[at]), np.zeros(len(at))
        for block in blocks(len(rows), len(at)):
            values = columns(self._X[rows[block]])
            add_rows(values, np.arange(len(values)), weights[block], total)
        return total


@compiled()
def add_rows(
    matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """Add weighted rows of a single-precision matrix to a double-precision total."""
    for place in range(len(rows)):
        row, weight = matrix[rows[place]], weights[place]
        for column in range(len(total)):
            total[column] += weight * row[column]
    return total


@compiled()
def _gather(matrix: np.ndarray, rows: np.ndarray, out: np.ndarray) -> np.ndarray:
    for place in range(len(rows)):
        row = matrix[rows[place]]
        for column in range(len(rows)):
            out[place, column] = row[np.uint64(rows[column])]
    return out


@compiled()
def _exponents(
    products: np.ndarray, left: np.ndarray, right: np.ndarray, gamma: float, out: np.ndarray
) -> None:
    for row in range(len(left)):
        for column in range(len(right)):
            norms = left[row] + right[column]
            squared = norms - 2 * products[row, column]
            squared = squared if squared > 1e-14 * norms else 0.0  # mere rounding: equal rows
            out[row, column] = max(-gamma * squared, LOWEST_EXPONENT)


@compiled()
def _powers(products: np.ndarray, gamma: float, coef0: float, degree: int, out: np.ndarray) -> bool:
    """Fill in a polynomial kernel, and say whether all of it is within range."""
    powers, within = np.empty(out.shape[1], np.float64), True
    for row in range(len(out)):
        for column in range(len(powers)):
            powers[column] = 1.0
        for _ in range(degree):
            for column in range(len(powers)):
                powers[column] *= gamma * products[row, column] + coef0
        for column in range(len(powers)):
            out[row, column] = powers[column]
            within &= abs(powers[column]) < LARGEST_VALUE
    return within
