"""Grow a tree from sorted columns. A split never depends on how deep the tree may grow."""

from typing import NamedTuple

import numpy as np

from .cases import count_classes, deal_cases, join_cases, measure_branches, root_cases
from .layout import (
    C45,
    CART,
    ENTROPY,
    MISSING_RANK,
    NODE,
    NONE,
    RANK_SHIFT,
    SLACK,
    SQUARED_ERROR,
    SplitRule,
    TrainingTable,
    Tree,
    at_least,
    inner,
    kernel,
    make_leaf,
    with_room,
)
from .parting import part_at_cut, part_by_subset, part_by_value
from .sorting import deal_entries, is_constant, join_entries
from .splits import (
    WHOLE,
    NodeTotals,
    ScoredSplit,
    purity,
    split_by_value,
    split_number,
    sum_groups,
)
from .subsets import split_by_subset

ROUNDING = 1e-12


class Scratch(NamedTuple):
    sums: np.ndarray
    groups: np.ndarray
    sides: np.ndarray
    labels: np.ndarray
    logs: np.ndarray


def grow(
    table: TrainingTable, entries: np.ndarray, weights: np.ndarray, rule: SplitRule, depth: int
) -> Tree:
    """Grow down to ``depth``. This uses up ``entries``."""
    whole = np.arange(len(weights) + 2.0 if rule.criterion == ENTROPY else 1.0)
    most_groups = table.levels.max() + 1
    scratch = Scratch(
        sums=np.zeros((3, table.outputs)),
        groups=np.zeros((most_groups, table.outputs + 1)),
        sides=np.zeros((len(entries), most_groups), np.int8),
        labels=np.zeros(table.outputs, np.int32),
        logs=whole * np.log2(np.maximum(whole, 1)),
    )
    nodes, values, subsets = _grow(table, entries, root_cases(weights), rule, depth, scratch)
    return Tree(nodes=nodes, values=values, subsets=subsets)


