"""Summing boosted trees over rows.

Each split is applied to a whole block of rows at once. That is more comparisons than walking down
a tree, but they have no branches and are made on 16-bit codes, many to an instruction.
"""

from collections.abc import Collection

import numpy as np

from foldwise.estimators.compiled import compiled

from .ensemble import MAX_CODE, Ensemble
from .linear_start import linear_scores

BLOCK = 1024
GAP = MAX_CODE

# A split as the kernel reads it: rows whose code is above ``low`` and at most ``high`` move.
_STEP = np.dtype(
    [("line", np.int32), *((name, np.int16) for name in ("leaf", "low", "high", "words"))],
    align=True,
)


class CompiledTrees:
    """Gives an ensemble's raw scores after each of several numbers of rounds, in one pass."""

    def __init__(self, ensemble: Ensemble, rounds: Collection[int]) -> None:
        splits = ensemble["splits"]
        self.ensemble, self.rounds = ensemble, np.unique(np.fromiter(rounds, np.int64))
        self.steps = steps = np.zeros(len(splits), _STEP)
        self.used, steps["line"] = np.unique(splits["column"].astype(np.int64), return_inverse=True)
        steps["leaf"], steps["words"] = splits["leaf"], splits["words"]
        steps["high"] = np.where(splits["moves_gaps"], GAP, GAP - 1)
        # A number's code is how many of its column's thresholds lie below it.
        numeric = np.flatnonzero(splits["words"] == 0)
        numeric = numeric[np.lexsort((splits["threshold"][numeric], steps["line"][numeric]))]
        lines, thresholds = steps["line"][numeric], splits["threshold"][numeric]
        new = np.ones(len(numeric), bool)
        new[1:] = (lines[1:] != lines[:-1]) | (thresholds[1:] != thresholds[:-1])
        self.cuts = thresholds[new]
        self.bounds = np.searchsorted(lines[new], np.arange(len(self.used) + 1))
        steps["low"][numeric] = np.cumsum(new) - 1 - self.bounds[lines]

    def __call__(self, columns: np.ndarray) -> dict[int, np.ndarray]:
        """Map each number of rounds to scores (rows × outputs), given a line for each column."""
        trees = self.ensemble
        scores = _sum_trees(
            columns,
            self.used,
            self.cuts,
            self.bounds,
            self.steps,
            trees["subsets"],
            trees["leaves"],
            trees["values"],
            trees["start"],
            self.rounds,
        )
        if len(trees["slopes"]):
            scores += linear_scores(columns, trees["slopes"])[:, None]
        return dict(zip(self.rounds.tolist(), scores, strict=True))


@compiled()
def _sum_trees(
    columns: np.ndarray,
    used: np.ndarray,
    cuts: np.ndarray,
    bounds: np.ndarray,
    steps: np.ndarray,
    subsets: np.ndarray,
    leaves: np.ndarray,
    values: np.ndarray,
    start: np.ndarray,
    rounds: np.ndarray,
) -> np.ndarray:
    rows, outputs = columns.shape[1], len(start)
    scores = np.empty((len(rounds), rows, outputs))
    width = min(rows, BLOCK)
    codes, at = np.empty((len(used), width), np.int16), np.empty(width, np.int16)
    sums = np.empty((outputs, width))
    for first in range(0, rows, BLOCK):
        count = min(BLOCK, rows - first)
        for line in range(len(used)):
            cells = columns[used[line], first : first + count]
            _encode(cells, cuts[bounds[line] : bounds[line + 1]], codes[line])
        for output in range(outputs):
            for row in range(count):
                sums[output, row] = start[output]
        step = word = value = done = 0
        for stage in range(len(rounds)):
            while done < rounds[stage]:
                for output in range(outputs):
                    size = leaves[done, output]
                    word = _find_leaves(codes, count, steps, step, size, subsets, word, at)
                    for row in range(count):
                        sums[output, row] += values[np.uint64(value + at[row])]
                    step += size - 1
                    value += size
                done += 1
            for row in range(count):
                for output in range(outputs):
                    scores[stage, first + row, output] = sums[output, row]
    return scores


@compiled()
def _encode(cells: np.ndarray, cuts: np.ndarray, codes: np.ndarray) -> None:
    """Rank numbers among the cuts. A column without cuts holds categories, -1 if unseen."""
    for row in range(len(cells)):
        cell = cells[row]
        if len(cuts) == 0:
            codes[row] = int(cell) if 0 <= cell < GAP else GAP
            continue
        below, left = 0, len(cuts)
        while left > 1:
            half = left >> 1
            below += half * (cuts[np.uint64(below + half - 1)] < cell)
            left -= half
        codes[row] = GAP if np.isnan(cell) else below + (cuts[np.uint64(below)] < cell)


@compiled(inline="always")
def _find_leaves(
    codes: np.ndarray,
    count: int,
    steps: np.ndarray,
    first: int,
    size: int,
    subsets: np.ndarray,
    word: int,
    at: np.ndarray,
) -> int:
    """Put each row's leaf in ``at``, and return where the next tree's subsets begin."""
    for row in range(count):
        at[row] = 0
    for made in range(1, size):
        step = steps[first + made - 1]
        line, leaf, new, words = np.uint64(step.line), step.leaf, np.int16(made), step.words
        if words == 0:
            low, high = step.low, step.high
            for row in range(count):
                code, old = codes[line, row], at[row]
                at[row] = new if (old == leaf) & (code > low) & (code <= high) else old
        else:
            # Move all, then take back the kept word by word: a look-up would not vectorise.
            for row in range(count):
                old = at[row]
                at[row] = new if old == leaf else old
            for part in range(words):
                bits = subsets[word + part]
                if bits == 0:
                    continue
                for row in range(count):
                    code, old = codes[line, row], at[row]
                    kept = np.uint32(bits >> np.uint32(code & 31)) & np.uint32(1) != 0
                    at[row] = leaf if (old == new) & (code >> 5 == part) & kept else old
            word += words
    return word
