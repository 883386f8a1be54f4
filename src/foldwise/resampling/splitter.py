"""Dealing rows into training and held-out parts, whole groups at a time.

A group is whatever must stay on one side: a subject's rows, the copies of a row, or a lone row.
scikit-learn's grouped, stratified splitter loops over the groups in Python, which is too slow
when nearly every one of a million rows is its own group, and none of its splitters joins time
with groups.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.core.dataset import Dataset
from foldwise.core.hashing import hash_rows
from foldwise.core.splits import Split
from foldwise.resampling.stable import stable_folds, stable_hold_out

STOPPING_SHARE = 0.15
MAX_STOPPING_SHARE = 0.35
MIN_STOPPING_ROWS = 10
MIN_ROWS_REMEMBERED = 100_000
# Each use of the seed has a stream of its own.
_FOLDS, _TEST_SET, _SAMPLE, _SPANNING, _STOPPING = range(5)


@dataclass(frozen=True)
class Splitter:
    """Makes every split of a study, so that groups and time govern all of them alike.

    Its methods take and return positions in the dataset.
    """

    dataset: Dataset
    groups: np.ndarray
    stratify: bool
    shuffle: bool
    seed: int
    stable: bool = False

    @property
    def blocks(self) -> np.ndarray:
        """The groups, by the name under which ``Splits`` stores them."""
        return self.groups

    def count_groups(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.groups[rows])))

    def units(self, rows: np.ndarray) -> int:
        """The most folds that these rows can fill."""
        if self.dataset.times is None or not len(rows):
            return self.count_groups(rows)
        _, counts, earliest = self._moments(rows)
        return min(self.count_groups(rows), len(counts) - earliest)

    def folds(self, rows: np.ndarray, count: int, repeat: int = 0) -> list[Split]:
        """With both subjects and time, a fold that would have an empty side is left out."""
        if self.dataset.times is not None:
            splits = self._forward(rows, np.arange(1, count + 1) / (count + 1))
            return [split for split in splits if is_filled(split)]
        fold = self._stable_folds(rows, count, repeat)
        if fold is None:
            place, total = self._places(rows, _FOLDS, repeat)
            if self.shuffle or self.stratify:
                fold = place % count
            else:
                sizes = [len(part) for part in np.array_split(np.arange(total), count)]
                fold = np.repeat(np.arange(count), sizes)[place]
        return [Split(rows[fold != number], rows[fold == number]) for number in range(count)]

    def hold_out(self, rows: np.ndarray, share: float) -> Split:
        """Hold out about this share. A side is empty if the rows cannot fill both."""
        return self._hold_out(rows, share, _TEST_SET)

    def stopping_split(self, rows: np.ndarray) -> Split | None:
        """Hold out about 15% of training rows for early stopping, or None if they are too few.

        Every class stays in the training part, and at least two are held out. With both subjects
        and time, some rows are in neither part.
        """
        if self.units(rows) < 1:
            return None
        train, held = self._hold_out(rows, STOPPING_SHARE, _STOPPING)
        y, classified = self.dataset.y, bool(self.dataset.schema.classes)
        if classified and self.dataset.times is None:
            unlearned = held[~np.isin(y[held], y[train])]
            returned = np.isin(self.groups[held], self.groups[unlearned])
            train, held = np.union1d(train, held[returned]), held[~returned]
        if not len(train) or not MIN_STOPPING_ROWS <= len(held) <= MAX_STOPPING_SHARE * len(rows):
            return None
        if classified and (not np.ptp(y[held]) or not np.isin(y[rows], y[train]).all()):
            return None
        return Split(train, held)

    def sample(self, rows: np.ndarray, most: int | None) -> np.ndarray:
        """At most about ``most`` of the rows, in order, with no class left out."""
        if most is None or len(rows) <= most:
            return rows
        if len(rows) < MIN_ROWS_REMEMBERED:
            return self._draw(rows, most)
        if (key := (hash_rows(rows), most)) not in self._samples:
            self._samples[key] = self._draw(rows, most)
        return self._samples[key]

    @cached_property
    def _samples(self) -> dict[tuple[str, int], np.ndarray]:
        """Every task on a fold asks for the same few samples of it."""
        return {}

    def _draw(self, rows: np.ndarray, most: int) -> np.ndarray:
        shuffled = np.random.default_rng([self.seed, _SAMPLE]).permutation(rows)
        if not self.dataset.schema.classes:
            return np.sort(shuffled[:most])
        labels = self.dataset.y[shuffled].astype(np.int16)  # which NumPy sorts in linear time
        by_class, sizes = shuffled[np.argsort(labels, kind="stable")], np.bincount(labels)
        firsts = (np.cumsum(sizes) - sizes)[sizes > 0]
        evenly = np.arange(most) * len(rows) // most
        return np.sort(by_class[np.union1d(evenly, firsts)])

    def _hold_out(self, rows: np.ndarray, share: float, stream: int) -> Split:
        if self.dataset.times is not None:
            return self._forward(rows, np.array([1 - share]))[0]
        held = self._stable_hold_out(rows, share, stream)
        if held is None:
            place, total = self._places(rows, stream)
            if self.shuffle or self.stratify:
                held = np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)
            else:
                held = place >= total * (1 - share)
            if not held.any():
                held = place == total - 1
        return Split(rows[~held], rows[held])

    def _strata(self, rows: np.ndarray) -> np.ndarray | None:
        return self.dataset.y[rows] if self.stratify else None

    def _stable_folds(self, rows: np.ndarray, count: int, repeat: int) -> np.ndarray | None:
        """None unless stable folds are wanted, and come out even."""
        if not (self.stable and self.shuffle):
            return None
        seed = [self.seed, _FOLDS, repeat]
        fold = stable_folds(self.groups[rows], self._strata(rows), count, seed)
        return fold if self._is_even(rows, fold, np.full(count, 1 / count)) else None

    def _stable_hold_out(self, rows: np.ndarray, share: float, stream: int) -> np.ndarray | None:
        if not (self.stable and self.shuffle):
            return None
        seed = [self.seed, stream, 0]
        held = stable_hold_out(self.groups[rows], self._strata(rows), share, seed)
        return held if self._is_even(rows, held.astype(int), np.array([1 - share, share])) else None

    def _is_even(self, rows: np.ndarray, part: np.ndarray, shares: np.ndarray) -> bool:
        """Has each part half its due of groups, and every class that is due to it?

        Stable dealing cannot look ahead, so on very few groups it can come out lopsided.
        """
        groups = self.groups[rows]
        sizes = np.bincount(part[~pd.Index(groups).duplicated()], minlength=len(shares))
        if (2 * sizes < shares * sizes.sum()).any():
            return False
        if not self.stratify:
            return True
        y, classes = self.dataset.y[rows], len(self.dataset.schema.classes)
        once = ~pd.Index(groups * classes + y).duplicated()
        cell = y[once] * len(shares) + part[once]
        held = np.bincount(cell, minlength=classes * len(shares)).reshape(classes, -1)
        total = held.sum(axis=1, keepdims=True)
        lacking = (held == 0) & (total * shares > 1 - 1e-9)
        hoarding = (held == total) & (total > 1) & (shares <= 0.5)
        return not (lacking | hoarding).any()

    def _places(self, rows: np.ndarray, stream: int, repeat: int = 0) -> tuple[np.ndarray, int]:
        """Queue the groups, class by class, and give each row its group's place."""
        _, group = np.unique(self.groups[rows], return_inverse=True)
        total = int(group.max()) + 1
        generator = np.random.default_rng([self.seed, stream, repeat])
        queue = generator.permutation(total) if self.shuffle else np.arange(total)
        if self.stratify:
            # A group of several classes counts as its rarest, which most needs spreading.
            labels = self.dataset.y[rows]
            rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
            stratum = np.full(total, len(rarity))
            np.minimum.at(stratum, group, rarity[labels])
            queue = queue[np.argsort(stratum[queue], kind="stable")]
        return np.argsort(queue)[group], total

    def _moments(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        """Each row's moment, each moment's rows, and the first moment that can be tested."""
        assert self.dataset.times is not None
        _, moment, counts = np.unique(
            self.dataset.times[rows], return_inverse=True, return_counts=True
        )
        if not self.dataset.schema.classes:
            return moment, counts, 1
        # Nothing can be learned before a second class has occurred.
        arrivals = np.full(len(self.dataset.schema.classes) + 1, len(counts) - 1)
        np.minimum.at(arrivals, self.dataset.y[rows], moment)
        return moment, counts, int(np.sort(arrivals)[1]) + 1

    def _forward(self, rows: np.ndarray, shares: np.ndarray) -> list[Split]:
        """Train on the past and test on the next stretch. Rows of one moment stay together."""
        moment, counts, earliest = self._moments(rows)
        cuts = np.searchsorted(np.cumsum(counts), shares * len(rows), side="right")
        steps = np.arange(len(cuts))
        # Each stretch gets a moment of its own, however unevenly the rows are spread.
        latest = max(len(counts) - len(cuts), earliest)
        cuts = np.maximum.accumulate(cuts - steps).clip(earliest, latest) + steps
        splits = [
            Split(rows[moment < start], rows[(moment >= start) & (moment < stop)])
            for start, stop in zip(cuts, [*cuts[1:], len(counts)], strict=True)
        ]
        return [self._separate_subjects(split, n) for n, split in enumerate(splits)]

    def _separate_subjects(self, split: Split, number: int) -> Split:
        """Give each subject that spans the cut to one side: a third of them are tested."""
        subjects = self.dataset.groups
        if subjects is None:
            return split
        spanning = np.intersect1d(subjects[split.train], subjects[split.test])
        spanning = np.random.default_rng([self.seed, _SPANNING, number]).permutation(spanning)
        all_span = len(spanning) == len(np.unique(subjects[split.test]))
        tested, trained = np.split(spanning, [max(len(spanning) // 3, int(all_span))])
        return Split(
            split.train[~np.isin(subjects[split.train], tested)],
            split.test[~np.isin(subjects[split.test], trained)],
        )


def is_filled(split: Split) -> bool:
    return len(split.train) > 0 and len(split.test) > 0
