"""Count weighted rows and deal them to branches, for growing and for pruning."""

import numpy as np

from .layout import CASE, RANK_SHIFT, inner, lean


def root_cases(weights: np.ndarray) -> np.ndarray:
    cases = np.zeros(len(weights), CASE)
    cases["row"], cases["weight"] = np.arange(len(weights)), weights
    return cases


@lean
def count_classes(cases: np.ndarray, target: np.ndarray, counts: np.ndarray) -> float:
    """Write the weight of each class in ``counts``, and return the total."""
    for k in range(len(counts)):
        counts[k] = 0.0
    weight = 0.0
    for i in range(len(cases)):
        counts[int(target[cases[i]["row"]])] += cases[i]["weight"]
        weight += cases[i]["weight"]
    return weight


@inner
def measure_branches(
    cases: np.ndarray, start: int, stop: int, branch: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return where each branch's cases will lie, and its share of the weight with known values.

    Branch number ``count`` holds the cases with a missing cell: it has bounds but no share.
    """
    bounds, shares = np.zeros(count + 2, np.int64), np.zeros(count + 1)
    for position in range(start, stop):
        bounds[branch[position] + 1] += 1
        shares[branch[position]] += cases[position]["weight"]
    bounds[0], known = start, 0.0
    for i in range(count + 1):
        bounds[i + 1] += bounds[i]
    for i in range(count):
        known += shares[i]
    for i in range(count):
        shares[i] /= known
    return bounds, shares[:count]


@inner
def deal_cases(cases: np.ndarray, bounds: np.ndarray, branch: np.ndarray) -> None:
    """Move each case within its branch's bounds, and add its new position to ``branch``."""
    start, stop = bounds[0], bounds[-1]
    cursor = bounds.copy()
    dealt = np.empty(stop - start, CASE)
    for position in range(start, stop):
        own = branch[position]
        dealt[cursor[own] - start] = cases[position]
        branch[position] = own << RANK_SHIFT | cursor[own]
        cursor[own] += 1
    for i in range(stop - start):
        cases[start + i] = dealt[i]


@inner
def join_cases(own: np.ndarray, shared: np.ndarray, share: float) -> np.ndarray:
    """Return a branch's own cases, followed by its share of each case with a missing cell."""
    if len(shared) == 0:
        return own
    joined = np.empty(len(own) + len(shared), CASE)
    for i in range(len(own)):
        joined[i] = own[i]
    for i in range(len(shared)):
        joined[len(own) + i] = shared[i]
        joined[len(own) + i]["weight"] *= share
    return joined
