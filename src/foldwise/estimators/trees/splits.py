"""Find the best split of one column at one node.

A group's *purity* is minus its weight times its impurity, up to a constant that no split changes.
So a split's gain is the purity of its parts less that of the whole, per unit of weight.
"""

from typing import NamedTuple

import numpy as np

from .layout import (
    C45,
    CART,
    ENTROPY,
    MISSING_RANK,
    NONE,
    POSITION,
    RANK_SHIFT,
    SLACK,
    SQUARED_ERROR,
    SplitRule,
    at_least,
    inner,
    lean,
)

WHOLE, KNOWN, LEFT = range(3)  # lines of the scratch array ``sums``


class NodeTotals(NamedTuple):
    """A node as the search sees it. Purities within ``tolerance`` are tied."""

    weight: float
    labels: int
    tolerance: float


class ScoredSplit(NamedTuple):
    """``gain`` is -inf if no split is allowed. ``cut`` is the last entry of the first branch."""

    gain: float
    split_info: float
    cut: int
    missing: int


@lean
def xlogx(x: float, logs: np.ndarray) -> float:
    """Return x·log₂x, which ``logs`` holds for small whole numbers."""
    whole = int(x)
    if whole == x and np.uint64(whole) < len(logs):
        return logs[np.uint32(whole)]
    return x * np.log2(x) if x > 0 else 0.0


@lean
def purity(
    sums: np.ndarray, line: int, labels: int, w: float, rule: SplitRule, logs: np.ndarray
) -> float:
    total = 0.0
    for label in range(labels):
        amount = sums[line, label]
        total += xlogx(amount, logs) if rule.criterion == ENTROPY else amount * amount
    return total - xlogx(w, logs) if rule.criterion == ENTROPY else total / w


@lean
def purity_of_halves(
    sums: np.ndarray, labels: int, left: float, right: float, entropy: bool, logs: np.ndarray
) -> float:
    """Score the parting of the KNOWN sums into LEFT and the rest, of the given weights."""
    first = second = 0.0
    if entropy:
        for label in range(labels):
            first += xlogx(sums[LEFT, label], logs)
            second += xlogx(sums[KNOWN, label] - sums[LEFT, label], logs)
        return first + second - xlogx(left, logs) - xlogx(right, logs)
    for label in range(labels):
        first += sums[LEFT, label] ** 2
        second += (sums[KNOWN, label] - sums[LEFT, label]) ** 2
    return first / left + second / right if right > 0 else -np.inf


@inner
def split_number(
    line: np.ndarray,
    cases: np.ndarray,
    column: np.ndarray,
    gap: float,
    crowd: int,
    classes: int,
    rival: float,
    totals: NodeTotals,
    rule: SplitRule,
    sums: np.ndarray,
    logs: np.ndarray,
) -> ScoredSplit:
    """Find the best threshold in a sorted line of entries. The lowest wins a tie.

    Thresholds that provably beat neither the best so far nor the ``rival`` gain are not scored.
    """
    known, absent = _sum_missing(line, cases, totals.labels, sums)
    weight = totals.weight if rule.method == CART else totals.weight - absent
    for label in range(totals.labels):
        left_out = 0.0 if rule.method == CART else sums[LEFT, label]
        sums[KNOWN, label] = sums[WHOLE, label] - left_out
    before = purity(sums, KNOWN, totals.labels, weight, rule, logs)
    least, best = rule.min_leaf, -np.inf
    if rule.method == C45:
        least, best = _smallest_branch(weight, classes, rule.min_leaf), before
    least = at_least(least)
    entropy = rule.criterion == ENTROPY
    cut, missing, tries, best_left = NONE, NONE, 0, 0.0
    to_beat = before + rival * totals.weight
    reach, leap = _pace(weight, totals.labels, rule)

    # CART puts the missing cells in the second branch (even alone), and then in the first.
    learns_missing = rule.method == CART and known < len(line)
    for turn in range(2 if learns_missing else 1):
        left, resume = 0.0, 0.0
        if turn == 1:
            left = _sum_missing(line, cases, totals.labels, sums)[1]
        else:
            for label in range(totals.labels):
                sums[LEFT, label] = 0.0
        for i in range(known if learns_missing and turn == 0 else known - 1):
            case = cases[line[i] & POSITION]
            sums[LEFT, np.uint32(case["label"])] += case["amount"]
            left += case["weight"]
            step = (line[i + 1] >> RANK_SHIFT) - (line[i] >> RANK_SHIFT)
            if step <= crowd and (
                step == 0
                or column[case["row"]] + gap >= column[cases[line[i + 1] & POSITION]["row"]]
            ):
                continue
            if left < least or weight - left < least:
                continue
            tries += 1
            if left < resume:
                continue
            score = purity_of_halves(sums, totals.labels, left, weight - left, entropy, logs)
            if score > best + totals.tolerance:
                best, cut, best_left = score, i, left
                missing = 1 - turn if learns_missing else NONE
            elif reach > 0:
                resume = left + (max(best, to_beat) - score - leap) * reach
    if cut == NONE:
        return ScoredSplit(-np.inf, 0.0, NONE, NONE)
    if rule.method != C45:
        return ScoredSplit((best - before) / totals.weight, 0.0, cut, missing)
    gain = (best - before - np.log2(tries)) / totals.weight  # naming the threshold costs bits too
    parts = xlogx(best_left, logs) + xlogx(weight - best_left, logs) + xlogx(absent, logs)
    allowed = gain >= SLACK or not rule.screen
    return ScoredSplit(gain if allowed else -np.inf, _split_info(parts, totals, logs), cut, NONE)


