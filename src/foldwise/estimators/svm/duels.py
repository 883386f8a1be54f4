"""Many classes from machines that each tell two apart, stored in LIBSVM's compact layout.

A duel is the decision between two classes, positive for the first. Pairs run (0, 1), (0, 2), ...
A support vector has one coefficient for each class but its own.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np

from foldwise.estimators.svm.dual import Machine

ABSENT = -1.0  # the margin of a class with no training rows: clearly not this one


@cache
def pairs(n_classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(n_classes), 2))


def pack(machines: Sequence[Machine], y: np.ndarray, n_classes: int) -> np.ndarray:
    """Return every training row's coefficients, shaped (classes - 1, rows)."""
    coefs = np.zeros((n_classes - 1, len(y)))
    for (first, second), machine in zip(pairs(n_classes), machines, strict=True):
        against = np.where(y[machine.support] == first, second - 1, first)
        coefs[against, machine.support] = machine.coefs
    return coefs


def unpack(coefs: np.ndarray, counts: np.ndarray, first: int, second: int) -> np.ndarray:
    """Return one duel's coefficient for each support vector, given how many each class has."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return coefs[second - 1] * (owners == first) + coefs[first] * (owners == second)


def sum_duels(values: np.ndarray, coefs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Weigh (rows, vectors) by (models, classes - 1, vectors) into (rows, models, duels)."""
    n_models, n_others, n_vectors = coefs.shape
    flat = coefs.reshape(n_models * n_others, n_vectors)
    if n_others == 1:
        return (values @ flat.T)[:, :, None]
    ends = counts.cumsum()
    spans = map(slice, ends - counts, ends)
    by_class = np.stack([values[:, span] @ flat[:, span].T for span in spans], axis=-1)
    by_class = by_class.reshape(len(values), n_models, n_others, len(counts))
    first, second = np.transpose(pairs(len(counts)))
    return by_class[:, :, second - 1, first] + by_class[:, :, first, second]


def class_margins(duels: np.ndarray, n_classes: int) -> np.ndarray:
    """Score each class by its worst duel, along the last axis. A lone duel is its own margin.

    The class that wins most duels comes out highest, and the worst duel settles equal counts.
    """
    if duels.shape[-1] == 1:
        return duels
    first, second = np.transpose(pairs(n_classes))
    table = np.full((*duels.shape[:-1], n_classes, n_classes), np.inf)
    table[..., first, second], table[..., second, first] = duels, -duels
    margins, wins = table.min(axis=-1), (table > 0).sum(axis=-1)
    most = wins == wins.max(axis=-1, keepdims=True)
    winner = np.where(most, margins, -np.inf).argmax(axis=-1)[..., None]
    margins[np.isinf(margins)] = ABSENT
    # Where no class wins every duel, the one with most wins may need lifting above the others.
    best = margins.max(axis=-1, keepdims=True)
    outdone = margins.argmax(axis=-1)[..., None] != winner
    np.put_along_axis(margins, winner, best + outdone * 1e-6 * (1 + abs(best)), axis=-1)
    return margins
