"""Deal groups so that rows appended to a table move none of the earlier ones.

Groups queue class by class in order of first appearance, and each queue is dealt in short rounds.
Every draw depends only on the seed, the queue and the round, and never on what comes later.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd


def stable_folds(
    groups: np.ndarray, labels: np.ndarray | None, count: int, seed: Sequence[int]
) -> np.ndarray:
    """Each row's fold. Every round gives one group to each fold, in an order of its own."""
    group = pd.factorize(groups)[0]
    fold = np.empty(group.max() + 1, np.int64)
    for queue, generator in _queues(group, labels, seed):
        rounds = generator.random((-(-len(queue) // count), count))
        fold[queue] = np.argsort(rounds, axis=1).ravel()[: len(queue)]
    return fold[group]


def stable_hold_out(
    groups: np.ndarray, labels: np.ndarray | None, share: float, seed: Sequence[int]
) -> np.ndarray:
    """Which rows are held out: one group, drawn at random, of every 1 / ``share``."""
    if share > 0.5:
        return ~stable_hold_out(groups, labels, 1 - share, seed)
    group = pd.factorize(groups)[0]
    held = np.zeros(group.max() + 1, bool)
    for queue, generator in _queues(group, labels, seed):
        starts = np.round(np.arange(int(len(queue) * share) + 3) / share)
        drawn = starts[:-1] + np.floor(generator.random(len(starts) - 1) * np.diff(starts))
        held[queue[drawn[drawn < len(queue)].astype(int)]] = True
    return held[group]


def _queues(
    group: np.ndarray, labels: np.ndarray | None, seed: Sequence[int]
) -> Iterator[tuple[np.ndarray, np.random.Generator]]:
    strata = np.zeros(group.max() + 1, int) if labels is None else _strata(group, labels)
    order = np.argsort(strata, kind="stable")
    for queue in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
        yield queue, np.random.default_rng([*seed, strata[queue[0]]])


def _strata(group: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A group counts as the rarest class so far among the run of rows with which it opens."""
    # A new class would shift the numbers of sorted labels.
    labels = pd.factorize(labels)[0]
    if group.max() + 1 == len(group):
        return labels
    run = np.cumsum(np.diff(group, prepend=-1) != 0)
    opening = run == run[np.unique(group, return_index=True)[1]][group]
    earlier = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    classes = labels.max() + 1
    rarest = np.full(group.max() + 1, np.iinfo(np.int64).max)
    np.minimum.at(rarest, group[opening], (earlier * classes + labels)[opening])
    return rarest % classes
