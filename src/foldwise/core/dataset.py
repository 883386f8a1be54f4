"""A typed table with its roles, and what is needed to read new rows in the same way."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

Task = Literal["classification", "regression", "count"]
ColumnType = Literal["number", "category", "date", "text"]
Role = Literal["feature", "target", "group", "time", "exposure", "weight", "left out"]


@dataclass(frozen=True)
class Column:
    """One column of the user's table. ``parsing`` is plain JSON: how its cells are spelt."""

    name: str
    type: ColumnType
    role: Role
    missing: int
    distinct: int
    reason: str = ""
    parsing: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Schema:
    """What was understood of a table. Saved with every model, so all of it is plain JSON."""

    task: Task
    target: str
    columns: list[Column]
    classes: list[str] = field(default_factory=list)
    positive: int | None = None
    notes: list[str] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def date_parts(self) -> dict[str, str]:
        """For each feature made from a date or a time column, which part of it that is."""
        return {name: part for c in self.columns for part, name in c.parsing.get("parts", ())}

    def named(self, role: Role) -> list[str]:
        return [column.name for column in self.columns if column.role == role]

    @property
    def inputs(self) -> list[Column]:
        """The columns that new rows must have. A time column is one if it gives features."""
        return [
            column
            for column in self.columns
            if column.role in ("feature", "exposure") or column.parsing.get("parts")
        ]


@dataclass(frozen=True)
class Dataset:
    """Rows ready for modelling.

    ``X`` has float64 columns and categoricals of text, with missing cells as NaN. ``y`` holds
    positions in ``schema.classes``, or float64. ``rows`` numbers the user's data rows from 1.
    ``groups`` holds integer codes and ``times`` sortable numbers. ``subgroups`` has a categorical
    for each column by which scores are broken down, whether or not it is a feature.
    """

    X: pd.DataFrame
    y: np.ndarray
    rows: np.ndarray
    schema: Schema
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    exposure: np.ndarray | None = None
    weights: np.ndarray | None = None
    subgroups: pd.DataFrame | None = None


@dataclass(frozen=True)
class Subset:
    """Some rows of a dataset, with all that fitting and scoring need, each cut on demand."""

    dataset: Dataset
    positions: np.ndarray

    @property
    def X(self) -> pd.DataFrame:
        return self.dataset.X.take(self.positions)

    @property
    def y(self) -> np.ndarray:
        return self.dataset.y[self.positions]

    @property
    def rows(self) -> np.ndarray:
        return self.dataset.rows[self.positions]

    @property
    def groups(self) -> np.ndarray | None:
        return self._cut(self.dataset.groups)

    @property
    def exposure(self) -> np.ndarray | None:
        return self._cut(self.dataset.exposure)

    @property
    def weights(self) -> np.ndarray | None:
        """Scaled to a mean of 1, so that their unit changes no penalty."""
        weights = self._cut(self.dataset.weights)
        return None if weights is None else weights / weights.mean()

    def rates(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The target per unit of exposure, and how much each row then counts."""
        exposure, weights = self.exposure, self.weights
        if exposure is None:
            return self.y, weights
        counts = exposure if weights is None else exposure * weights
        return self.y / exposure, counts / counts.mean()

    def _cut(self, values: np.ndarray | None) -> np.ndarray | None:
        return None if values is None else values[self.positions]
