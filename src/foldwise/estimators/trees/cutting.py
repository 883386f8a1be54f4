"""Cut a grown tree back, by depth or by cost, without looking at the rows again."""

import numpy as np

from .layout import NODE, NONE, UNLIMITED, Tree, kernel, make_leaf


def cut_at_depth(tree: Tree, depth: int = UNLIMITED) -> Tree:
    return _keep_splits(tree, tree["nodes"]["depth"] < depth)


def cut_by_cost_complexity(tree: Tree, alpha: float) -> Tree:
    """Return the smallest subtree that minimises mean impurity plus ``alpha`` for each leaf."""
    nodes = tree["nodes"]
    costs = nodes["impurity"] * nodes["weight"] / nodes["weight"][0] + alpha
    return _keep_splits(tree, _worth_splitting(nodes, costs, 0.0, True))


def collapse(tree: Tree) -> Tree:
    """Drop each subtree that gets no more training rows right than a leaf would."""
    errors = tree["nodes"]["weight"] - tree["values"].max(axis=1)
    return _keep_splits(tree, _worth_splitting(tree["nodes"], errors, 1e-3, False))


def _keep_splits(tree: Tree, keep: np.ndarray) -> Tree:
    nodes, sources, subsets = _copy_reachable(tree["nodes"], tree["subsets"], keep)
    return Tree(nodes=nodes, values=tree["values"][sources], subsets=subsets)


@kernel
def _worth_splitting(
    nodes: np.ndarray, costs: np.ndarray, by: float, cut_below: bool
) -> np.ndarray:
    """Mark the nodes that cost more than the leaves below them, which may be cut back first."""
    worth = np.zeros(len(nodes), np.bool_)
    for at in range(len(nodes) - 1, -1, -1):
        if nodes[at]["feature"] == NONE:
            continue
        below = 0.0
        for i in range(nodes[at]["children"]):
            below += costs[nodes[at]["child"] + i]
        worth[at] = below < costs[at] - by
        if worth[at] or not cut_below:
            costs[at] = below
    return worth


@kernel
def _copy_reachable(
    nodes: np.ndarray, subsets: np.ndarray, keep: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Copy breadth first, so that equal trees are equal arrays however they were reached."""
    copies, sources = np.empty(len(nodes), NODE), np.empty(len(nodes), np.int64)
    kept = np.empty(len(subsets), np.int32)
    copies[0], sources[0] = nodes[0], 0
    copies[0]["depth"] = 0
    at, n_nodes, n_subsets = 0, 1, 0
    while at < n_nodes:
        source, copy = nodes[sources[at]], copies[at]
        if source["feature"] == NONE or not keep[sources[at]]:
            make_leaf(copy)
        else:
            copy["child"], copy["subset_start"] = n_nodes, n_subsets
            for child in range(source["child"], source["child"] + source["children"]):
                copies[n_nodes], sources[n_nodes] = nodes[child], child
                copies[n_nodes]["depth"] = copy["depth"] + 1
                n_nodes += 1
            for i in range(source["subset_start"], source["subset_stop"]):
                kept[n_subsets] = subsets[i]
                n_subsets += 1
            copy["subset_stop"] = n_subsets
        at += 1
    return copies[:n_nodes].copy(), sources[:n_nodes], kept[:n_subsets].copy()
