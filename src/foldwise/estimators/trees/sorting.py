"""Sort each column once, and keep it sorted as its rows are dealt to branches."""

import numpy as np

from .layout import MISSING_RANK, POSITION, RANK_SHIFT, TrainingTable, inner, kernel, lean

_CELLS_AT_ONCE = 200_000


def sort_columns(table: TrainingTable) -> np.ndarray:
    """Return a sorted line of entries for each column, missing cells last. Fills in ``crowds``."""
    entries = np.empty(table.columns.shape, np.int64)
    step = max(1, _CELLS_AT_ONCE // len(table.target))
    for part in (slice(first, first + step) for first in range(0, len(entries), step)):
        columns = table.columns[part]
        orders = np.argsort(np.fmin(columns, np.inf))  # NumPy's quickest sort cannot take NaN
        table.crowds[part] = _rank_all(
            columns, orders, table.levels[part], table.gaps[part], entries[part]
        )
    return entries


@kernel
def _rank_all(
    columns: np.ndarray, orders: np.ndarray, levels: np.ndarray, gaps: np.ndarray, lines: np.ndarray
) -> np.ndarray:
    crowds, values = np.empty(len(columns), np.int64), np.empty(columns.shape[1])
    for at in range(len(columns)):
        for i in range(len(values)):
            values[i] = columns[at, orders[at, i]]
        crowds[at] = _rank(values, orders[at], levels[at] > 0, gaps[at], lines[at])
    return crowds


@inner
def _rank(values: np.ndarray, order: np.ndarray, coded: bool, gap: float, line: np.ndarray) -> int:
    """Write the entries. Return the most ranks between two values no more than ``gap`` apart."""
    rank, near, crowd = 0, 0, 0
    for i in range(len(values)):
        if np.isnan(values[i]):
            line[i] = MISSING_RANK << RANK_SHIFT | order[i]
            continue
        if coded:
            rank = int(values[i])
        elif i and values[i] > values[i - 1]:
            rank += 1
        line[i] = rank << RANK_SHIFT | order[i]
        while values[near] + gap < values[i]:
            near += 1
        crowd = max(crowd, rank - (line[near] >> RANK_SHIFT))
    return crowd


@lean
def is_constant(entries: np.ndarray, feature: int, start: int, stop: int) -> bool:
    return entries[feature, start] >> RANK_SHIFT == entries[feature, stop - 1] >> RANK_SHIFT


@inner
def deal_entries(entries: np.ndarray, bounds: np.ndarray, branch: np.ndarray) -> None:
    """Make the entries follow their cases, after ``deal_cases``."""
    start, stop = bounds[0], bounds[-1]
    cursor = np.empty(len(bounds), np.int64)
    spare = np.empty(stop - start, np.int64)
    for feature in range(len(entries)):
        # A constant column stays so in every branch, and its positions are never read again.
        if is_constant(entries, feature, start, stop):
            continue
        line = entries[feature, start:stop]
        for i in range(len(bounds)):
            cursor[i] = bounds[i] - start
        for i in range(len(line)):
            goal = branch[line[i] & POSITION]
            own = np.uint64(goal >> RANK_SHIFT)
            spare[np.uint64(cursor[own])] = line[i] & ~POSITION | goal & POSITION
            cursor[own] += 1
        for i in range(len(line)):
            line[i] = spare[i]


@inner
def join_entries(entries: np.ndarray, start: int, stop: int, first: int, last: int) -> np.ndarray:
    """Merge two sorted stretches of each line, with the positions that ``join_cases`` gives."""
    joined = np.empty((len(entries), stop - start + last - first), np.int64)
    for feature in range(len(entries)):
        line, merged = entries[feature], joined[feature]
        i, j = start, first
        for out in range(len(merged)):
            if j == last or (i < stop and line[i] >> RANK_SHIFT <= line[j] >> RANK_SHIFT):
                merged[out] = _shifted(line[i], -start)
                i += 1
            else:
                merged[out] = _shifted(line[j], stop - start - first)
                j += 1
    return joined


@lean
def _shifted(entry: int, by: int) -> int:
    """The mask keeps the stale positions of a constant column from spilling into its rank."""
    return entry & ~POSITION | (entry + by) & POSITION
