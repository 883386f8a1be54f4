"""Settings of the model families and of the choice among them."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from foldwise.core.dataset import Task
from foldwise.core.options import Options
from foldwise.core.records import Standing


class Preprocess(Options):
    """``scale`` may name a penalty: then columns are scaled only when it is not zero."""

    categories: Literal["onehot", "reference", "native"] = "onehot"
    scale: bool | str = True
    scale_target: bool = False


class Search(Options):
    """One part of an automatic search, and the tables that it suits."""

    grid: dict[str, list[Any]]
    metrics: list[str] = []
    min_rows: int = 0
    max_rows: float = float("inf")
    max_columns: float = float("inf")
    per_column: list[str] = []


class Family(Options):
    """One file of conf/model. Every key not named here is a parameter of the estimator."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")
    estimator: dict[Task, str]
    preprocess: Preprocess = Field(default_factory=Preprocess)
    standing: Standing = "contender"
    complexity: float = 50
    simpler: dict[str, Literal["low", "high"]] = {}
    max_rows: int | None = Field(default=None, ge=10)
    search: list[Search] = []


class FamilySet(Options):
    """Several families. Any other key is a parameter for those of them that have it."""

    model_config = ConfigDict(extra="allow")

    families: dict[str, Family]
    tune: bool = False
    only: list[str] = []


class SelectionOptions(Options):
    rule: Literal["best", "one_se"] = "best"
    allow_yardstick: bool = False
    time_budget: float | None = Field(default=None, gt=0)
    slice: list[str] = Field([], max_length=2)
