"""Euclidean search on many columns: rule rows out in single precision, then measure the rest.

One matrix product gives a lower bound on every squared distance, rounding included. Only rows
whose bound could reach the shortlist are measured, directly and in double precision.
"""

import numpy as np

from foldwise.estimators.compiled import compiled
from foldwise.estimators.geometric import memory_budget, middle
from foldwise.estimators.neighbors.shortlist import insert, precedes

RUN = 64  # bounds are tested this many at a time, with vector instructions
TILE_ROWS = 2048
TILE_QUERIES = 128  # a tile of bounds then stays in the processor's cache
UNDERFLOW = 1e-30


def search_screened(
    train: np.ndarray, queries: np.ndarray, distances: np.ndarray, rows: np.ndarray
) -> None:
    """Fill the shortlists with squared distances."""
    center = middle(train)
    # Sorted rows would each displace the one before, so visit them in a scattered order.
    order = np.random.default_rng(0).permutation(len(train))
    shifted_train, shifted_queries = train[order], queries - center
    shifted_train -= center
    reach = max(max(part.max(), -part.min()) for part in (shifted_train, shifted_queries))
    scale = 1 / max(reach, 1e-100)
    right, train_norms = _single_precision(shifted_train, scale)
    left, query_norms = _single_precision(shifted_queries, scale)
    right[:, -2], right[:, -1] = train_norms, 1
    left *= -2
    left[:, -2], left[:, -1] = 1, query_norms
    block = min(TILE_QUERIES, max(1, memory_budget() // (4 * TILE_ROWS)))
    _screen(train, queries, order, left, right, scale**2, block, distances, rows)


def _single_precision(shifted: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows with two spare columns, and squared norms lessened by all rounding."""
    n_rows, n_columns = shifted.shape
    shifted *= scale
    padded = np.zeros((n_rows, n_columns + 2), np.float32)
    padded[:, :-2] = shifted
    rounding = 2 * (n_columns + 8) * float(np.finfo(np.float32).eps)
    return padded, np.einsum("ij,ij->i", shifted, shifted) * (1 - rounding) - UNDERFLOW


@compiled()
def _screen(
    train: np.ndarray,
    queries: np.ndarray,
    order: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    unit: float,
    block: int,
    distances: np.ndarray,
    rows: np.ndarray,
) -> None:
    hits = np.empty(TILE_ROWS + 1, np.int64)
    for first in range(0, len(queries), block):
        for start in range(0, len(train), TILE_ROWS):
            bounds = np.dot(left[first : first + block], right[start : start + TILE_ROWS].T)
            for query in range(first, first + len(bounds)):
                own, done = bounds[query - first], np.float32(-np.inf)
                if start == 0:
                    # Measuring the likeliest rows first spares the list most of its churn.
                    done = _guess_limit(own, distances.shape[1])
                    count = _collect(own, np.float32(-np.inf), done, hits)
                    _measure(hits, count, order, start, train, queries, query, distances, rows)
                count = _collect(own, done, np.float32(distances[query, -1] * unit), hits)
                _measure(hits, count, order, start, train, queries, query, distances, rows)


@compiled()
def _guess_limit(bounds: np.ndarray, k: int) -> np.float32:
    """Return a value that a little over k bounds lie below, by bisecting a float's bits."""
    low, high = 0, 0x7F800000
    while high - low > 2**12:
        bits = (low + high) // 2
        limit, count = np.int32(bits).view(np.float32), np.int32(0)
        for place in range(len(bounds)):
            count = np.int32(count + (bounds[place] <= limit))
        low, high = (bits, high) if count < k else (low, bits)
        if k <= count <= k + k // 4:
            break
    return np.int32(high).view(np.float32)


@compiled()
def _collect(bounds: np.ndarray, above: np.float32, limit: np.float32, hits: np.ndarray) -> int:
    """List the places whose bound exceeds ``above`` but not ``limit``, and count them."""
    count = 0
    for start in range(0, len(bounds), RUN):
        if start + RUN <= len(bounds) and not _any_within(bounds, start, above, limit):
            continue
        for place in range(start, min(start + RUN, len(bounds))):
            bound = bounds[np.uint64(place)]
            hits[np.uint64(count)] = place
            count += (bound > above) & (bound <= limit)
    return count


@compiled(inline="always")
def _any_within(bounds: np.ndarray, start: int, above: np.float32, limit: np.float32) -> bool:
    found = False
    for place in range(RUN):
        bound = bounds[np.uint64(start + place)]
        found |= (bound > above) & (bound <= limit)
    return found


@compiled()
def _measure(
    hits: np.ndarray,
    count: int,
    order: np.ndarray,
    start: int,
    train: np.ndarray,
    queries: np.ndarray,
    query: int,
    distances: np.ndarray,
    rows: np.ndarray,
) -> None:
    for hit in range(count):
        row, worst, worst_row = order[start + hits[hit]], distances[query, -1], rows[query, -1]
        if not precedes(0.0, row, worst, worst_row):
            continue  # the list is full of earlier copies of the query
        total = 0.0
        for column in range(train.shape[1]):
            step = train[row, column] - queries[query, column]
            total += step * step
        if precedes(total, row, worst, worst_row):
            insert(distances, rows, query, total, row)
