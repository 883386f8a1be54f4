"""What a fit keeps for its standard errors: from the model's variance, or from a sandwich."""

from collections.abc import Iterable
from typing import TypedDict

import numpy as np

from foldwise.estimators.linear.rows import WeightedRows

PENALISED = "the penalty shrinks the estimates, so the usual formulas do not hold"
TOO_FEW_ROWS = "there are too few rows for so many terms"
FEWEST_GROUPS, ENOUGH_GROUPS = 5, 30


class Uncertainty(TypedDict, total=False):
    """What a table needs for standard errors, or else the reason why they are ``absent``.

    For each equation, ``root @ root.T`` is the covariance of the weights of the ``live`` terms of
    the basis, and ``loose`` holds unit directions in which the rows do not fix those weights.
    ``robust`` describes errors that come from a sandwich.
    """

    absent: str
    recurrence: np.ndarray
    live: np.ndarray
    roots: list[np.ndarray]
    loose: list[np.ndarray]
    freedom: float
    robust: str


def without_errors(reason: str) -> Uncertainty:
    return Uncertainty(absent=reason)


def sandwich(
    plain: Uncertainty, scores: Iterable[tuple[slice, np.ndarray]], rows: WeightedRows
) -> Uncertainty:
    """Return errors that hold whatever the variance, and however a group's rows are related.

    The roots of ``plain`` are those of the inverse Hessian. ``scores`` yields blocks with each
    row's weighted gradient (a column) along the columns of those roots.
    """
    assert rows.groups is not None
    n_rows, n_groups, size = len(rows.X), int(rows.groups[-1]) + 1, plain["roots"][0].shape[1]
    if n_rows <= size:
        return without_errors(TOO_FEW_ROWS)
    if n_groups < min(FEWEST_GROUPS, n_rows):
        return without_errors(
            f"they need at least {FEWEST_GROUPS} groups, and these rows have {n_groups}"
        )
    values, vectors = np.linalg.eigh(_sum_over_groups(scores, rows.groups, size))
    correction = n_groups / (n_groups - 1) * (n_rows - 1) / (n_rows - size)
    spread = vectors * np.sqrt(correction * np.maximum(values, 0))
    # What one group alone decides is fitted to it exactly, and would seem to have no error.
    alone = vectors[:, (values < 1e-11 * values.max(initial=0)) & (n_groups > size)]
    directions = np.array([root @ alone for root in plain["roots"]])
    directions /= np.linalg.norm(directions, axis=(0, 1))
    robust = plain.copy()
    robust["roots"] = [root @ spread for root in plain["roots"]]
    robust["loose"] = [np.hstack(pair) for pair in zip(plain["loose"], directions, strict=True)]
    robust["freedom"] = n_groups - 1 if n_groups < n_rows else n_rows - size
    robust["robust"] = _describe(n_rows, n_groups, size)
    return robust


def _sum_over_groups(
    scores: Iterable[tuple[slice, np.ndarray]], groups: np.ndarray, size: int
) -> np.ndarray:
    """Sum the outer products of the groups' totals. A group may run on into the next block."""
    products, unfinished, last = np.zeros((size, size)), np.zeros(size), 0
    for rows, block in scores:
        codes = groups[rows]
        totals = np.add.reduceat(block, np.flatnonzero(np.diff(codes, prepend=-1)), axis=1)
        if codes[0] == last:
            totals[:, 0] += unfinished
        else:
            products += np.outer(unfinished, unfinished)
        products += totals[:, :-1] @ totals[:, :-1].T
        unfinished, last = totals[:, -1], codes[-1]
    return products + np.outer(unfinished, unfinished)


def _describe(n_rows: int, n_groups: int, size: int) -> str:
    if n_groups == n_rows:
        kind, units = "robust (sandwich) errors, which take the rows as independent", "rows"
    else:
        kind, units = f"cluster-robust, over {n_groups:,} groups", "groups"
    doubt = f" With so few {units} they are unreliable, and probably too small."
    return f"The standard errors are {kind}." + doubt * (n_groups < max(ENOUGH_GROUPS, size + 1))
