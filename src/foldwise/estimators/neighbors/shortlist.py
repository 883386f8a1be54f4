"""The nearest rows found so far for one query, kept in order of distance, then row number."""

import numpy as np

from foldwise.estimators.compiled import compiled


@compiled(inline="always")
def precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return distance < other_distance or (distance == other_distance and row < other_row)


@compiled()
def insert(distances: np.ndarray, rows: np.ndarray, query: int, distance: float, row: int) -> None:
    """Put a row in its place on a query's list. The last one drops out."""
    one, own = np.uint64(1), np.uint64(query)  # unsigned indices skip the test for negatives
    place = np.uint64(distances.shape[1] - 1)
    while place:
        other_distance, other_row = distances[own, place - one], rows[own, place - one]
        if precedes(other_distance, other_row, distance, row):
            break
        distances[own, place], rows[own, place] = other_distance, other_row
        place -= one
    distances[own, place], rows[own, place] = distance, row
