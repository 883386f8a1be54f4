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
