"""Settings of the model families and of the choice among them."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, PositiveFloat

from foldwise.core.dataset import Task
from foldwise.core.options import Options
from foldwise.core.records import Rule, Standing

Categories = Literal["onehot", "reference", "native", "target"]
ManyLevels = Literal["target", "pool"]
Scaler = Literal["standard", "robust", "rank"]
Transform = Literal["none", "log", "sqrt"]
Calibration = Literal["auto", "none"]
Trait = Literal["skewed_target", "skewed_columns", "categories"]
BLEND = "blend"


class Preprocess(Options):
    """A list is searched. ``scale`` may name a penalty: then it scales only when that is not 0."""

    categories: Categories | list[Categories] = "onehot"
    many_levels: ManyLevels | list[ManyLevels] = "target"
    scale: bool | str | list[bool | str] = True
    scaler: Scaler | list[Scaler] = "standard"
    target: Transform | list[Transform] = "none"
    scale_target: bool | list[bool] = False


class Postprocess(Options):
    calibration: Calibration | list[Calibration] = "auto"


class Search(Options):
    """One part of an automatic search, and the tables that it suits.

    A costly part may be held in ``reserve``: a race fits it only if the family is still gaining
    from its first ``simpler`` parameter.
    """

    grid: dict[str, list[Any]]
    metrics: list[str] = []
    needs: list[Trait] = []
    min_rows: int = 0
    max_rows: float = float("inf")
    min_columns: int = 0
    max_columns: float = float("inf")
    min_classes: int = 0
    max_classes: float = float("inf")
    per_column: list[str] = []
    reserve: bool = False


class Family(Options):
    """One file of conf/model. Every key not named here is a parameter of the estimator.

    ``readable`` may map parameters, or facts of the fitted model, to the most that can be read.
    A search of a table with many columns takes the parameters of ``if_wide``.
    """

    model_config = ConfigDict(extra="allow")

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")
    about: str = ""
    estimator: dict[Task, str]
    for_task: dict[Task, dict[str, Any]] = {}
    preprocess: Preprocess = Field(default_factory=Preprocess)
    postprocess: Postprocess = Field(default_factory=Postprocess)
    standing: Standing = "contender"
    readable: bool | dict[str, float] = False
    complexity: float = 50
    simpler: dict[str, Literal["low", "high"]] = {}
    max_rows: int | None = Field(default=None, ge=10)
    search: list[Search] = []
    if_wide: dict[str, Any] = {}
    extend: list[str] = []


class FamilySet(Options):
    """Several families. Any other key is a parameter for those of them that have it."""

    model_config = ConfigDict(extra="allow")

    families: dict[str, Family]
    tune: bool = False
    blend: bool = False
    only: list[str] = []

    @property
    def blends(self) -> bool:
        return BLEND in self.only if self.only else self.blend


class SelectionOptions(Options):
    """``costs`` are those of a false positive and of a false negative."""

    rule: Rule = "best"
    allow_yardstick: bool = True
    costs: tuple[PositiveFloat, PositiveFloat] | None = None
    time_budget: float | None = Field(default=None, gt=0)
    slice: list[str] = Field([], max_length=2)
