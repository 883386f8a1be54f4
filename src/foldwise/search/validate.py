"""Cross-validating candidates on the same folds, and scoring their out-of-fold predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from foldwise.core.hashing import hash_rows, hash_values
from foldwise.core.prediction import Prediction, concatenate
from foldwise.core.records import Trial
from foldwise.core.splits import Split
from foldwise.execution.cache import FoldCache
from foldwise.execution.engine import Engine, Work
from foldwise.metrics import ScoringInput, score_all
from foldwise.search.candidates import Candidate, ignores_weights
from foldwise.search.fold_task import Outcome, predict_fold, seen_rows
from foldwise.search.problem import Problem
from foldwise.workflow.fitting import group
from foldwise.workflow.out_of_fold import FoldRows

Progress = Callable[[str, int, int], None]
Step = tuple[tuple[int, ...], int]


@dataclass(frozen=True)
class Runner:
    """What runs a search's fits. They are given up at the ``deadline``."""

    engine: Engine
    cache: FoldCache
    progress: Progress
    deadline: float | None = None


class CrossValidation:
    """Collects raw predictions by candidate and fold, computing only those that the cache lacks."""

    def __init__(
        self, problem: Problem, folds: Sequence[Split], repeats: int, runner: Runner
    ) -> None:
        self.problem, self.folds, self.runner = problem, folds, runner
        self.rows = FoldRows(problem.fitter.splitter, folds, repeats)
        self.candidates = list(problem.candidates)
        self.deadline: float | None = None
        self.failures: dict[int, str] = {}
        self._fold_keys = [hash_values(problem.key, *map(hash_rows, one))[:24] for one in folds]
        self._keys: dict[int, str] = {}
        self._seen: dict[int | None, list[np.ndarray]] = {}

    def run(self, members: Iterable[int], folds: Sequence[int]) -> Iterator[int]:
        """Yield each candidate once it has all these folds, so it is scored while others fit."""
        # The slowest first, so that no core waits for one at the end.
        ordered = sorted(members, key=lambda index: -self.candidates[index].trial.complexity[0])
        lacking = {
            index: {fold for fold in folds if self._key(index, fold) not in self.runner.cache}
            for index in ordered
        }
        schedule = [
            [
                step
                for fold in folds
                if (step := (tuple(i for i in one if fold in lacking[i]), fold))[0]
            ]
            for one in group({index: self.candidates[index].workflow for index in ordered})
        ]
        yield from [index for index in ordered if not lacking[index]]
        total = sum(map(len, schedule))
        results = self.runner.engine.run(self._tasks(schedule), self.deadline)
        for done, ((indices, fold), outcomes) in enumerate(results, start=1):
            for index, outcome in zip(indices, outcomes, strict=True):
                if outcome.prediction is None:
                    self.failures[index] = min(outcome.complaint, self.failures.get(index, "~"))
                else:
                    self.runner.cache.put({self._key(index, fold): outcome.to_bytes()})
                    lacking[index].remove(fold)
            self.runner.progress("Cross-validating", done, total)
            yield from (index for index in indices if not lacking[index])

    def outcomes(self, index: int, folds: Iterable[int]) -> list[Outcome]:
        stored: Any = (self.runner.cache.get(self._key(index, fold)) for fold in folds)
        return [Outcome.from_bytes(one) for one in stored]

    def raw(self, index: int, folds: Sequence[int] | None = None) -> Prediction:
        """The held-out rows' predictions before post-processing."""
        folds = folds or range(len(self.folds))
        found: Any = zip(self.outcomes(index, folds), folds, strict=True)
        return concatenate([o.prediction.take(slice(len(self.folds[n].test))) for o, n in found])

    def score(self, index: int) -> tuple[Trial, Prediction]:
        """Give the line of the leaderboard, and the out-of-fold predictions behind it."""
        candidate, raw = self.candidates[index], self.raw(index)
        outcomes: Any = self.outcomes(index, range(len(self.folds)))
        rule = self.problem.decision_for(candidate.trial)
        posts = self.rows.postprocessors(candidate.workflow, raw, rule)
        prediction, max_rows = self.rows.apply(posts, raw), candidate.workflow.max_rows
        on_training = [
            self._train_score(post.apply(outcome.prediction.take(slice(-len(seen), None))), seen)
            for post, outcome, seen in zip(posts, outcomes, self._seen_rows(max_rows), strict=True)
        ]
        complaints = [outcome.complaint for outcome in outcomes if outcome.complaint][:1]
        found = {
            "status": "not converged" if complaints else "ok",
            "note": " ".join([*complaints, *self._remarks(candidate, outcomes)]),
            "readable": all(outcome.readable for outcome in outcomes),
            "train_scores": on_training,
        }
        return self.with_scores(candidate.trial.model_copy(update=found), prediction), prediction

    def with_scores(self, trial: Trial, prediction: Prediction) -> Trial:
        metric = self.problem.metric
        each = [score_all(fold, metric) for fold in self.rows.fold_inputs(prediction)]
        scores = {name: [fold[name] for fold in each] for name in each[0]}
        if np.isfinite(scores[metric.name]).any():
            return trial.model_copy(update={"scores": scores})
        reason = "the model gives no such score, or each fold lacks the variety of rows it needs"
        note = f"Its {metric.name} is undefined on every fold: {reason}."
        return trial.model_copy(update={"status": "failed", "note": note, "train_scores": []})

    def unscored(self, index: int) -> Trial:
        status = "failed" if index in self.failures else "not tried"
        note = self.failures.get(index, "The time budget ran out first.")
        return self.candidates[index].trial.model_copy(update={"status": status, "note": note})

    @cached_property
    def _most_rows(self) -> int:
        return max(len(fold.train) for fold in self.folds)

    def _remarks(self, candidate: Candidate, outcomes: list[Outcome]) -> Iterator[str]:
        max_rows = candidate.workflow.max_rows
        if max_rows and self._most_rows > max_rows:
            yield f"Fitted on a sample of {max_rows:,} rows."
        if self.rows.held.weights is not None and ignores_weights(candidate):
            yield "Its estimator takes no weights, so only its scores use them."
        if candidate.trial.standing != "baseline":
            yield from [outcome.remark for outcome in outcomes if outcome.remark][:1]

    def _seen_rows(self, max_rows: int | None) -> list[np.ndarray]:
        if max_rows not in self._seen:
            splitter = self.problem.fitter.splitter
            self._seen[max_rows] = [seen_rows(splitter, fold, max_rows) for fold in self.folds]
        return self._seen[max_rows]

    def _train_score(self, prediction: Prediction, rows: np.ndarray) -> float:
        given = ScoringInput.on(self.problem.fitter.subset(rows), prediction, self.rows.held.rare)
        return self.problem.metric.compute(given).value

    def _key(self, index: int, fold: int) -> str:
        if index not in self._keys:
            self._keys[index] = self.candidates[index].key[:24]
        return self._keys[index] + self._fold_keys[fold]

    def _tasks(self, schedule: list[list[Step]]) -> Iterator[tuple[Step, Work]]:
        for indices, fold in chain.from_iterable(schedule):
            members = [self.candidates[index] for index in indices]
            workflows = [member.workflow for member in members]
            limits = [member.origin.family.readable for member in members]
            yield (indices, fold), partial(predict_fold, workflows, limits, self.folds[fold])
