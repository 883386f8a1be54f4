"""CART's search for the best two subsets of a column's categories."""

import numpy as np

from .layout import ENTROPY, NONE, SplitRule, at_least, inner
from .splits import KNOWN, LEFT, WHOLE, NodeTotals, ScoredSplit, purity, purity_of_halves

EVERY_SUBSET_UP_TO = 10


@inner
def split_by_subset(
    groups: np.ndarray,
    sides: np.ndarray,
    totals: NodeTotals,
    rule: SplitRule,
    sums: np.ndarray,
    logs: np.ndarray,
) -> ScoredSplit:
    """Part the groups in two and mark each one's branch in ``sides``, which is as long.

    Each candidate moves one group across. With two classes or a numeric target the best parting
    is a cut in the order of the groups' means. With more classes a Gray code visits every parting,
    or, past ten groups, each class orders them in turn.
    """
    count, labels = len(sides), totals.labels
    every = labels > 2 and count <= EVERY_SUBSET_UP_TO
    least = at_least(rule.min_leaf)
    best, moved = -np.inf, np.empty(count, np.bool_)
    for turn in range(1 if every or labels <= 2 else labels):
        moves = _gray_code(count) if every else _by_mean(groups, count, turn, labels)
        left, best_moves = 0.0, 0
        moved[:] = False
        for label in range(labels):
            sums[KNOWN, label], sums[LEFT, label] = sums[WHOLE, label], 0.0
        for i in range(len(moves)):
            group = moves[i]
            sign = -1.0 if moved[group] else 1.0
            moved[group] = not moved[group]
            for label in range(labels):
                sums[LEFT, label] += sign * groups[group, label]
            left += sign * groups[group, labels]
            if left < least or totals.weight - left < least:
                continue
            entropy = rule.criterion == ENTROPY
            score = purity_of_halves(sums, labels, left, totals.weight - left, entropy, logs)
            if score > best + totals.tolerance:
                best, best_moves = score, i + 1
        if best_moves:
            sides[:] = 1
            for i in range(best_moves):
                sides[moves[i]] ^= 1
    before = purity(sums, WHOLE, labels, totals.weight, rule, logs)
    return ScoredSplit((best - before) / totals.weight, 0.0, NONE, NONE)


@inner
def _gray_code(count: int) -> np.ndarray:
    moves = np.empty(2 ** (count - 1) - 1, np.int64)
    for i in range(len(moves)):
        bit = 0
        while not (i + 1) >> bit & 1:
            bit += 1
        moves[i] = bit
    return moves


@inner
def _by_mean(groups: np.ndarray, count: int, label: int, labels: int) -> np.ndarray:
    means = np.empty(count)
    for group in range(count):
        means[group] = groups[group, label] / groups[group, labels]
    return np.argsort(means, kind="mergesort")[:-1]
