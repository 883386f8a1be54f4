"""Which products of columns make up a polynomial, in the order of ``PolynomialFeatures``."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement, product
from math import comb
from typing import NamedTuple

import numpy as np

from foldwise.core.errors import FoldwiseError

MAX_TERMS = 5_000
MAX_DEGREE = 50

Factors = tuple[tuple[int, int], ...]


class Terms(NamedTuple):
    """Term ``t`` multiplies ``columns[t]``, each raised to ``powers[t]``. Term 0 is the constant.

    Terms with fewer factors than the widest are padded with power 0.
    """

    columns: np.ndarray
    powers: np.ndarray


class Divisors(NamedTuple):
    """Every pair of a term and a term that divides it, with the divisor's ``powers``."""

    term: np.ndarray
    divisor: np.ndarray
    powers: np.ndarray


def count_terms(n_features: int, degree: int) -> int:
    """Count the terms, the constant included, and refuse more than can be fitted."""
    count = comb(n_features + degree, degree)
    if degree > 1 and count - 1 > MAX_TERMS:
        raise FoldwiseError(
            f"Degree {degree} on {n_features:,} columns makes {count - 1:,} polynomial terms, "
            f"and the limit is {MAX_TERMS:,}. Lower the degree or use fewer columns."
        )
    return count


def _factors(n_features: int, degree: int) -> list[Factors]:
    count_terms(n_features, degree)
    return [
        tuple(Counter(columns).items())
        for size in range(degree + 1)
        for columns in combinations_with_replacement(range(n_features), size)
    ]


@lru_cache(maxsize=64)
def list_terms(n_features: int, degree: int) -> Terms:
    width = min(n_features, degree)
    padded = np.array([(*f, *[(0, 0)] * (width - len(f))) for f in _factors(n_features, degree)])
    return Terms(padded[..., 0], padded[..., 1])


@lru_cache(maxsize=64)
def list_divisors(n_features: int, degree: int) -> Divisors:
    position = {factors: index for index, factors in enumerate(_factors(n_features, degree))}
    pairs = []
    for term, (columns, powers) in enumerate(zip(*list_terms(n_features, degree), strict=True)):
        used = columns.tolist()
        for lower in product(*map(range, powers + 1)):
            factors = tuple(factor for factor in zip(used, lower, strict=True) if factor[1])
            pairs.append((term, position[factors], *lower))
    table = np.array(pairs)
    return Divisors(table[:, 0], table[:, 1], table[:, 2:])


@lru_cache(maxsize=64)
def list_runs(n_features: int, degree: int) -> list[tuple[slice, int, int, slice]]:
    """List ``(run, column, power, earlier)``: the run of terms is that power × the earlier ones."""
    runs, start = [], 1
    for size, column in product(range(1, degree + 1), range(n_features)):
        for rest in range(size):
            # Terms of the remaining degree that use only later columns come last of that degree.
            length = comb(n_features - column - 2 + rest, rest) if rest else 1
            end = comb(n_features + rest, rest)
            if length:
                run, start = slice(start, start + length), start + length
                runs.append((run, column, size - rest, slice(end - length, end)))
    return runs


def name_terms(features: Sequence[str], degree: int) -> list[str]:
    return [
        " × ".join(features[c] + (f"^{power}" if power > 1 else "") for c, power in factors)
        if factors
        else "intercept"
        for factors in _factors(len(features), degree)
    ]
