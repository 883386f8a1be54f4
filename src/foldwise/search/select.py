"""Ranking and choosing, by cross-validation alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from foldwise.core.prediction import Prediction
from foldwise.core.records import Rule, Trial
from foldwise.metrics import Metric, mean_and_std
from foldwise.metrics.noise import Noise

# In standard errors: a lead that equal models would show one time in twenty.
LEAD_NEEDED = 1.645


def signed_score(trial: Trial, metric: Metric) -> float:
    """The mean score, with higher better."""
    return metric.sign * mean_and_std(trial.scores[metric.name])[0] if trial.scored else -np.inf


def rank(trials: Sequence[Trial], metric: Metric) -> list[int]:
    """Best first. Of equals, the simpler comes first."""
    keys = [(-signed_score(trial, metric), trial.complexity, trial.name) for trial in trials]
    return sorted(range(len(trials)), key=keys.__getitem__)


def contenders(trials: Sequence[Trial], metric: Metric) -> list[int]:
    """Those that may win, best first. A yardstick may when it stands alone."""
    scored = [index for index in rank(trials, metric) if trials[index].scored]
    return [index for index in scored if trials[index].standing != "yardstick"] or scored


def simplest(trials: Sequence[Trial], ranked: Sequence[int]) -> int:
    return min(ranked, key=lambda index: trials[index].complexity)


def best_of_each_family(trials: Sequence[Trial], metric: Metric, winner: int) -> dict[str, int]:
    best = {trials[winner].model: winner}
    for index in rank(trials, metric):
        if trials[index].scored:
            best.setdefault(trials[index].model, index)
    return best


def best_readable(trials: Sequence[Trial], metric: Metric, winner: int) -> int | None:
    ranked = [winner, *rank(trials, metric)]
    return next((i for i in ranked if trials[i].scored and trials[i].readable), None)


class Selector:
    """Applies the rule of choice to the contenders' scores, or to resampled ones.

    ``pool`` lists the trials that the rule allows, simplest first, and ``scores`` follows it.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        predictions: Mapping[int, Prediction],
        metric: Metric,
        rule: Rule,
        noise: Noise,
    ) -> None:
        self.trials, self.metric, self.rule, self.noise = trials, metric, rule, noise
        self._predictions, self._influence = predictions, dict[int, np.ndarray]()
        pool = [index for index in contenders(trials, metric) if index in predictions]
        if rule == "readable":
            pool = [i for i in pool if trials[i].readable or trials[i].standing == "baseline"]
        self.pool = sorted(pool, key=lambda index: (trials[index].complexity, trials[index].name))
        self.scores = np.array([signed_score(trials[index], metric) for index in self.pool])
        self._plain = np.array([not trials[index].needs_lead for index in self.pool])

    def influence(self, index: int) -> np.ndarray:
        """How much each cluster of rows raises the trial's signed score."""
        if index not in self._influence:
            sums = self.noise.influence(self.metric, self._predictions[index])
            self._influence[index] = self.metric.sign * sums
        return self._influence[index]

    def standard_error(self, first: int, second: int) -> float:
        """Of the difference between two trials' scores."""
        variance = self.noise.variance(self.influence(first) - self.influence(second))
        return float(np.sqrt(variance + self.noise.unseen(self.metric)))

    def choose(self, scores: np.ndarray | None = None) -> int:
        scores = self.scores if scores is None else scores
        top = int(scores.argmax())
        if not self._plain[top] and self._plain.any():
            plain = int(np.where(self._plain, scores, -np.inf).argmax())
            noise = self.standard_error(self.pool[top], self.pool[plain])
            top = top if scores[top] - scores[plain] > LEAD_NEEDED * noise else plain
        if self.rule == "one_se":
            folds = self.trials[self.pool[top]].scores[self.metric.name]
            count = int(np.count_nonzero(np.isfinite(folds)))
            error = mean_and_std(folds)[1] / max(count - 1, 1) ** 0.5
            top = int(np.argmax(scores >= scores[top] - error))
        return self.pool[top]
