"""All the numbers that the verdict's sentences are written from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.core.dataset import Schema
from foldwise.core.formatting import rounded
from foldwise.core.records import Evaluation, Training, Trial
from foldwise.core.splits import Splits
from foldwise.metrics import Metric, ScoringInput, mean_and_std, score_all
from foldwise.verdict.contrasts import LEVEL
from foldwise.verdict.intervals import MIN_CLUSTERS


@dataclass(frozen=True)
class Case:
    training: Training
    evaluation: Evaluation
    splits: Splits
    schema: Schema
    metric: Metric

    @property
    def trials(self) -> list[Trial]:
        return self.training.trials

    @property
    def winner(self) -> Trial:
        return self.trials[self.training.winner]

    @cached_property
    def held(self) -> ScoringInput:
        held = self.training.held_out
        return ScoringInput.of(held, held.prediction, self.schema)

    @cached_property
    def expected(self) -> dict[str, float]:
        """The winner's scores on new rows or, without an assessment, on its folds."""
        test = self.evaluation.test
        return {name: one.value for name, one in test.items()} if test else score_all(self.held)

    @property
    def beats_guessing(self) -> bool | None:
        """Whether the best contender is shown to beat the baseline. None if that is not known."""
        for index, trial in enumerate(self.trials):
            if trial.standing == "baseline" and len(self.trials) > 1:
                if index in (self.training.winner, self.evaluation.reference):
                    return False
                contrast = self.evaluation.contrasts.get(index)
                if contrast and len(np.unique(self.training.held_out.clusters)) >= MIN_CLUSTERS:
                    return contrast.outcome == "worse" or self.evaluation.p_values[index] < LEVEL
        return None

    def cv(self, index: int) -> float:
        return mean_and_std(self.trials[index].scores[self.metric.name])[0]

    def score(self, value: float) -> str:
        """As in the leaderboard."""
        return rounded(value, 4)

    def label(self, position: int) -> str:
        return f"“{self.schema.classes[position]}”"
