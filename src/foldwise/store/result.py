"""A finished study, as the figures, the report and MLflow see it."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.core.dataset import Schema
from foldwise.core.prediction import Prediction
from foldwise.core.records import Evaluation, HeldRows, Record, Training, Trial
from foldwise.core.splits import Splits
from foldwise.metrics import Metric, mean_and_std, metric_named, metrics_for

_OUTCOMES = {
    "better": "better",
    "as good": "as good as the best",
    "undecided": "undecided",
    "worse": "worse",
}


class Preparation(Record):
    """What the prepare stage fixed. ``source`` is a file's name or describes a shipped table.

    ``labels`` are the classes as Python gives them back: numbers, if the user's were.
    """

    source: str
    data_hash: str
    table: Schema
    splits: Splits
    labels: list[Any] = []


class Provenance(Record):
    """What it takes to get the same result again. ``command`` is one such way."""

    name: str
    command: str
    settings: dict[str, Any]
    versions: dict[str, str]


@dataclass(frozen=True)
class Result:
    preparation: Preparation
    training: Training
    evaluation: Evaluation
    provenance: Provenance

    @property
    def schema(self) -> Schema:
        return self.preparation.table

    @property
    def winner(self) -> Trial:
        return self.training.trials[self.training.winner]

    @property
    def metric(self) -> Metric:
        return metric_named(self.training.metric)

    @property
    def threshold(self) -> float | None:
        """The probability from which the winner flags the positive class, if there are two."""
        has_one = self.training.held_out.prediction.probabilities is not None
        if self.schema.positive is None or not has_one:
            return None
        return 0.5 if self.training.threshold is None else self.training.threshold

    def featured(self) -> list[int]:
        """The trials that the user named, each family's best and the best readable; best first."""
        trials, ranking = self.training.trials, self.evaluation.ranking
        leading: dict[str, int] = {}
        for index in (*self.training.best.values(), *ranking):
            leading.setdefault(trials[index].model, index)
        shown = {*leading.values(), self.training.readable}
        return [index for index in ranking if trials[index].named or index in shown]

    def standing(self, index: int) -> str:
        """A candidate's place in the verdict, in the words of every table and figure."""
        evaluation, trial = self.evaluation, self.training.trials[index]
        contrast = evaluation.contrasts.get(index)
        if index == self.training.winner:
            return "winner"
        if index == evaluation.reference:
            return "best score"
        if not trial.scored:
            return trial.status
        return _OUTCOMES[contrast.outcome] if contrast else ""

    def remarks(self, index: int) -> list[str]:
        """Its standing, and whatever else a reader of the leaderboard should know."""
        trial, contrast = self.training.trials[index], self.evaluation.contrasts.get(index)
        remarks = [
            self.standing(index),
            "unstable" if contrast and contrast.unstable else "",
            "best readable" if index == self.training.readable else "",
            "" if trial.standing == "contender" else trial.standing,
            trial.status if trial.status == "not converged" else "",
            trial.note,
        ]
        return list(filter(None, remarks))

    def leaderboard(self) -> pd.DataFrame:
        """A row a candidate, best first, indexed by its position among the trials."""
        ranking = self.evaluation.ranking
        rows = [self._row(rank, index) for rank, index in enumerate(ranking, start=1)]
        return pd.DataFrame(rows, index=ranking)

    def _row(self, rank: int, index: int) -> dict[str, Any]:
        trial, metric = self.training.trials[index], self.training.metric
        scores = trial.scores if trial.scored else {}
        mean, std = mean_and_std(scores.get(metric, []))
        contrast = self.evaluation.contrasts.get(index)
        return {
            "rank": rank,
            "model": trial.model,
            "params": json.dumps(trial.params, ensure_ascii=False, sort_keys=True),
            "cv_mean": mean,
            "cv_std": std,
            "status": trial.status,
            "name": trial.name,
            "metric": metric,
            "role": "winner" if index == self.training.winner else trial.standing,
            "tied_with_best": index in self.evaluation.tied,
            "p_value": self.evaluation.p_values.get(index, np.nan),
            "train_mean": mean_and_std(trial.train_scores)[0],
            **{
                f"cv_{name}": mean_and_std(scores.get(name, []))[0]
                for name in metrics_for(self.schema.task)
            },
            "note": trial.note,
            "standing": "best"
            if index == self.evaluation.reference
            else contrast and contrast.outcome,
            "unstable": bool(contrast and contrast.unstable),
            "readable": trial.readable,
        }

    def fold_scores(self) -> pd.DataFrame:
        """A row for each fold of each candidate that was scored."""
        trials = [self.training.trials[index] for index in self.evaluation.ranking]
        return pd.DataFrame(
            {"model": trial.model, "name": trial.name, "fold": fold, "score": score}
            for trial in trials
            for fold, score in enumerate(trial.scores.get(self.training.metric, []))
            if trial.scored or np.isfinite(score)
        )

    def predictions(self, held: HeldRows, prediction: Prediction) -> pd.DataFrame:
        """A row for each held-out prediction, under the user's own row number."""
        labels = np.array(self.schema.classes, dtype=object)
        actual, predicted = (labels[a] if len(labels) else a for a in (held.y, prediction.values))
        columns = {"row": held.rows, "actual": actual, "predicted": predicted, "fold": held.folds}
        if prediction.probabilities is not None:
            columns |= {
                f"p_{label}": prediction.probabilities[:, n] for n, label in enumerate(labels)
            }
        return pd.DataFrame(columns)

    def held_out(self) -> pd.DataFrame:
        return self.predictions(self.training.held_out, self.training.held_out.prediction)

    def metrics(self) -> dict[str, Any]:
        cv = {name: mean_and_std(scores)[0] for name, scores in self.winner.scores.items()}
        test = self.evaluation.test
        interval, readable = test.get(self.training.metric), self.training.readable
        return {
            "task": self.schema.task,
            "metric": self.training.metric,
            "winner": self.winner.model,
            "candidate": self.winner.name,
            "cv": {name: value for name, value in cv.items() if np.isfinite(value)},
            "test": {name: estimate.value for name, estimate in test.items()},
            "interval": {"low": interval.low, "high": interval.high} if interval else {},
            "assessment": self.preparation.splits.assessment,
            "features": self.schema.named("feature"),
            "readable": None if readable is None else self.training.trials[readable].model,
            "threshold": self.threshold,
        }
