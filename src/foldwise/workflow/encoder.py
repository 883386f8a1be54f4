"""Imputing, encoding and scaling, learned from training rows alone.

This stands in for a ColumnTransformer because a sweep fits it hundreds of times, and because
coefficients and rules must find their way back to the user's names and units.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.core.naming import Naming
from foldwise.schema.labels import Labels
from foldwise.workflow.steps import Recipe

MAX_ONE_HOT_LEVELS = 50
MAX_NATIVE_LEVELS = 200
MAX_ONE_HOT_CELLS = 40_000_000
# A spread below this share of the values is rounding, which scaling would blow up into a signal.
ROUNDING = 1e-14
OTHER, MISSING = "(other)", "(missing)"


@dataclass(frozen=True)
class Levels:
    """A category's commonest levels, then the pooled rest and the gaps, if training had any.

    ``shares`` has one entry for each of those. It is also the code of a value that has no column:
    an average row, which favours no level.
    """

    name: str
    kept: list[str]
    has_other: bool
    has_missing: bool
    shares: np.ndarray

    @classmethod
    def learn(cls, column: pd.Series, most: int) -> Self:
        values = column.array
        counts = np.bincount(values.codes.astype(np.intp) + 1, minlength=len(values.categories) + 1)
        missing, counts = counts[0], counts[1:]
        commonest = np.argsort(-counts, kind="stable")[:most]
        kept = np.sort(commonest[counts[commonest] > 0])
        other = counts.sum() - counts[kept].sum()
        sizes = [*counts[kept], *(size for size in (other, missing) if size)]
        names = values.categories[kept].tolist()
        return cls(
            str(column.name), names, bool(other), bool(missing), np.divide(sizes, len(values))
        )

    @property
    def labels(self) -> list[str]:
        other = OTHER
        while other in self.kept:
            other += "*"
        return self.kept + [other] * self.has_other + [MISSING] * self.has_missing

    def positions(self, column: pd.Series) -> np.ndarray:
        """Each row's place among the labels, or -1 if it has none."""
        values = column.array
        unknown = len(self.kept) if self.has_other else -1
        missing = len(self.shares) - 1 if self.has_missing else -1
        places = {level: place for place, level in enumerate(self.kept)}
        lookup = [places.get(level, unknown) for level in values.categories.tolist()]
        return np.array([*lookup, missing])[values.codes]

    def native(self, column: pd.Series) -> pd.Categorical:
        labels = self.labels[: len(self.kept) + self.has_other]
        places = self.positions(column)
        return Labels(np.where(places < len(labels), places, -1), labels, {}).categorical()


