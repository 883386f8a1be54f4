"""What training and evaluation found, as plain data. Figures, report and MLflow read only this."""

import re
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from foldwise.core.describing import Table

Standing = Literal["contender", "baseline", "yardstick"]
Status = Literal["ok", "not converged", "failed", "not tried"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)


class Trial(Record):
    """A candidate and its scores on each fold, in their natural sign.

    ``varied`` holds the parameters that set it apart, and ``named`` says that the user asked for
    it rather than an automatic search. A lower ``complexity`` is simpler. ``train_scores`` are in
    the ranking metric, on a sample of each fold's training rows.
    """

    model: str
    params: dict[str, Any]
    varied: dict[str, Any]
    standing: Standing
    named: bool
    complexity: list[float]
    status: Status
    note: str = ""
    scores: dict[str, list[float]] = {}
    train_scores: list[float] = []

    @property
    def scored(self) -> bool:
        return self.status in ("ok", "not converged")

    @property
    def name(self) -> str:
        shown = (
            f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in self.varied.items()
            if value is not None
        )
        return " ".join([self.model, *shown])

    @property
    def slug(self) -> str:
        """The name in a form that any file system accepts."""
        return re.sub(r"[^A-Za-z0-9.]+", "_", self.name).strip("_")[:120]


class Axis(Record):
    """A feature along which models are drawn. For a category, numbers index ``levels``."""

    name: str
    grid: np.ndarray
    points: np.ndarray
    levels: list[str] | None = None


class PredictionGrid(Record):
    """Where the models were probed: two axes for classes if the table has two, else one.

    Other features stay at ``held``. The axes' ``points`` and ``y`` are a sample of training rows,
    whose positions in the table are ``rows``. ``truth`` is the generating curve, where known.
    """

    axes: list[Axis]
    held: dict[str, float | str]
    rows: np.ndarray
    y: np.ndarray
    truth: np.ndarray | None = None


class ModelSummary(Record):
    """What one candidate looks like, fitted on all rows but the test rows.

    ``surface`` holds its predictions on the slice, shaped (second axis, first axis) if there are
    two. ``support`` holds table positions of support vectors. ``tree`` lists nodes in preorder,
    and ``gains`` maps a node's id to its table. ``fit`` holds its scores on its training rows.
    """

    surface: np.ndarray
    fit: dict[str, float]
    facts: dict[str, float] = {}
    support: np.ndarray | None = None
    loss_curve: list[float] = []
    coefficients: Table = []
    coefficient_note: str = ""
    tree: Table = []
    rules: list[str] = []
    gains: dict[int, Table] = {}


class HeldOut(Record):
    """Predictions for rows that the predicting model had not seen.

    ``source`` is "test" or "nested" if the rows played no part in any choice, and "cv" if they
    come from the folds that chose the winner. ``rows`` are the user's row numbers, and ``values``
    are class positions or numbers.
    ``scores`` and ``probabilities`` have a column a class. ``rounds`` tells which split made each
    prediction, and rows of one ``block`` (a group, or copies) are not independent.
    """

    source: Literal["test", "nested", "cv"]
    rows: np.ndarray
    y: np.ndarray
    values: np.ndarray
    scores: np.ndarray | None
    probabilities: np.ndarray | None
    rounds: np.ndarray
    blocks: np.ndarray


class Training(Record):
    """All that the train stage found. Numbers that name a trial are positions in ``trials``.

    ``best`` maps each family to its best trial. ``importance`` has rows of feature, mean and std:
    the winner's loss of score when the column is shuffled. ``learning_curve`` has rows of rows,
    train, cv_mean and cv_std. ``association`` is the share of the target that a column explains.
    """

    metric: str
    trials: list[Trial]
    winner: int
    best: dict[str, int]
    held_out: HeldOut
    slice: PredictionGrid
    portraits: dict[int, ModelSummary]
    importance: Table
    learning_curve: Table
    association: dict[str, float]


class Estimate(Record):
    value: float
    low: float | None
    high: float | None


class Evaluation(Record):
    """The verdict. ``ranking`` orders the trials, and ``tied`` ones cannot be told from the best.

    ``test`` is empty when no rows were kept from the choice. ``protocol`` says how it was judged.
    """

    ranking: list[int]
    p_values: dict[int, float]
    tied: list[int]
    simplest: int
    test: dict[str, Estimate]
    protocol: str
    verdict: list[str]
    findings: list[str]
