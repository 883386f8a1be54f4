"""A model before it is fitted: the settings of each of its steps."""

from dataclasses import dataclass, field
from typing import Any, Literal

from sklearn.base import BaseEstimator

from foldwise.workflow.postprocess import Postprocessor


@dataclass(frozen=True)
class Recipe:
    """How features are prepared.

    ``reference`` drops each category's first level, ``native`` keeps categories and gaps, and
    ``target`` replaces each level by its mean target. ``many_levels`` says what becomes of a
    category with too many levels to keep. ``named`` asks for a frame even of numbers alone.
    """

    categories: Literal["onehot", "reference", "native", "target"] = "onehot"
    scale: bool = False
    center: bool = False
    scaler: Literal["standard", "robust", "rank"] = "standard"
    many_levels: Literal["target", "pool"] = "pool"
    named: bool = False


@dataclass(frozen=True)
class TargetRecipe:
    """How a numeric target is prepared: transformed, and then standardised if ``scale``."""

    transform: Literal["none", "log", "sqrt"] = "none"
    scale: bool = False


@dataclass(repr=False, eq=False)
class Workflow(BaseEstimator):
    """Preprocessing, target transform, estimator and post-processing.

    ``post`` is learned apart from the rest, from out-of-fold predictions.
    """

    recipe: Recipe
    target: TargetRecipe
    estimator: Any
    calibration: Literal["auto", "none"] = "auto"
    max_rows: int | None = None
    post: Postprocessor = field(default_factory=Postprocessor)


@dataclass(repr=False, eq=False)
class Blend(BaseEstimator):
    """A weighted mean of the members' probabilities or values."""

    members: list[Workflow]
    weights: list[float]
    post: Postprocessor = field(default_factory=Postprocessor)