@dataclass(frozen=True)
class Encoder:
    """Numbers come first, then a flag for each that had gaps, then the categories."""

    recipe: Recipe
    columns: list[str]
    numbers: list[str]
    fill: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    flagged: np.ndarray
    levels: list[Levels]

    @classmethod
    def learn(cls, X: pd.DataFrame, recipe: Recipe) -> Self:
        is_category = (X.dtypes == "category").to_numpy()
        values = X.loc[:, ~is_category].to_numpy(dtype=float)
        gaps = np.isnan(values)
        spread = np.fmax.reduce(values, initial=-np.inf) - np.fmin.reduce(values, initial=np.inf)
        is_rounding = (spread > 0) & (spread < ROUNDING * np.abs(np.fmax.reduce(values)))
        seen = ~gaps.all(axis=0) & ~(is_rounding & (X.shape[1] > is_rounding.sum()))
        numbers = X.columns[~is_category][seen].tolist()
        if not seen.all():
            values, gaps = values[:, seen], gaps[:, seen]

        native = recipe.categories == "native"
        most = max_levels(recipe, len(X), is_category.sum())
        levels = [Levels.learn(X[name], most) for name in X.columns[is_category]]
        levels = [category for category in levels if category.kept]
        used = {*numbers, *(category.name for category in levels)}

        fill, center, scale = np.zeros(len(numbers)), np.zeros(len(numbers)), np.ones(len(numbers))
        if not native:
            fill = np.nanmedian(values, axis=0) if gaps.any() else np.median(values, axis=0)
            values = np.where(gaps, fill, values) if gaps.any() else values
            if recipe.scale:
                scale = np.where(
                    (spread > 0)[seen] & ~is_rounding[seen], _spread(values, recipe), 1
                )
            if recipe.center:
                center = fill if recipe.scaler == "robust" else values.mean(axis=0)
        columns = [name for name in X.columns if name in used]
        flagged = np.flatnonzero(gaps.any(axis=0))
        return cls(recipe, columns, numbers, fill, center, scale, flagged, levels)

    def transform(self, X: pd.DataFrame) -> np.ndarray | pd.DataFrame:
        if self.recipe.categories == "native":
            if not self.levels:
                frame = _select(X, self.columns)
                return frame if self.recipe.named else frame.to_numpy(dtype=float)
            columns = dict(X.items())
            native = {one.name: one.native(columns[one.name]) for one in self.levels}
            cells = {name: native.get(name, columns[name].values) for name in self.columns}
            return pd.DataFrame(cells, X.index, copy=False)
        values = _select(X, self.numbers).to_numpy(dtype=float)
        widths = [len(category.shares) - self._skipped(category) for category in self.levels]
        start = len(self.numbers) + len(self.flagged)
        encoded = np.empty((len(X), start + sum(widths)))
        scaled, gaps = encoded[:, : len(self.numbers)], np.isnan(values)
        scaled[:] = values
        np.copyto(scaled, self.fill, where=gaps)
        scaled -= self.center
        scaled /= self.scale
        encoded[:, len(self.numbers) : start] = gaps[:, self.flagged]
        for category, width in zip(self.levels, widths, strict=True):
            codes = np.vstack([np.eye(len(category.shares)), category.shares])
            codes = codes[:, self._skipped(category) :]
            encoded[:, start : start + width] = codes[category.positions(X[category.name])]
            start += width
        return encoded

    def feature_names(self) -> list[str]:
        if self.recipe.categories == "native":
            return self.columns
        names = self.numbers + [f"{self.numbers[column]} {MISSING}" for column in self.flagged]
        for category in self.levels:
            labels = category.labels[self._skipped(category) :]
            names += [f"{category.name} = {label}" for label in labels]
        return names

    def naming(self, classes: list[str], rows: np.ndarray | None) -> Naming:
        names = self.feature_names()
        if self.recipe.categories == "native":
            return Naming(names, classes or None, rows=rows)
        rest = (0, len(names) - len(self.numbers))
        center, scale = np.pad(self.center, rest), np.pad(self.scale, rest, constant_values=1)
        return Naming(names, classes or None, center, scale, rows)

    def _skipped(self, category: Levels) -> int:
        levels = len(category.shares)
        return int(levels == 2 or (levels > 2 and self.recipe.categories == "reference"))


def _select(X: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """As ``X[names]``, which takes longer than the rest of one row's prediction."""
    places = {name: place for place, name in enumerate(X.columns.tolist())}
    return X.take([places[name] for name in names], axis=1)


def _spread(values: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Robustly: the interquartile range in a normal variable's deviations, unless that is 0."""
    deviation = values.std(axis=0)
    if recipe.scaler != "robust":
        return deviation
    low, high = np.quantile(values, [0.25, 0.75], axis=0)
    return np.where(high > low, (high - low) / 1.349, deviation)


def max_levels(recipe: Recipe, rows: int, categories: int) -> int:
    """How many levels of a category are kept apart."""
    if recipe.categories == "native":
        return MAX_NATIVE_LEVELS
    return int(np.clip(MAX_ONE_HOT_CELLS // max(rows * categories, 1), 4, MAX_ONE_HOT_LEVELS))
