"""C4.5's pessimistic pruning, with subtree raising."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .cases import count_classes, deal_cases, join_cases, measure_branches, root_cases
from .cutting import cut_at_depth
from .layout import CASE, NONE, SLACK, TrainingTable, Tree, inner, kernel, make_leaf, with_room

SIMPLER_WINS_WITHIN = 0.1 + SLACK  # errors


class Caution(NamedTuple):
    """The confidence level, and the normal deviate that is exceeded with that probability."""

    confidence: float
    z: float


def prune(tree: Tree, table: TrainingTable, weights: np.ndarray, confidence: float) -> Tree:
    caution = Caution(float(confidence), -NormalDist().inv_cdf(confidence))
    used = set(tree["nodes"]["feature"].tolist()) - {NONE}
    complete = not any(np.isnan(table.columns[feature]).any() for feature in used)
    cases = root_cases(weights)
    nodes, counts = tree["nodes"].copy(), tree["values"].copy()
    nodes, counts = _prune(nodes, counts, table, cases, caution, complete)
    return cut_at_depth(Tree(nodes=nodes, values=counts, subsets=tree["subsets"]))


@kernel
def _prune(
    nodes: np.ndarray,
    counts: np.ndarray,
    table: TrainingTable,
    cases: np.ndarray,
    caution: Caution,
    complete: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Count the cases on the way down; on the way up keep, cut or raise each subtree."""
    n_nodes, errors = len(nodes), np.empty(len(nodes))
    branch, nothing = np.empty(len(cases), np.int64), cases[:0]
    waiting = [(0, cases, nothing, 0.0, False)]
    while waiting:
        at, own, shared, share, returning = waiting.pop()
        cases, node = join_cases(own, shared, share), nodes[at]
        if returning:
            below, largest = _survey_children(nodes, at, errors)
            raised = errors[at]
            if nodes[largest]["feature"] != NONE:
                # With no cell missing, the branch's own rows stay where they were counted.
                sent = _outside(node, nodes[largest]["code"], cases, table) if complete else cases
                raised = _errors_if_sent(
                    nodes, counts, errors, largest, sent, complete, table, branch, caution
                )
            if errors[at] < min(below, raised) + SIMPLER_WINS_WITHIN:
                make_leaf(node)
            elif raised < below + SIMPLER_WINS_WITHIN:
                nodes[largest]["code"] = node["code"]
                nodes[at] = nodes[largest]
                waiting.append((at, cases, nothing, 0.0, False))
            else:
                errors[at] = below
            continue

        node["weight"] = count_classes(cases, table.target, counts[at])
        errors[at] = _leaf_errors(counts[at], caution)
        if node["feature"] == NONE:
            continue
        bounds, shares = _divide(node, cases, table, branch)
        taken = 0
        for code in range(len(shares)):
            taken += shares[code] > 0
        if taken > node["children"]:  # raised rows have entered an empty branch
            room = n_nodes + taken
            nodes, counts = with_room(nodes, room), with_room(counts, room)
            errors = with_room(errors, room)
            _rehouse_children(nodes, at, shares, n_nodes)
            n_nodes = room
        waiting.append((at, cases, nothing, 0.0, True))
        for child in range(nodes[at]["child"], nodes[at]["child"] + nodes[at]["children"]):
            code = nodes[child]["code"]
            own = cases[bounds[code] : bounds[code + 1]]
            waiting.append((child, own, cases[bounds[-2] :], shares[code], False))
    return nodes[:n_nodes], counts[:n_nodes]


@inner
def _survey_children(nodes: np.ndarray, at: int, errors: np.ndarray) -> tuple[float, int]:
    """Return the children's errors, and the heaviest child: the last, in a tie."""
    total, largest, heaviest = 0.0, NONE, 0.0
    for child in range(nodes[at]["child"], nodes[at]["child"] + nodes[at]["children"]):
        total += errors[child]
        if nodes[child]["weight"] > heaviest - SLACK:
            largest, heaviest = child, nodes[child]["weight"]
    return total, largest


