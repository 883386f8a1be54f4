"""Search by a k-d tree, which skips every box of rows that lies too far from the query."""

import numpy as np

from foldwise.estimators.compiled import compiled
from foldwise.estimators.geometric import plain
from foldwise.estimators.neighbors.shortlist import insert, precedes


def search_boxes(
    train: np.ndarray, queries: np.ndarray, squared: bool, distances: np.ndarray, rows: np.ndarray
) -> None:
    """Fill the shortlists with sums of squared, or else absolute, differences."""
    n_rows, n_columns = train.shape
    leaf_size = 32 if n_columns <= 3 else 64 if n_columns <= 8 else 256
    # A few queries do not repay a deep tree.
    depth = int(np.log2(max(1, min(n_rows // leaf_size, len(queries) // 8))))
    members = _split_evenly(train, depth)
    leaves = plain(train.take(members, axis=0, mode="wrap").transpose(0, 2, 1))
    low = _fold_upwards(np.minimum, leaves.min(axis=2))
    high = _fold_upwards(np.maximum, leaves.max(axis=2))
    first_row = _fold_upwards(np.minimum, members.min(axis=1))
    _descend(queries, leaves, members, low, high, first_row, n_rows, squared, distances, rows)


def _split_evenly(train: np.ndarray, depth: int) -> np.ndarray:
    """Return the rows of each leaf. Numbers past the last row pad the leaves to one size."""
    leaf_size = -(-len(train) // 2**depth)
    members = np.arange(leaf_size * 2**depth, dtype=np.int64)[None]
    for _ in range(depth):
        half = members.shape[1] // 2
        sample = train[members[:, :: max(1, half // 16)] % len(train)]
        widest = sample.var(axis=1).argmax(axis=1)
        order = train[members % len(train), widest[:, None]].argpartition(half, axis=1)
        members = np.take_along_axis(members, order, axis=1).reshape(-1, half)
    return plain(members, np.int64)


def _fold_upwards(combine: np.ufunc, leaves: np.ndarray) -> np.ndarray:
    """Return a value for each node. The root is node 1; node n has children 2n and 2n + 1."""
    levels = [leaves]
    while len(levels[0]) > 1:
        levels.insert(0, combine(levels[0][::2], levels[0][1::2]))
    return np.concatenate([levels[0], *levels])


@compiled()
def _descend(
    queries: np.ndarray,
    leaves: np.ndarray,
    members: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    first_row: np.ndarray,
    n_rows: int,
    squared: bool,
    distances: np.ndarray,
    rows: np.ndarray,
) -> None:
    nodes, gaps = np.empty(64, np.int64), np.empty(64, np.float64)
    sums = np.empty(leaves.shape[2], np.float64)
    for query in range(len(queries)):
        point = queries[query]
        nodes[0], gaps[0], pending = 1, 0.0, 1
        while pending:
            pending -= 1
            node = nodes[pending]
            if not precedes(gaps[pending], first_row[node], distances[query, -1], rows[query, -1]):
                continue
            leaf = node - len(leaves)
            if leaf < 0:
                left = _gap(point, low, high, 2 * node, squared)
                right = _gap(point, low, high, 2 * node + 1, squared)
                near = 2 * node + (right < left)
                nodes[pending], gaps[pending] = near ^ 1, max(left, right)
                nodes[pending + 1], gaps[pending + 1] = near, min(left, right)
                pending += 2
                continue
            _measure_leaf(point, leaves[leaf], squared, sums)
            worst, worst_row = distances[query, -1], rows[query, -1]
            for place in range(len(sums)):
                row = members[leaf, place]
                if precedes(sums[place], row, worst, worst_row) and row < n_rows:
                    insert(distances, rows, query, sums[place], row)
                    worst, worst_row = distances[query, -1], rows[query, -1]


@compiled()
def _gap(point: np.ndarray, low: np.ndarray, high: np.ndarray, node: int, squared: bool) -> float:
    """Measure to a box. It rounds as a row's distance does, so it never exceeds one inside."""
    total = 0.0
    for column in range(len(point)):
        step = max(low[node, column] - point[column], point[column] - high[node, column], 0.0)
        total += step * step if squared else step
    return total


@compiled()
def _measure_leaf(point: np.ndarray, leaf: np.ndarray, squared: bool, sums: np.ndarray) -> None:
    for place in range(len(sums)):
        sums[place] = 0.0
    for column in range(len(point)):
        value = point[column]
        for place in range(len(sums)):
            step = leaf[column, place] - value
            sums[place] += step * step if squared else abs(step)
