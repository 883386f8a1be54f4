"""A finished study, as the figures, the report and MLflow see it."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.core.dataset import Schema
from foldwise.core.records import Evaluation, Record, Training, Trial
from foldwise.core.splits import Splits
from foldwise.metrics import mean_and_std, metrics_for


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

    def featured(self) -> list[int]:
        """The trials that the user named, and one for each family of a search; best first."""
        trials, ranking = self.training.trials, self.evaluation.ranking
        leading: dict[str, int] = {}
        for index in (*self.training.best.values(), *ranking):
            leading.setdefault(trials[index].model, index)
        return [index for index in ranking if trials[index].named or index in leading.values()]

    def leaderboard(self) -> pd.DataFrame:
        """A row a candidate, best first, indexed by its position among the trials."""
        ranking = self.evaluation.ranking
        rows = [self._row(rank, index) for rank, index in enumerate(ranking, start=1)]
        return pd.DataFrame(rows, index=ranking)

    def _row(self, rank: int, index: int) -> dict[str, Any]:
        trial, metric = self.training.trials[index], self.training.metric
        mean, std = mean_and_std(trial.scores.get(metric, []))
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
                f"cv_{name}": mean_and_std(trial.scores.get(name, []))[0]
                for name in metrics_for(self.schema.task)
            },
            "note": trial.note,
        }

    def fold_scores(self) -> pd.DataFrame:
        """A row for each fold of each candidate that was scored."""
        trials = [self.training.trials[index] for index in self.evaluation.ranking]
        return pd.DataFrame(
            {"model": trial.model, "name": trial.name, "fold": fold, "score": score}
            for trial in trials
            for fold, score in enumerate(trial.scores.get(self.training.metric, []))
        )

    def held_out(self) -> pd.DataFrame:
        held, labels = self.training.held_out, np.array(self.schema.classes, dtype=object)
        actual, predicted = (labels[a] if len(labels) else a for a in (held.y, held.values))
        return pd.DataFrame({"row": held.rows, "actual": actual, "predicted": predicted})

    def metrics(self) -> dict[str, Any]:
        cv = {name: mean_and_std(scores)[0] for name, scores in self.winner.scores.items()}
        test = self.evaluation.test
        interval = test.get(self.training.metric)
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
        }
