"""One model with all its settings chosen."""

from dataclasses import dataclass
from typing import Any, Literal

from foldwise.core.records import Trial


@dataclass(frozen=True)
class Recipe:
    """``reference`` drops each category's first level. ``native`` keeps categories and gaps."""

    categories: Literal["onehot", "reference", "native"] = "onehot"
    scale: bool = False
    center: bool = False


@dataclass(frozen=True)
class Candidate:
    """``estimator`` is unfitted, and ``trial`` is its line of the leaderboard, not yet scored."""

    trial: Trial
    estimator: Any
    recipe: Recipe
    scale_target: bool
    max_rows: int | None
