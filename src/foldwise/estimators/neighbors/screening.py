"""Euclidean search on many columns: rule rows out in single precision, then measure the rest.

One matrix product gives a lower bound on every squared distance, rounding included. Only rows
whose bound could reach the shortlist are measured, directly and in double precision.
"""

import numpy as np
from numba import njit

from foldwise.estimators.geometric import memory_budget, middle
from foldwise.estimators.neighbors.shortlist import insert, precedes

RUN = 64  # bounds are tested this many at a time, with vector instructions
TILE_ROWS = 16 * RUN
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


@njit(cache=True, nogil=True)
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
    for first in range(0, len(queries), block):
        for start in range(0, len(train), TILE_ROWS):
            bounds = np.dot(left[first : first + block], right[start : start + TILE_ROWS].T)
            for offset in range(len(bounds)):
                query = first + offset
                _sift(bounds[offset], order[start:], train, queries, query, unit, distances, rows)


@njit(cache=True, nogil=True)
def _sift(
    bounds: np.ndarray,
    order: np.ndarray,
    train: np.ndarray,
    queries: np.ndarray,
    query: int,
    unit: float,
    distances: np.ndarray,
    rows: np.ndarray,
) -> None:
    limit = np.float32(distances[query, -1] * unit)
    for start in range(0, len(bounds), RUN):
        if start + RUN <= len(bounds) and not _any_within(bounds, start, limit):
            continue
        for place in range(start, min(start + RUN, len(bounds))):
            if bounds[np.uint64(place)] > limit:
                continue
            row, worst, worst_row = order[place], distances[query, -1], rows[query, -1]
            if not precedes(0.0, row, worst, worst_row):
                continue  # the list is full of earlier copies of the query
            total = 0.0
            for column in range(train.shape[1]):
                step = train[row, column] - queries[query, column]
                total += step * step
            if precedes(total, row, worst, worst_row):
                insert(distances, rows, query, total, row)
                limit = np.float32(distances[query, -1] * unit)


@njit(cache=True, nogil=True, inline="always")
def _any_within(bounds: np.ndarray, start: int, limit: np.float32) -> bool:
    found = False
    for place in range(RUN):
        found |= bounds[np.uint64(start + place)] <= limit
    return found
