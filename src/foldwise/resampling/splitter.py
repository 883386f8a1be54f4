"""Dealing rows into training and held-out parts, whole blocks at a time.

scikit-learn's grouped, stratified splitter loops over the groups in Python, which is too slow
when nearly every one of a million rows is its own block, and none of its splitters joins time
with groups.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.core.dataset import Dataset
from foldwise.core.errors import FoldwiseError
from foldwise.core.splits import Split


@dataclass(frozen=True)
class Splitter:
    """Makes every split of a study, so that groups and time govern all of them alike."""

    dataset: Dataset
    blocks: np.ndarray
    stratify: bool
    shuffle: bool
    seed: int

    def units(self, rows: np.ndarray) -> int:
        """The most folds that these rows can fill."""
        blocks = np.count_nonzero(np.bincount(self.blocks[rows]))
        if self.dataset.times is None:
            return int(blocks)
        return min(int(blocks), len(np.unique(self.dataset.times[rows])) - 1)

    def folds(self, rows: np.ndarray, count: int, repeat: int = 0) -> list[Split]:
        if self.dataset.times is not None:
            return self._forward(rows, np.arange(1, count + 1) / (count + 1))
        place, total = self._places(rows, repeat)
        if self.shuffle or self.stratify:
            fold = place % count
        else:
            sizes = [len(part) for part in np.array_split(np.arange(total), count)]
            fold = np.repeat(np.arange(count), sizes)[place]
        return [Split(rows[fold != number], rows[fold == number]) for number in range(count)]

    def hold_out(self, rows: np.ndarray, share: float) -> Split:
        if self.dataset.times is not None:
            return self._forward(rows, np.array([1 - share]))[0]
        place, total = self._places(rows, repeat=0, salt=1)
        if self.shuffle or self.stratify:
            held = np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)
        else:
            held = place >= total * (1 - share)
        return _filled(Split(rows[~held], rows[held]))

    def sample(self, rows: np.ndarray, most: int | None) -> np.ndarray:
        """At most about ``most`` of the rows, in order, with no class left out."""
        if most is None or len(rows) <= most:
            return rows
        shuffled = np.random.default_rng([self.seed, 2]).permutation(rows)
        if not self.dataset.schema.classes:
            return np.sort(shuffled[:most])
        by_class = shuffled[np.argsort(self.dataset.y[shuffled], kind="stable")]
        firsts = np.unique(self.dataset.y[by_class], return_index=True)[1]
        evenly = np.arange(most) * len(rows) // most
        return np.sort(by_class[np.union1d(evenly, firsts)])

    def _places(self, rows: np.ndarray, repeat: int, salt: int = 0) -> tuple[np.ndarray, int]:
        """Queue the blocks, class by class, and give each row its block's place."""
        _, block = np.unique(self.blocks[rows], return_inverse=True)
        total = int(block.max()) + 1
        generator = np.random.default_rng([self.seed, salt, repeat])
        queue = generator.permutation(total) if self.shuffle else np.arange(total)
        if self.stratify:
            # A block of several classes counts as its rarest, which most needs spreading.
            labels = self.dataset.y[rows]
            rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
            stratum = np.full(total, len(rarity))
            np.minimum.at(stratum, block, rarity[labels])
            queue = queue[np.argsort(stratum[queue], kind="stable")]
        return np.argsort(queue)[block], total

    def _forward(self, rows: np.ndarray, shares: np.ndarray) -> list[Split]:
        """Train on the past and test on the next stretch. Rows of one moment stay together."""
        assert self.dataset.times is not None
        _, moment, counts = np.unique(
            self.dataset.times[rows], return_inverse=True, return_counts=True
        )
        cuts = np.searchsorted(np.cumsum(counts), shares * len(rows), side="right")
        steps = np.arange(len(cuts))
        # Each stretch gets a moment of its own, however unevenly the rows are spread.
        cuts = np.maximum.accumulate(cuts - steps).clip(1, max(len(counts) - len(cuts), 1)) + steps
        splits = [
            Split(rows[moment < start], rows[(moment >= start) & (moment < stop)])
            for start, stop in zip(cuts, [*cuts[1:], len(counts)], strict=True)
        ]
        return [_filled(self._separate_groups(split, n)) for n, split in enumerate(splits)]

    def _separate_groups(self, split: Split, number: int) -> Split:
        """Give each group that spans the cut to one side: a third of them are tested."""
        groups = self.dataset.groups
        if groups is None:
            return split
        spanning = np.intersect1d(groups[split.train], groups[split.test])
        spanning = np.random.default_rng([self.seed, 3, number]).permutation(spanning)
        all_span = len(spanning) == len(np.unique(groups[split.test]))
        tested, trained = np.split(spanning, [max(len(spanning) // 3, int(all_span))])
        return Split(
            split.train[~np.isin(groups[split.train], tested)],
            split.test[~np.isin(groups[split.test], trained)],
        )


def _filled(split: Split) -> Split:
    if not len(split.train) or not len(split.test):
        raise FoldwiseError(
            "A split has no rows on one side: the table has too few rows, groups or distinct "
            "times. Add rows, or lower validation.folds or change validation.test_size."
        )
    return split
