"""What a metric is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from foldwise.core.dataset import Schema, Subset
from foldwise.core.prediction import Prediction
from foldwise.core.records import HeldRows

MIN_CLASS_ROWS = 20


class Score(NamedTuple):
    """``influence()`` gives each row's share in the score's sampling error. The shares sum to 0.

    Counting a row twice would move the score by about its influence.
    """

    value: float
    influence: Callable[[], np.ndarray]


@dataclass(frozen=True)
class ScoringInput:
    """Truth beside prediction. The optional parts are those of ``HeldRows``.

    ``variance`` is that of the target among all held-out rows, when these are only one fold's.
    """

    y: np.ndarray
    prediction: Prediction
    schema: Schema
    weights: np.ndarray | None = None
    rare: Sequence[int] = ()
    folds: np.ndarray | None = None
    rows: np.ndarray | None = None
    variance: float | None = None
    clusters: np.ndarray | None = None

    @classmethod
    def of(cls, held: HeldRows, prediction: Prediction, schema: Schema) -> Self:
        return cls(
            held.y,
            prediction,
            schema,
            held.weights,
            held.rare,
            held.folds,
            held.rows,
            None,
            held.clusters,
        )

    @classmethod
    def on(
        cls,
        rows: Subset,
        prediction: Prediction,
        rare: Sequence[int] = (),
        variance: float | None = None,
    ) -> Self:
        return cls(
            rows.y, prediction, rows.dataset.schema, rows.weights, rare, None, rows.rows, variance
        )

    def take(self, where: np.ndarray | slice) -> Self:
        parts = {
            name: getattr(self, name) for name in ("y", "weights", "folds", "rows", "clusters")
        }
        cut = {name: part[where] for name, part in parts.items() if part is not None}
        return replace(self, prediction=self.prediction.take(where), **cut)

    def fold(self, where: slice) -> Self:
        """One fold, whose R² goes by the variance of all: its own few rows may hardly vary."""
        variance = None if self.schema.classes else self.spread
        return replace(self.take(where), folds=None, variance=variance)

    @cached_property
    def shares(self) -> np.ndarray:
        """The weights, summing to 1."""
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        return weights / weights.sum()

    @cached_property
    def spread(self) -> float:
        if self.variance is not None:
            return self.variance
        return float(self.shares @ np.square(self.y - self.shares @ self.y)) * bool(np.ptp(self.y))

    @cached_property
    def support(self) -> np.ndarray:
        return np.bincount(self.y, self.shares, len(self.schema.classes))

    def counted(self, present: np.ndarray) -> np.ndarray:
        """Mark the classes over which to average: those present, less the rare if any are left."""
        common = present.copy()
        common[list(self.rare)] = False
        return common if common.any() else present

    def undefined(self) -> Score:
        return Score(np.nan, lambda: np.zeros(len(self.y)))


def rare_classes(y: np.ndarray, classes: int) -> list[int]:
    """Those of so few rows, beside far larger ones, that one row could decide the winner."""
    counts = np.bincount(y, minlength=classes) if classes else np.zeros(0)
    rare = (counts < MIN_CLASS_ROWS) & (5 * counts * classes < len(y))
    return np.flatnonzero(rare).tolist() if np.count_nonzero(~rare) >= 2 else []
