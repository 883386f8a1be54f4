"""Many classes from machines that each tell two apart, stored in LIBSVM's compact layout.

Pairs run (0, 1), (0, 2), ..., and a pair's decision is positive for its first class. A support
vector has one coefficient for each class but its own.
"""

import numpy as np

from foldwise.estimators.compiled import compiled

ABSENT = -1.0  # the margin of a class with no training rows: clearly not this one


@compiled()
def pair_index(first: int, second: int, n_classes: int) -> int:
    """Return a pair's place among all pairs. ``first`` is the lower class."""
    return first * (2 * n_classes - first - 1) // 2 + second - first - 1


def pair_coefs(coefs: np.ndarray, counts: np.ndarray, first: int, second: int) -> np.ndarray:
    """Return one pair's coefficient for each support vector, given how many each class has."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return coefs[second - 1] * (owners == first) + coefs[first] * (owners == second)


def sum_pairs(values: np.ndarray, coefs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Weigh (rows, vectors) by (models, classes - 1, vectors) into (models, pairs, rows)."""
    n_models, n_others, n_vectors = coefs.shape
    flat = coefs.reshape(n_models * n_others, n_vectors)
    if n_others == 1:
        return (flat @ values.T)[:, None]
    sums = np.empty((n_models, n_others * len(counts) // 2, len(values)))
    for own, (count, end) in enumerate(zip(counts, counts.cumsum(), strict=True)):
        span = slice(end - count, end)
        parts = flat[:, span] @ values[:, span].T
        _add_class(sums, parts.reshape(n_models, n_others, len(values)), own)
    return sums


def class_margins(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Turn (models, pairs, rows) into (models, classes, rows). A lone pair is its own margin.

    A class scores its worst decision. The one that wins most pairs comes out highest, and the
    worst decision settles equal counts.
    """
    if decisions.shape[1] == 1:
        return decisions
    margins, wins = _tally(np.ascontiguousarray(decisions), n_classes)
    most = wins == wins.max(axis=1, keepdims=True)
    winner = np.where(most, margins, -np.inf).argmax(axis=1, keepdims=True)
    margins[np.isinf(margins)] = ABSENT
    # Where no class wins every pair, the one with most wins may need lifting above the others.
    best = margins.max(axis=1, keepdims=True)
    outdone = margins.argmax(axis=1, keepdims=True) != winner
    np.put_along_axis(margins, winner, best + outdone * 1e-6 * (1 + abs(best)), axis=1)
    return margins


@compiled()
def _add_class(sums: np.ndarray, parts: np.ndarray, own: int) -> None:
    """Add what one class's vectors give to each of its pairs. Classes must come in order."""
    n_models, n_others, n_rows = parts.shape
    for model in range(n_models):
        for other in range(n_others):
            part = parts[model, other]
            if other < own:
                total = sums[model, pair_index(other, own, n_others + 1)]
                for row in range(n_rows):
                    total[row] += part[row]
            else:
                total = sums[model, pair_index(own, other + 1, n_others + 1)]
                for row in range(n_rows):
                    total[row] = part[row]


@compiled()
def _tally(decisions: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's worst decision and its number of wins."""
    n_models, _, n_rows = decisions.shape
    worst = np.full((n_models, n_classes, n_rows), np.inf)
    wins = np.zeros((n_models, n_classes, n_rows), np.int64)
    for model in range(n_models):
        for first in range(n_classes):
            for second in range(first + 1, n_classes):
                line = decisions[model, pair_index(first, second, n_classes)]
                for own, sign in ((first, 1.0), (second, -1.0)):
                    own_worst, own_wins = worst[model, own], wins[model, own]
                    for row in range(n_rows):
                        own_worst[row] = min(own_worst[row], sign * line[row])
                        own_wins[row] += sign * line[row] > 0
    return worst, wins
