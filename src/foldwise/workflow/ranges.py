"""What each feature looked like in training, to tell rows that a model cannot handle."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.core.dataset import Schema

SHARES = np.linspace(0, 1, 101)
# A number is out of range once it lies this share of the training range beyond it.
TOLERANCE = 0.1
FIRST_YEAR, LAST_YEAR = 1800, 2200
MAX_ROWS = 200_000


@dataclass(frozen=True)
class NumberRange:
    """``quantiles`` are at ``SHARES``. One that ``advances`` with time will pass them."""

    quantiles: np.ndarray
    missing: float
    advances: bool

    def strange(self, column: pd.Series) -> np.ndarray:
        low, high = self.quantiles[[0, -1]]
        margin = max(high - low, 1) if self.advances else TOLERANCE * (high - low)
        values = column.to_numpy()
        return (values < low - margin) | (values > high + margin)

    def complaint(self, name: str) -> str:
        return f"{name} is outside {self.quantiles[0]:.6g} to {self.quantiles[-1]:.6g}"

    def typical(self) -> float:
        return float(self.quantiles[50])

    def draw(self, count: int, generator: np.random.Generator) -> np.ndarray:
        return self.quantiles[generator.integers(1, 100, count)]


@dataclass(frozen=True)
class LevelRange:
    """``novel`` is the share of new rows expected to have an unseen level, by Good and Turing."""

    levels: list[str]
    shares: np.ndarray
    missing: float
    novel: float

    def strange(self, column: pd.Series) -> np.ndarray:
        unseen = ~column.cat.categories.isin(self.levels)
        return np.append(unseen, False)[column.cat.codes]

    def complaint(self, name: str) -> str:
        return f"{name} was not seen in training"

    def typical(self) -> str:
        return self.levels[int(self.shares.argmax())]

    def draw(self, count: int, generator: np.random.Generator) -> pd.Categorical:
        codes = generator.choice(len(self.levels), count, p=self.shares)
        return pd.Categorical.from_codes(codes, self.levels)


@dataclass(frozen=True)
class Ranges:
    """``rows`` counts the training rows."""

    columns: dict[str, NumberRange | LevelRange]
    rows: int

    @classmethod
    def learn(cls, X: pd.DataFrame, schema: Schema) -> Self:
        of_time = {name for one in schema.columns for _, name in one.parsing.get("parts", ())}
        columns: dict[str, NumberRange | LevelRange] = {}
        for name, column in X.items():
            missing = float(column.isna().mean())
            if missing < 1:
                is_category = column.dtype == "category"
                columns[str(name)] = (
                    _levels(column, missing)
                    if is_category
                    else _numbers(column, missing, name in of_time)
                )
        return cls(columns, len(X))

    def warnings(self, X: pd.DataFrame) -> np.ndarray:
        """For each row, what is out of range or unseen in it, or else an empty text."""
        found = np.full(len(X), "", dtype=object)
        for name, known in self.columns.items():
            strange = known.strange(X[name])
            if strange.any():
                earlier = found[strange]
                found[strange] = np.where(earlier == "", "", earlier + "; ") + known.complaint(name)
        return found


def _numbers(column: pd.Series, missing: float, advances: bool) -> NumberRange:
    values = column.dropna().to_numpy()
    quantiles = np.quantile(values[:: -(-len(values) // MAX_ROWS)], SHARES, method="nearest")
    quantiles[[0, -1]] = values.min(), values.max()
    is_year = (
        quantiles[0] >= FIRST_YEAR and quantiles[-1] <= LAST_YEAR and not (quantiles % 1).any()
    )
    is_counter = (
        len(values) >= 30 and column.dropna().is_monotonic_increasing and not (quantiles % 1).any()
    )
    return NumberRange(quantiles, missing, advances or is_year or is_counter)


def _levels(column: pd.Series, missing: float) -> LevelRange:
    counts = column.value_counts(sort=False).loc[lambda counts: counts > 0]
    shares = counts.to_numpy() / counts.sum()
    return LevelRange(
        counts.index.tolist(), shares, missing, float((counts == 1).sum() / len(column))
    )
