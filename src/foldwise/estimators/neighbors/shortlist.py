"""The nearest rows found so far for one query, kept in order of distance, then row number."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, inline="always")
def precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return distance < other_distance or (distance == other_distance and row < other_row)


@njit(cache=True, nogil=True)
def insert(distances: np.ndarray, rows: np.ndarray, query: int, distance: float, row: int) -> None:
    """Put a row in its place on a query's list. The last one drops out."""
    place = distances.shape[1] - 1
    while place and precedes(distance, row, distances[query, place - 1], rows[query, place - 1]):
        distances[query, place] = distances[query, place - 1]
        rows[query, place] = rows[query, place - 1]
        place -= 1
    distances[query, place] = distance
    rows[query, place] = row
