"""The expensive half of k-NN: the nearest rows, in order of distance, then row number."""

import numpy as np

from foldwise.estimators.neighbors.boxes import search_boxes
from foldwise.estimators.neighbors.screening import search_screened

MAX_COLUMNS_FOR_BOXES = 5


def nearest(
    train: np.ndarray, queries: np.ndarray, k: int, metric: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances to each query's k nearest training rows, and their positions.

    Both methods add up the columns' differences in the same order, so they agree to the bit.
    """
    distances = np.full((len(queries), k), np.inf)
    rows = np.full((len(queries), k), len(train), dtype=np.int64)
    euclidean = metric == "euclidean"
    if euclidean and train.shape[1] > MAX_COLUMNS_FOR_BOXES:
        search_screened(train, queries, distances, rows)
    else:
        search_boxes(train, queries, euclidean, distances, rows)
    return np.sqrt(distances, out=distances) if euclidean else distances, rows
