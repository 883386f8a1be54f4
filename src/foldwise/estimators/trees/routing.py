"""Send rows down a fitted tree."""

import numpy as np

from .layout import NONE, kernel, lean

UNSEEN = -1.0  # the code of a category that training never met
EVERY_BRANCH, EMPTY_BRANCH = -1, -2


def level_ties(weights: np.ndarray) -> np.ndarray:
    """Make classes equal that differ from the heaviest only by rounding, so the first wins."""
    heaviest = weights.max(axis=-1, keepdims=True)
    return np.where(weights > heaviest * (1 - 1e-12), heaviest, weights)


@kernel
def answer(
    nodes: np.ndarray,
    values: np.ndarray,
    subsets: np.ndarray,
    columns: np.ndarray,
    blends: bool,
    classifies: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's class probabilities or number, and the node where its one path ends."""
    answers = np.zeros((columns.shape[1], values.shape[1]))
    ends = np.empty(columns.shape[1], np.int64)
    waiting, parts = np.empty(len(nodes), np.int64), np.empty(len(nodes))
    for row in range(len(answers)):
        waiting[0], parts[0], count, ends[row] = 0, 1.0, 1, NONE
        while count:
            count -= 1
            at, part, step = waiting[count], parts[count], 0
            while step >= 0 and nodes[at]["feature"] != NONE:
                node = nodes[at]
                value = columns[node["feature"], row]
                if np.isnan(value) or np.isnan(node["threshold"]):
                    step = _follow(nodes, subsets, at, value, blends)
                    at = max(at, step)
                else:
                    at = node["child"] + (value > node["threshold"])
            if ends[row] == NONE:
                ends[row] = at
            node = nodes[at]
            if step == EVERY_BRANCH:
                for child in range(node["child"], node["child"] + node["children"]):
                    waiting[count] = child
                    parts[count] = part * nodes[child]["weight"] / node["weight"]
                    count += 1
            else:
                for k in range(values.shape[1]):
                    answers[row, k] += part * values[at, k] / (node["weight"] if classifies else 1)
    return answers, ends


@kernel
def follow(
    nodes: np.ndarray, subsets: np.ndarray, at: int, column: np.ndarray, blends: bool
) -> np.ndarray:
    """Return the child of one node that each value leads to, or EVERY_BRANCH or EMPTY_BRANCH."""
    steps = np.empty(len(column), np.int64)
    for row in range(len(column)):
        steps[row] = _follow(nodes, subsets, at, column[row], blends)
    return steps


@lean
def _follow(nodes: np.ndarray, subsets: np.ndarray, at: int, value: float, blends: bool) -> int:
    node = nodes[at]
    if np.isnan(value):
        if blends:
            return EVERY_BRANCH
        return node["child"] + (heavier(nodes, at) if node["missing"] == NONE else node["missing"])
    if not np.isnan(node["threshold"]):
        return node["child"] + (value > node["threshold"])
    if blends and value == UNSEEN:
        return EVERY_BRANCH
    low = node["child"] if blends else node["subset_start"]
    high = node["child"] + node["children"] if blends else node["subset_stop"]
    while low < high:
        middle = (low + high) // 2
        code = nodes[middle]["code"] if blends else subsets[middle] // 2
        if code == value:
            return middle if blends else node["child"] + subsets[middle] % 2
        low, high = (middle + 1, high) if code < value else (low, middle)
    return EMPTY_BRANCH if blends else node["child"] + heavier(nodes, at)


@lean
def heavier(nodes: np.ndarray, at: int) -> int:
    """Return which of a node's two branches took more weight: the second, in a tie."""
    first = nodes[at]["child"]
    return int(nodes[first + 1]["weight"] >= nodes[first]["weight"])