@lean
def _pace(weight: float, labels: int, rule: SplitRule) -> tuple[float, float]:
    """Return (reach, leap): moving weight w to the left adds at most w / reach + leap to purity.

    The left side's purity can only fall. The right side's has a bounded slope, save that x·log₂x
    dips to -0.531 below 1. Squared error has no such bound.
    """
    if rule.criterion == ENTROPY:
        return 1 / (np.log2(max(weight, 1.0)) + 1.443), 0.531 * labels
    return (0.0 if rule.criterion == SQUARED_ERROR else 0.5), 0.0


@lean
def _smallest_branch(weight: float, classes: int, min_leaf: float) -> float:
    """C4.5 asks for a tenth of the weight per class on each side of a threshold, up to 25."""
    tenth = 0.1 * weight / classes
    return min_leaf if tenth < min_leaf + SLACK else min(tenth, 25.0)


@lean
def _split_info(parts: float, totals: NodeTotals, logs: np.ndarray) -> float:
    return (xlogx(totals.weight, logs) - parts) / totals.weight


@lean
def _sum_missing(
    line: np.ndarray, cases: np.ndarray, labels: int, sums: np.ndarray
) -> tuple[int, float]:
    """Sum the missing cells into LEFT. Return how many entries precede them, and their weight."""
    for label in range(labels):
        sums[LEFT, label] = 0.0
    known, weight = len(line), 0.0
    while line[known - 1] >> RANK_SHIFT == MISSING_RANK:
        known -= 1
        case = cases[line[known] & POSITION]
        sums[LEFT, case["label"]] += case["amount"]
        weight += case["weight"]
    return known, weight


@lean
def sum_groups(line: np.ndarray, cases: np.ndarray, labels: int, groups: np.ndarray) -> int:
    """Give each category present a line of ``groups``: its sums, then its weight."""
    group, rank = -1, -1
    for entry in line:
        if entry >> RANK_SHIFT != rank:
            group, rank = group + 1, entry >> RANK_SHIFT
            for i in range(labels + 1):
                groups[group, i] = 0.0
        case = cases[entry & POSITION]
        groups[group, case["label"]] += case["amount"]
        groups[group, labels] += case["weight"]
    return group + 1


@inner
def split_by_value(
    groups: np.ndarray,
    known: int,
    totals: NodeTotals,
    rule: SplitRule,
    sums: np.ndarray,
    logs: np.ndarray,
) -> ScoredSplit:
    """Score one branch for each of the first ``known`` groups. Two must be large enough."""
    after, parts, weight, large = 0.0, 0.0, 0.0, 0
    for label in range(totals.labels):
        sums[KNOWN, label] = 0.0
    for group in range(known):
        own = groups[group, totals.labels]
        after += purity(groups, group, totals.labels, own, rule, logs)
        parts += xlogx(own, logs)
        weight += own
        large += own > rule.min_leaf - SLACK
        for label in range(totals.labels):
            sums[KNOWN, label] += groups[group, label]
    if large < 2:
        return ScoredSplit(-np.inf, 0.0, NONE, NONE)
    gain = (after - purity(sums, KNOWN, totals.labels, weight, rule, logs)) / totals.weight
    parts += xlogx(totals.weight - weight, logs)
    return ScoredSplit(gain, _split_info(parts, totals, logs), NONE, NONE)
