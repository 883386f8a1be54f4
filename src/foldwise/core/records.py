"""What training and evaluation found, as plain data. Figures, report and MLflow read only this."""

import re
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from foldwise.core.describing import Table
from foldwise.core.prediction import Prediction

Standing = Literal["contender", "baseline", "yardstick"]
Status = Literal["ok", "not converged", "failed", "dropped", "not tried"]
Rule = Literal["best", "one_se", "readable"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)


class Trial(Record):
    """A candidate and its scores on each fold, in their natural sign.

    ``varied`` holds the parameters that set it apart, and ``named`` says that the user asked for
    it rather than an automatic search. A lower ``complexity`` is simpler. One that ``needs_lead``
    wins only by more than noise. ``train_scores`` are in the ranking metric, on a sample of each
    fold's training rows. One that was dropped has scores for the first folds only.
    """

    model: str
    params: dict[str, Any]
    varied: dict[str, Any]
    standing: Standing
    named: bool
    complexity: list[float]
    status: Status
    note: str = ""
    readable: bool = False
    needs_lead: bool = False
    scores: dict[str, list[float]] = {}
    train_scores: list[float] = []

    @property
    def scored(self) -> bool:
        return self.status in ("ok", "not converged")

    @property
    def name(self) -> str:
        shown = (
            f"{key.rpartition('.')[2]}={format(value, 'g' if isinstance(value, float) else '')}"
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
    """What one candidate looks like when fitted on all rows, as its saved model is.

    ``surface`` holds its predictions on the grid, shaped (second axis, first axis) if there are
    two. ``fit`` holds its scores on its training rows, and ``support`` table positions. The rest
    is what its estimator has to show: see ``Description``.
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
    terms: Table = []


class Effect(Record):
    """The winner's mean prediction when one feature is set to each of ``values`` in every row.

    For classes it is the probability of ``label``. ``values`` are numbers, or a category's levels.
    ``tied_to`` names another feature that all but settles this one.
    """

    feature: str
    values: list[float] | list[str]
    means: list[float]
    label: str | None = None
    tied_to: str | None = None


class HeldRows(Record):
    """Rows that were predicted by models that had not seen them. Each repeat lists them again.

    ``rows`` are the user's row numbers, and ``y`` class positions or numbers. Rows of one of the
    ``clusters`` (a group, copies, or a stretch of time) are not independent. ``rare`` classes
    have too few rows to count in a mean over the classes.
    """

    rows: np.ndarray
    y: np.ndarray
    folds: np.ndarray
    clusters: np.ndarray
    weights: np.ndarray | None = None
    exposure: np.ndarray | None = None
    rare: list[int] = []


class OutOfFold(HeldRows):
    """The ranking folds' predictions, after post-processing, by trial."""

    predictions: dict[int, Prediction]


class HeldOut(HeldRows):
    """The predictions by which the winner is judged.

    ``source`` is "test" or "nested" if the rows played no part in any choice, and "cv" if they
    come from the folds that chose the winner. ``subgroups`` maps a column to its levels and each
    row's position among them.
    """

    source: Literal["test", "nested", "cv"]
    prediction: Prediction
    subgroups: dict[str, tuple[list[str], np.ndarray]] = {}


class DecisionRule(Record):
    """What labels should be good for: a label metric, "costs", or "likeliest".

    ``costs`` are those of a false positive and of a false negative.
    """

    goal: str = "likeliest"
    costs: tuple[float, float] | None = None


class Training(Record):
    """All that the train stage found. Numbers that name a trial are positions in ``trials``.

    ``best`` maps each family to its best trial, and ``members`` the blend's trials to their
    weights. ``threshold`` is the winner's cut-off for the positive class. ``alternative`` holds
    its predictions under the second reading of the splits. ``importance`` has rows of feature,
    mean and std: its loss of score when the column is shuffled. ``learning_curve`` has rows of
    rows, train, cv_mean and cv_std. ``association`` is the share of the target that a column
    explains alone. ``about`` says in a few plain words what each family is.
    """

    metric: str
    trials: list[Trial]
    winner: int
    best: dict[str, int]
    held_out: HeldOut
    grid: PredictionGrid
    summaries: dict[int, ModelSummary]
    importance: Table
    learning_curve: Table
    association: dict[str, float]
    about: dict[str, str] = {}
    rule: Rule = "best"
    readable: int | None = None
    members: dict[int, float] = {}
    decision: DecisionRule = DecisionRule()
    threshold: float | None = None
    effects: list[Effect] = []
    alternative: HeldOut | None = None


class Estimate(Record):
    value: float
    low: float | None
    high: float | None


class Contrast(Record):
    """One candidate against another. ``excess`` is its extra error, as a share of the other's.

    An ``unstable`` one owes most of a far larger error to a few rows.
    """

    outcome: Literal["better", "as good", "undecided", "worse"]
    excess: Estimate | None = None
    unstable: bool = False


class Evaluation(Record):
    """The verdict. ``contrasts`` set each trial against the ``reference``: the best contender.

    ``tied`` trials are shown to be as good as that one, and ``simplest`` is the simplest of them.
    ``test`` holds the winner's expected scores on new rows, and is empty without an assessment.
    ``guessing`` holds the scores of always giving the same answer. ``readability`` sets the best
    readable model against the winner. ``summary`` is the verdict in everyday words, and
    ``protocol`` says how it was reached. ``cutoffs`` and ``subgroups`` are tables of the winner.
    """

    ranking: list[int]
    reference: int
    contrasts: dict[int, Contrast]
    p_values: dict[int, float]
    tied: list[int]
    simplest: int
    test: dict[str, Estimate]
    protocol: str
    verdict: list[str]
    findings: list[str]
    summary: list[str] = []
    guessing: dict[str, float] = {}
    readability: Contrast | None = None
    alternative: Estimate | None = None
    cutoffs: Table = []
    subgroups: Table = []
