"""Check a restored tree. Compiled code follows its indices with no check of its own."""

from typing import Any

import numpy as np

from foldwise.estimators.stored_arrays import require, require_array

from .layout import NODE, NONE


def check_tree(tree: Any, categories: Any, outputs: int, blends: bool) -> None:
    """Raise ValueError unless these are the nodes of a tree in breadth-first order."""
    require(isinstance(tree, dict) and set(tree) == {"nodes", "values", "subsets"}, "tree_")
    nodes = require_array(tree["nodes"], "tree_", NODE, None)
    require(len(nodes) > 0, "tree_")
    require_array(tree["values"], "tree_", np.float64, len(nodes), outputs)
    subsets = require_array(tree["subsets"], "tree_", np.int32, None)
    require(np.isfinite(nodes["weight"]) & (nodes["weight"] > 0), "tree_")
    require((nodes["feature"] >= NONE) & (nodes["feature"] < len(categories)), "tree_")
    parents = _parents(nodes)

    splits = nodes["feature"] != NONE
    levels = np.array([len(levels or ()) for levels in categories])[nodes["feature"]] * splits
    require(np.isnan(nodes["threshold"]) == (levels > 0), "tree_")
    require(np.isin(nodes["missing"], (NONE, 0, 1)), "tree_")
    by_value = (levels > 0) & blends
    require(nodes["children"][splits & ~by_value] == 2, "tree_")
    codes = nodes["code"][1:]
    require((codes >= 0) & (codes < np.where(by_value, levels, 2)[parents]), "tree_")
    require((np.diff(codes) > 0) | (np.diff(parents) > 0), "tree_")

    start, stop = nodes["subset_start"], nodes["subset_stop"]
    require((start >= 0) & (start <= stop) & (stop <= len(subsets)), "tree_")
    lengths = stop - start
    require(lengths.sum() == len(subsets), "tree_")
    require((stop == lengths.cumsum()) | (lengths == 0), "tree_")
    require((subsets >= 0) & (subsets // 2 < levels.repeat(lengths)), "tree_")


def _parents(nodes: np.ndarray) -> np.ndarray:
    """Return the parent of each node after the root, if each has just one and it comes earlier."""
    children, splits = nodes["children"], nodes["feature"] != NONE
    require(np.where(splits, children > 0, children == 0), "tree_")
    require(children.sum() == len(nodes) - 1, "tree_")
    require((nodes["child"] == children.cumsum() - children + 1)[splits], "tree_")
    parents = np.arange(len(nodes)).repeat(children)
    require(parents < np.arange(1, len(nodes)), "tree_")
    require(nodes["depth"] == np.r_[0, nodes["depth"][parents] + 1], "tree_")
    return parents
