"""The table of every feature's best split at one node."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from foldwise.core.errors import FoldwiseError

from .growing import grow
from .layout import CART, GINI, NONE, SQUARED_ERROR, SplitRule, TrainingTable, Tree
from .routing import EVERY_BRANCH, follow
from .sorting import sort_columns


def gains_at(
    tree: Tree,
    path: list[int],
    table: TrainingTable,
    weights: np.ndarray,
    rule: SplitRule,
    settle_thresholds: Callable[[Tree, TrainingTable], Tree],
) -> pd.DataFrame:
    """Grow a one-split tree for each feature on the rows at the end of ``path``, and score it."""
    weights = _weights_at(tree, path, table, weights, rule)
    here = weights > 0
    if not here.any():
        raise FoldwiseError("None of these rows reaches that node. Pass the training rows.")
    scores = []
    for feature in range(len(table.columns)):
        whole = _one_column(table, feature, np.ones_like(here))
        part = _one_column(table, feature, here)
        stump = grow(part, sort_columns(part), weights[here], rule._replace(screen=False), 1)
        scores.append(_score(settle_thresholds(stump, whole), part, weights[here], rule))
    names = ["gain", "split_info", "gain_ratio", "gini"]
    if rule.criterion == SQUARED_ERROR:
        names = ["variance_reduction"]
    return pd.DataFrame(scores, columns=["threshold", *names], dtype=float)


def _weights_at(
    tree: Tree, path: list[int], table: TrainingTable, weights: np.ndarray, rule: SplitRule
) -> np.ndarray:
    nodes = tree["nodes"]
    for at, child in pairwise(path):
        column = table.columns[nodes[at]["feature"]]
        steps = follow(nodes, tree["subsets"], at, column, rule.method != CART)
        share = nodes[child]["weight"] / nodes[at]["weight"]
        weights = weights * np.where(steps == EVERY_BRANCH, share, steps == child)
    return weights


def _one_column(table: TrainingTable, feature: int, rows: np.ndarray) -> TrainingTable:
    one = [feature]
    columns = table.columns[one].compress(rows, axis=1)
    levels, gaps, crowds = table.levels[one], table.gaps[one], table.crowds[one]
    return TrainingTable(columns, levels, gaps, crowds, table.target[rows], table.outputs)


def _score(
    stump: Tree, table: TrainingTable, weights: np.ndarray, rule: SplitRule
) -> dict[str, float]:
    nodes = stump["nodes"]
    root = nodes[0]
    if root["feature"] == NONE:
        return {}
    if rule.criterion == SQUARED_ERROR:
        return {"threshold": root["threshold"], "variance_reduction": root["gain"]}
    steps = follow(nodes, stump["subsets"], 0, table.columns[0], rule.method != CART)
    counts = np.zeros((len(nodes), table.outputs))  # the root's line takes the missing cells
    np.add.at(counts, (np.maximum(steps, 0), table.target.astype(int)), weights)
    sizes = counts.sum(axis=1)
    mixes, shares = counts[1:] / sizes[1:, None], sizes[1:] / sizes[1:].sum()
    gain = root["gain"]
    if rule.criterion == GINI:
        gain = _entropy(shares @ mixes) - shares @ _entropy(mixes)
    split_info = float(_entropy(sizes / sizes.sum()))
    return {
        "threshold": root["threshold"],
        "gain": gain,
        "split_info": split_info,
        "gain_ratio": gain / split_info,
        "gini": shares @ (1 - (mixes**2).sum(axis=1)),
    }


def _entropy(shares: np.ndarray) -> np.ndarray:
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)
