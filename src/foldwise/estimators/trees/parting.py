"""Apply a chosen split to the cases of a node.

Each function writes the cases' branches, and returns the branches' codes. Cases to be shared among
all the branches get the number after the last.
"""

import numpy as np

from .layout import MISSING_RANK, NONE, POSITION, RANK_SHIFT, inner
from .splits import ScoredSplit


@inner
def part_at_cut(
    node: np.void,
    line: np.ndarray,
    cases: np.ndarray,
    column: np.ndarray,
    split: ScoredSplit,
    branch: np.ndarray,
) -> np.ndarray:
    low = column[cases[line[split.cut] & POSITION]["row"]]
    high = column[cases[line[split.cut + 1] & POSITION]["row"]]
    middle = np.inf if np.isnan(high) else low / 2 + high / 2
    node["threshold"] = low if middle == high else middle
    node["margin"], node["missing"] = node["threshold"] - low, split.missing
    for i in range(len(line)):
        if line[i] >> RANK_SHIFT != MISSING_RANK:
            branch[line[i] & POSITION] = i > split.cut
        else:
            branch[line[i] & POSITION] = 2 if split.missing == NONE else split.missing
    return np.arange(2)


@inner
def part_by_subset(
    node: np.void, line: np.ndarray, sides: np.ndarray, subsets: np.ndarray, branch: np.ndarray
) -> np.ndarray:
    group, rank = -1, -1
    for entry in line:
        if entry >> RANK_SHIFT != rank:
            group, rank = group + 1, entry >> RANK_SHIFT
            if rank == MISSING_RANK:
                node["missing"] = sides[group]
            else:
                subsets[node["subset_stop"]] = 2 * rank + sides[group]
                node["subset_stop"] += 1
        branch[entry & POSITION] = sides[group]
    return np.arange(2)


@inner
def part_by_value(line: np.ndarray, branch: np.ndarray) -> np.ndarray:
    codes, group = np.empty(len(line), np.int64), -1
    for entry in line:
        if group < 0 or entry >> RANK_SHIFT != codes[group]:
            group += 1
            codes[group] = entry >> RANK_SHIFT
        branch[entry & POSITION] = group
    return codes[: group + (codes[group] != MISSING_RANK)]
