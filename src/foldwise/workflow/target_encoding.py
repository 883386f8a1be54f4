"""Replacing the levels of a category by their mean target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.core.dataset import Subset
from foldwise.core.splits import Split

MAX_CLASSES = 10


@dataclass(frozen=True)
class LevelMeans:
    """``means`` has a column for each name, and a row for each level, gaps and the unseen."""

    column: str
    names: list[str]
    levels: list[str]
    means: np.ndarray

    def transform(self, column: pd.Series) -> np.ndarray:
        places = pd.Index(self.levels).get_indexer(column.cat.categories)
        return self.means[np.append(places, len(self.levels))[column.cat.codes]]


@dataclass(frozen=True)
class TargetEncoder:
    columns: list[LevelMeans]

    @classmethod
    def learn(
        cls, train: Subset, X: pd.DataFrame, names: Sequence[str], folds: Sequence[Split]
    ) -> tuple[Self, pd.DataFrame]:
        """Also encode the training rows, each by the other ``folds``: never by its own target."""
        labels, targets, weights = _targets(train)
        columns, blocks = [], []
        for name in names:
            column = X[name].cat.remove_unused_categories()
            count = len(column.cat.categories) + 1
            codes = column.cat.codes.to_numpy(np.intp) % count
            means = _shrunken_means(codes, count, targets, weights)
            block = np.tile(means[-1], (len(X), 1))
            for fitted, held in folds:
                found = _shrunken_means(codes[fitted], count, targets[fitted], weights[fitted])
                block[held] = found[codes[held]]
            titles = [f"{name} ({label})" for label in labels]
            columns.append(LevelMeans(name, titles, column.cat.categories.tolist(), means))
            blocks.append(block)
        encoder = cls(columns)
        return encoder, encoder._replace(X, blocks)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._replace(X, [one.transform(X[one.column]) for one in self.columns])

    def _replace(self, X: pd.DataFrame, blocks: list[np.ndarray]) -> pd.DataFrame:
        frames = [
            pd.DataFrame(block, X.index, one.names)
            for one, block in zip(self.columns, blocks, strict=True)
        ]
        return pd.concat([X.drop(columns=[one.column for one in self.columns]), *frames], axis=1)


def _targets(train: Subset) -> tuple[list[str], np.ndarray, np.ndarray]:
    """A name and a column for the target or for each of the commonest classes; and weights."""
    schema, (y, weights) = train.dataset.schema, train.rates()
    weights = np.ones(len(y)) if weights is None else weights
    if not schema.classes:
        return [f"mean {schema.target}"], y[:, None], weights
    commonest = np.sort(np.argsort(-np.bincount(y), kind="stable")[:MAX_CLASSES])
    labels = commonest if schema.positive is None else np.array([schema.positive])
    return [f"share of {schema.classes[n]}" for n in labels], 1.0 * (y[:, None] == labels), weights


def _shrunken_means(
    codes: np.ndarray, count: int, targets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Pull each level towards the overall mean, as far as a one-way analysis of variance says.

    The last row is that of a level with no rows.
    """
    sizes, rows = np.bincount(codes, weights, count + 1), weights.sum()
    overall, levels = weights @ targets / rows, np.count_nonzero(sizes)
    deviations = targets - overall
    sums = np.column_stack([np.bincount(codes, weights * one, count + 1) for one in deviations.T])
    explained = (np.square(sums[sizes > 0]) / sizes[sizes > 0, None]).sum(axis=0)
    total = weights @ np.square(deviations)
    within = (total - explained) / (len(codes) - levels) if len(codes) > levels else total / rows
    between = (explained - (levels - 1) * within).clip(0) / max(rows - sizes @ sizes / rows, 1)
    bottom = between * sizes[:, None] + within.clip(0)
    return overall + between * sums / np.where(bottom > 0, bottom, 1)
