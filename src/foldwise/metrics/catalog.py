"""The metrics by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from foldwise.core.dataset import Schema, Task
from foldwise.core.errors import FoldwiseError, suggest
from foldwise.core.prediction import Prediction
from foldwise.metrics import labels, losses, ranking
from foldwise.metrics.inputs import Score, ScoringInput

RowLosses = Callable[[ScoringInput], np.ndarray]
Summary = Callable[[np.ndarray, ScoringInput], Score]
CLASSES: tuple[Task, ...] = ("classification",)
NUMBERS: tuple[Task, ...] = ("regression", "count")


@dataclass(frozen=True)
class Metric:
    """``kind``: a share lies in [0, 1], a loss is at least 0, skill is at most 1, and of a
    user's score it is known only that higher is better.

    ``meaning`` explains it to a newcomer. Errors within the ``margin``, a share of the best
    model's, count as equal. A metric that follows from ``row_losses`` has the ``summary`` of them.
    """

    name: str
    title: str
    tasks: tuple[Task, ...]
    kind: Literal["share", "loss", "skill", "score"]
    compute: Callable[[ScoringInput], Score]
    meaning: str = ""
    margin: float = 0.1
    of_labels: bool = False
    row_losses: RowLosses | None = None
    summary: Summary = losses.mean_of

    @property
    def sign(self) -> int:
        """Multiply by this to make higher better."""
        return -1 if self.kind == "loss" else 1

    def error(self, value: float) -> float:
        """The distance from a perfect score."""
        return abs(value) if self.kind in ("loss", "score") else 1 - value


def _summarised(rows: RowLosses, summary: Summary, given: ScoringInput) -> Score:
    return summary(rows(given), given)


def _loss(
    name: str,
    title: str,
    tasks: tuple[Task, ...],
    rows: RowLosses,
    meaning: str,
    margin: float = 0.05,
    summary: Summary = losses.mean_of,
    kind: Literal["loss", "skill"] = "loss",
) -> Metric:
    compute = partial(_summarised, rows, summary)
    return Metric(name, title, tasks, kind, compute, meaning, margin, False, rows, summary)


def _label(title: str, compute: Callable[[ScoringInput], Score], meaning: str) -> Metric:
    return Metric(compute.__name__, title, CLASSES, "share", compute, meaning, of_labels=True)


_ALL = (
    _label("accuracy", labels.accuracy, "the share of rows that get the right label"),
    _label(
        "balanced accuracy",
        labels.balanced_accuracy,
        "the share of each class that gets the right label, averaged over the classes",
    ),
    _label("F1", labels.f1, "a mean of precision and recall that is high only if both are"),
    _label("precision", labels.precision, "the share of the rows flagged as a class that are it"),
    _label("recall", labels.recall, "the share of a class's rows that are found"),
    Metric(
        "roc_auc",
        "ROC AUC",
        CLASSES,
        "share",
        ranking.roc_auc,
        "the chance that a row of a class is rated above a row outside it; guessing gives 0.5",
    ),
    Metric(
        "average_precision",
        "average precision",
        CLASSES,
        "share",
        ranking.average_precision,
        "precision averaged over all cut-offs; guessing gives the class's share of the rows",
    ),
    _loss(
        "log_loss",
        "log loss",
        CLASSES,
        losses.log_losses,
        "a penalty for giving the true class a low probability; 0 is perfect",
    ),
    _loss(
        "brier",
        "Brier score",
        CLASSES,
        losses.brier_losses,
        "the mean squared error of the probabilities; 0 is perfect",
    ),
    _loss("mse", "MSE", NUMBERS, losses.squared_errors, "the mean squared error", margin=0.1),
    _loss(
        "rmse",
        "RMSE",
        NUMBERS,
        losses.squared_errors,
        "an error in the target's units, in which large misses count extra",
        summary=losses.root_of_mean,
    ),
    _loss("mae", "MAE", NUMBERS, losses.absolute_errors, "the mean error in the target's units"),
    _loss(
        "r2",
        "R²",
        NUMBERS,
        losses.squared_errors,
        "the share of the target's variance that is explained; guessing gives 0",
        margin=0.1,
        summary=losses.explained_share,
        kind="skill",
    ),
    _loss(
        "deviance",
        "Poisson deviance",
        ("count",),
        losses.deviances,
        "the error of predicted counts, allowing that large counts vary more; 0 is perfect",
    ),
)
METRICS = {metric.name: metric for metric in _ALL}


def metric_named(name: str) -> Metric:
    """Any other name is that of a user's scorer, which a stored result cannot compute again."""
    meaning = "the scorer that was given; higher is better"
    users = Metric(name, name, (*CLASSES, *NUMBERS), "score", ScoringInput.undefined, meaning)
    return METRICS.get(name, users)


def metrics_for(task: Task) -> list[str]:
    return [name for name, metric in METRICS.items() if task in metric.tasks]


def choose_metric(name: str, schema: Schema) -> str:
    """Resolve "auto" to a metric that imbalance does not fool, and refuse an unsuitable one."""
    if name == "auto":
        if schema.task == "classification":
            return "roc_auc" if len(schema.classes) == 2 else "balanced_accuracy"
        return "deviance" if schema.task == "count" else "rmse"
    if name not in metrics_for(schema.task):
        raise FoldwiseError(
            f"The metric {name!r} does not suit a {schema.task} task. "
            + suggest("", metrics_for(schema.task))
        )
    return name


def score(metric: str, y: np.ndarray, prediction: Prediction, schema: Schema) -> float:
    return METRICS[metric].compute(ScoringInput(y, prediction, schema)).value


def score_all(given: ScoringInput, ranking_metric: Metric | None = None) -> dict[str, float]:
    metrics = {name: METRICS[name] for name in metrics_for(given.schema.task)}
    metrics |= {ranking_metric.name: ranking_metric} if ranking_metric else {}
    return {name: metric.compute(given).value for name, metric in metrics.items()}


def mean_and_std(scores: Sequence[float]) -> tuple[float, float]:
    """Summarise the folds on which the score is defined. The deviation divides by their number.

    The mean keeps twelve digits, so that the order of summing cannot break a tie.
    """
    defined = np.array([value for value in scores if not np.isnan(value)])
    if not len(defined):
        return np.nan, np.nan
    mean = float(f"{defined.mean():.12g}")
    return mean, float(defined.std()) if np.ptp(defined) else 0.0
