"""What a search may know of the table when it picks its grids."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.core.dataset import Task
from foldwise.core.splits import TRAIN, Splits
from foldwise.resampling.splitter import Splitter
from foldwise.search.options import Search, Trait
from foldwise.workflow.encoder import MAX_ONE_HOT_LEVELS

MAX_ROWS_SEEN = 5_000
SKEWED_TARGET, SKEWED_COLUMN = 0.75, 2.0


@dataclass(frozen=True)
class TableTraits:
    """No model is fitted on more than ``max_rows``, if that is set."""

    task: Task
    metric: str
    rows: int
    columns: int
    encoded_columns: int
    classes: int
    traits: frozenset[Trait]
    max_rows: int | None

    @classmethod
    def of(cls, splitter: Splitter, splits: Splits, metric: str, max_rows: int | None) -> Self:
        """Time-ordered folds start small, and every candidate must fit the smallest."""
        dataset, schema = splitter.dataset, splitter.dataset.schema
        smallest = int((splits.folds == TRAIN).sum(axis=1).min())
        rows = min(len(splits.development), 2 * smallest, max_rows or smallest * 2)
        seen = splitter.sample(splits.development, MAX_ROWS_SEEN)
        X, columns = dataset.X.take(seen), dataset.X.shape[1]
        levels = X.select_dtypes("category").nunique()
        added = sum(min(count, MAX_ONE_HOT_LEVELS) - 2 for count in levels)
        skewed = X.select_dtypes("number").loc[
            :, lambda numbers: numbers.skew().abs() > SKEWED_COLUMN
        ]
        found: dict[Trait, bool] = {
            "skewed_target": not schema.classes
            and dataset.y.min() >= 0
            and pd.Series(dataset.y[seen]).skew() > SKEWED_TARGET,
            "skewed_columns": any(len(np.unique(c)) > 10 for _, c in skewed.items()),
            "categories": bool((levels > 2).any()),
        }
        traits = frozenset(trait for trait, holds in found.items() if holds)
        return cls(
            schema.task,
            metric,
            rows,
            columns,
            columns + added,
            len(schema.classes),
            traits,
            max_rows,
        )

    def suit(self, part: Search) -> bool:
        return (
            part.min_rows <= self.rows <= part.max_rows
            and part.min_columns <= self.encoded_columns <= part.max_columns
            and part.min_classes <= self.classes <= part.max_classes
            and self.metric in (part.metrics or [self.metric])
            and self.traits.issuperset(part.needs)
        )