@inner
def _errors_if_sent(
    nodes: np.ndarray,
    counts: np.ndarray,
    errors: np.ndarray,
    top: int,
    cases: np.ndarray,
    added: bool,
    table: TrainingTable,
    branch: np.ndarray,
    caution: Caution,
) -> float:
    """Estimate a subtree's errors on these cases, which may be ``added`` to those that it has."""
    total, tally = 0.0, np.empty(table.outputs)
    waiting = [(top, cases, cases[:0], 0.0)]
    while waiting:
        at, own, shared, share = waiting.pop()
        cases = join_cases(own, shared, share)
        if at == NONE or nodes[at]["feature"] == NONE:
            count_classes(cases, table.target, tally)
            for k in range(len(tally) if added and at != NONE else 0):
                tally[k] += counts[at, k]
            total += _leaf_errors(tally, caution)
            continue
        bounds, shares = _divide(nodes[at], cases, table, branch)
        child, last = nodes[at]["child"], nodes[at]["child"] + nodes[at]["children"]
        for code in range(len(shares)):
            stored = child < last and nodes[child]["code"] == code
            if shares[code] > 0:
                own = cases[bounds[code] : bounds[code + 1]]
                waiting.append((child if stored else NONE, own, cases[bounds[-2] :], shares[code]))
            elif stored and added:
                total += errors[child]
            child += stored
    return total


@inner
def _code(node: np.void, value: float) -> int:
    return int(value) if np.isnan(node["threshold"]) else int(value > node["threshold"])


@inner
def _divide(
    node: np.void, cases: np.ndarray, table: TrainingTable, branch: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Order the cases by the code of their branch. Return each code's bounds and share."""
    column, count = table.columns[node["feature"]], max(2, table.levels[node["feature"]])
    for i in range(len(cases)):
        value = column[cases[i]["row"]]
        branch[i] = count if np.isnan(value) else _code(node, value)
    bounds, shares = measure_branches(cases, 0, len(cases), branch, count)
    deal_cases(cases, bounds, branch)
    return bounds, shares


@inner
def _outside(node: np.void, code: int, cases: np.ndarray, table: TrainingTable) -> np.ndarray:
    others, count = np.empty(len(cases), CASE), 0
    for i in range(len(cases)):
        if _code(node, table.columns[node["feature"], cases[i]["row"]]) != code:
            others[count] = cases[i]
            count += 1
    return others[:count]


@inner
def _rehouse_children(nodes: np.ndarray, at: int, shares: np.ndarray, free: int) -> None:
    """Move a node's children to ``free``, with a new leaf for each branch that needs one."""
    child, last = nodes[at]["child"], nodes[at]["child"] + nodes[at]["children"]
    nodes[at]["child"] = free
    for code in range(len(shares)):
        if child < last and nodes[child]["code"] == code:
            nodes[free] = nodes[child]
            child, free = child + 1, free + 1
        elif shares[code] > 0:
            nodes[free] = nodes[at]
            make_leaf(nodes[free])
            nodes[free]["code"] = code
            free += 1
    nodes[at]["children"] = free - nodes[at]["child"]


@inner
def _leaf_errors(counts: np.ndarray, caution: Caution) -> float:
    """The upper confidence limit of a leaf's errors: exact for none, interpolated up to one."""
    weight = right = 0.0
    for count in counts:
        weight, right = weight + count, max(right, count)
    wrong = weight - right
    if weight < SLACK:
        return 0.0
    if wrong >= 1:
        return _upper_limit(weight, wrong, caution.z)
    if_none = weight * (1 - caution.confidence ** (1 / weight))
    return if_none + wrong * (_upper_limit(weight, 1.0, caution.z) - if_none)


@inner
def _upper_limit(weight: float, wrong: float, z: float) -> float:
    """Wilson's limit with a continuity correction, as a number of errors."""
    corrected = wrong + 0.5
    if corrected >= weight:
        return max(weight, wrong)
    spread = z * np.sqrt(corrected * (1 - corrected / weight) + z * z / 4)
    return weight * (corrected + z * z / 2 + spread) / (weight + z * z)