@kernel
def _grow(
    table: TrainingTable,
    entries: np.ndarray,
    cases: np.ndarray,
    rule: SplitRule,
    depth: int,
    scratch: Scratch,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nodes, values = np.zeros(1, NODE), np.empty((1, table.outputs))
    subsets, branch = np.empty(0, np.int32), np.empty(len(cases), np.int64)
    splits = [ScoredSplit(0.0, 0.0, NONE, NONE) for _ in range(len(entries))]
    n_nodes, n_subsets = 1, 0
    # A waiting node has its own stretch of cases, and a share of those in a second stretch.
    waiting = [(0, entries, cases, 0, len(cases), 0, 0, 0.0)]
    while waiting:
        at, entries, cases, start, stop, first, last, share = waiting.pop()
        node = nodes[at]
        own = join_cases(cases[start:stop], cases[first:last], share)
        totals = _summarise(node, values[at], own, table.target, rule, scratch)
        too_light = totals.weight < at_least(rule.min_split)
        if node["depth"] >= depth or node["impurity"] == 0 or too_light:
            continue
        if first < last:
            entries = join_entries(entries, start, stop, first, last)
            cases, start, stop = own, 0, len(own)
        _search(table, entries, cases, start, stop, totals, rule, scratch, splits)
        if rule.method == C45 and rule.screen:
            feature = _best_ratio(splits, table.levels, nodes[0]["weight"])
        else:
            feature = _best_gain(splits, totals.tolerance / totals.weight)
        if feature == NONE:
            continue

        line, split = entries[feature, start:stop], splits[feature]
        node["feature"], node["gain"], node["threshold"] = feature, split.gain, np.nan
        if table.levels[feature] == 0:
            codes = part_at_cut(node, line, cases, table.columns[feature], split, branch)
        elif rule.method == CART:
            subsets = with_room(subsets, n_subsets + table.levels[feature])
            node["subset_start"] = node["subset_stop"] = n_subsets
            codes = part_by_subset(node, line, scratch.sides[feature], subsets, branch)
            n_subsets = node["subset_stop"]
        else:
            codes = part_by_value(line, branch)
        count = len(codes)
        bounds, shares = measure_branches(cases, start, stop, branch, count)
        deal_cases(cases, bounds, branch)
        if node["depth"] + 1 < depth:
            deal_entries(entries, bounds, branch)

        node["child"], node["children"], below = n_nodes, count, node["depth"] + 1
        nodes, values = with_room(nodes, n_nodes + count), with_room(values, n_nodes + count)
        # The largest branch goes last, so that few large copies are alive at once.
        largest = int(np.argmax(shares))
        for turn in range(count):
            i = (largest + turn) % count
            nodes[n_nodes + i]["code"], nodes[n_nodes + i]["depth"] = codes[i], below
            waiting.append(
                (
                    n_nodes + i,
                    entries,
                    cases,
                    bounds[i],
                    bounds[i + 1],
                    bounds[count],
                    stop,
                    shares[i],
                )
            )
        n_nodes += count
    return nodes[:n_nodes], values[:n_nodes], subsets[:n_subsets]


@inner
def _summarise(
    node: np.void,
    value: np.ndarray,
    cases: np.ndarray,
    target: np.ndarray,
    rule: SplitRule,
    scratch: Scratch,
) -> NodeTotals:
    """Fill in the node as a leaf, and give its cases their labels and amounts."""
    make_leaf(node)
    if rule.criterion == SQUARED_ERROR:
        scratch.sums[WHOLE, 0] = _centre(node, value, cases, target)
        return NodeTotals(node["weight"], 1, ROUNDING * node["weight"] * node["impurity"])
    weight = node["weight"] = count_classes(cases, target, value)
    labels, heaviest = 0, 0.0  # only the classes present get a label, which shortens every scan
    for k in range(len(value)):
        scratch.labels[k] = labels
        if value[k] > 0:
            scratch.sums[WHOLE, labels] = value[k]
            labels, heaviest = labels + 1, max(heaviest, value[k])
    for i in range(len(cases)):
        cases[i]["label"] = scratch.labels[int(target[cases[i]["row"]])]
        cases[i]["amount"] = cases[i]["weight"]
    ceiling = 0.0 if rule.criterion == ENTROPY else 1.0
    impurity = ceiling - purity(scratch.sums, WHOLE, labels, weight, rule, scratch.logs) / weight
    mixed = labels > 1 if rule.method == CART else weight - heaviest >= SLACK
    node["impurity"] = impurity if mixed else 0.0
    return NodeTotals(weight, labels, weight * (SLACK if rule.method == C45 else ROUNDING))


@inner
def _centre(node: np.void, value: np.ndarray, cases: np.ndarray, target: np.ndarray) -> float:
    """Measure from the node's mean, so that a large offset costs no digits. Return the sum."""
    origin = target[cases[0]["row"]]
    weight = shift = squares = total = 0.0
    for i in range(len(cases)):
        cases[i]["amount"] = target[cases[i]["row"]] - origin
        weight += cases[i]["weight"]
        shift += cases[i]["weight"] * cases[i]["amount"]
    shift /= weight
    for i in range(len(cases)):
        distance = cases[i]["amount"] - shift
        cases[i]["amount"] = cases[i]["weight"] * distance
        squares += cases[i]["amount"] * distance
        total += cases[i]["amount"]
    node["weight"], node["impurity"], value[0] = weight, squares / weight, origin + shift
    return total


@inner
def _search(
    table: TrainingTable,
    entries: np.ndarray,
    cases: np.ndarray,
    start: int,
    stop: int,
    totals: NodeTotals,
    rule: SplitRule,
    scratch: Scratch,
    splits: list[ScoredSplit],
) -> None:
    sums, groups, logs = scratch.sums, scratch.groups, scratch.logs
    rival = -np.inf  # C4.5 needs every column's gain; the others need only the best
    for f in range(len(entries)):
        if f and rule.method != C45:
            rival = max(rival, splits[f - 1].gain)
        if is_constant(entries, f, start, stop):
            splits[f] = ScoredSplit(-np.inf, 0.0, NONE, NONE)
            continue
        line = entries[f, start:stop]
        if table.levels[f] == 0:
            column, gap, crowd = table.columns[f], table.gaps[f], table.crowds[f]
            splits[f] = split_number(
                line, cases, column, gap, crowd, table.outputs, rival, totals, rule, sums, logs
            )
            continue
        count = sum_groups(line, cases, totals.labels, groups)
        if rule.method == CART:
            splits[f] = split_by_subset(groups, scratch.sides[f, :count], totals, rule, sums, logs)
        else:
            known = count - (line[-1] >> RANK_SHIFT == MISSING_RANK)
            splits[f] = split_by_value(groups, known, totals, rule, sums, logs)


@inner
def _best_gain(splits: list[ScoredSplit], tolerance: float) -> int:
    chosen, best = NONE, -np.inf
    for feature in range(len(splits)):
        if splits[feature].gain > best + tolerance:
            chosen, best = feature, splits[feature].gain
    return chosen


@inner
def _best_ratio(splits: list[ScoredSplit], levels: np.ndarray, rows: float) -> int:
    """Choose the best gain ratio among the columns of at least average gain.

    Columns with very many categories would inflate the average, so they count only if all are such.
    """
    many = 0.3 * rows - SLACK
    all_many, total, count = True, 0.0, 0
    for feature in range(len(splits)):
        all_many &= levels[feature] > many
    for feature in range(len(splits)):
        if splits[feature].gain > -np.inf and (all_many or levels[feature] <= many):
            total, count = total + splits[feature].gain, count + 1
    chosen, best = NONE, 0.0
    for feature in range(len(splits) if count else 0):
        split = splits[feature]
        if split.gain >= total / count - 1e-3 and split.gain / split.split_info > best + SLACK:
            chosen, best = feature, split.gain / split.split_info
    return chosen
