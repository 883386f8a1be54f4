"""Cross-validating every candidate on the same folds."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from foldwise.core.candidate import Candidate
from foldwise.core.hashing import hash_values
from foldwise.core.records import Trial
from foldwise.core.splits import Split
from foldwise.execution.cache import ScoreCache, candidate_key
from foldwise.execution.engine import Engine, Work
from foldwise.execution.together import describe
from foldwise.metrics import METRICS, score, score_all
from foldwise.search.plan import Fold, Step, plan
from foldwise.search.workspace import Workspace, rows_key
from foldwise.workflow.model import Model

TRAINING_ROWS_SCORED = 300
Progress = Callable[[str, int, int], None]


class Outcome(NamedTuple):
    """One candidate on one fold. It failed if it has no scores, and ``note`` says why."""

    scores: dict[str, float]
    train_score: float
    note: str


def score_group(
    group: Sequence[Candidate], split: Split, thorough: bool, workspace: Workspace
) -> list[Outcome]:
    """Inner folds need only the ranking metric; ``thorough`` adds the rest and a training score."""
    dataset, metric, held = workspace.dataset, workspace.metric, len(split.test)
    train = workspace.splitter.sample(split.train, group[0].max_rows)
    seen = workspace.splitter.sample(train, TRAINING_ROWS_SCORED) if thorough else train[:0]
    rows = np.concatenate([split.test, seen])
    y, exposure = dataset.y[rows], workspace.exposure(rows)
    fitted = workspace.fit(group, train, calibrated=METRICS[metric].needs_probabilities)
    encoded = workspace.encode(group[0].recipe, train, rows)[1]

    def judge(model: Model, note: str) -> Outcome:
        try:
            prediction = model.predict_encoded(encoded, exposure)
        except Exception as error:
            return Outcome({}, np.nan, describe(error))
        if not np.isfinite(prediction.values).all():
            return Outcome({}, np.nan, "It predicted a value that is not finite.")
        if not thorough:
            return Outcome({metric: score(metric, y, prediction, dataset.schema)}, np.nan, note)
        scores = score_all(y[:held], prediction.take(slice(held)), dataset.schema)
        on_train = score(metric, y[held:], prediction.take(slice(held, None)), dataset.schema)
        return Outcome(scores, on_train, note)

    return [
        Outcome({}, np.nan, describe(one)) if isinstance(one, Exception) else judge(*one)
        for one in fitted
    ]


class CrossValidation:
    """Collects outcomes by (candidate, fold), computing only those that the cache lacks."""

    def __init__(
        self, candidates: Sequence[Candidate], folds: Sequence[Fold], cache: ScoreCache, key: str
    ) -> None:
        self.candidates, self.folds, self._cache = candidates, folds, cache
        self.outcomes: dict[tuple[int, int], Outcome] = {}
        self._candidate_keys = [candidate_key(candidate)[:24] for candidate in candidates]
        self._fold_keys = [
            hash_values(key, fold.outer is None, *map(rows_key, fold.split))[:24] for fold in folds
        ]

    def run(self, engine: Engine, deadline: float, progress: Progress) -> None:
        schedule = [
            [missing for step in steps if (missing := self._recall(step)).members]
            for steps in plan(self.candidates, self.folds)
        ]
        total = sum(map(len, schedule))
        for done, (step, outcomes) in enumerate(engine.run(self._tasks(schedule, deadline)), 1):
            found = dict(zip(step.members, outcomes, strict=True))
            self.outcomes |= {(index, step.fold): outcome for index, outcome in found.items()}
            self._cache.put({self._key(i, step.fold): o for i, o in found.items() if o.scores})
            progress("Cross-validating", done, total)

    def trials(self, metric: str, outer: int | None = None) -> list[Trial]:
        """Summarise the ranking folds, or the inner folds of one nested round."""
        numbers = [number for number, fold in enumerate(self.folds) if fold.outer == outer]
        most_rows = max((len(self.folds[number].split.train) for number in numbers), default=0)
        return [
            _summarise(one, [self.outcomes.get((index, n)) for n in numbers], metric, most_rows)
            for index, one in enumerate(self.candidates)
        ]

    def _key(self, index: int, fold: int) -> str:
        return self._candidate_keys[index] + self._fold_keys[fold]

    def _recall(self, step: Step) -> Step:
        missing = []
        for index in step.members:
            if known := self._cache.get(self._key(index, step.fold)):
                self.outcomes[index, step.fold] = Outcome(*known)
            else:
                missing.append(index)
        return Step(tuple(missing), step.fold)

    def _tasks(self, schedule: list[list[Step]], deadline: float) -> Iterator[tuple[Step, Work]]:
        """Past the deadline no new group starts, once some real model has."""
        started = False
        for steps in schedule:
            if started and time.monotonic() > deadline:
                return
            for step in steps:
                group, fold = [self.candidates[i] for i in step.members], self.folds[step.fold]
                started |= group[0].trial.standing == "contender"
                yield step, partial(score_group, group, fold.split, fold.outer is None)


def _summarise(
    candidate: Candidate, found: list[Outcome | None], metric: str, most_rows: int
) -> Trial:
    def trial(status: str, note: str, **scores: object) -> Trial:
        return candidate.trial.model_copy(update={"status": status, "note": note, **scores})

    outcomes = [outcome for outcome in found if outcome is not None]
    if not outcomes or len(outcomes) < len(found):
        return trial("not tried", "The time budget ran out first.")
    for outcome in outcomes:
        if not outcome.scores:
            return trial("failed", outcome.note)
    scores = {name: [outcome.scores[name] for outcome in outcomes] for name in outcomes[0].scores}
    if not np.isfinite(scores[metric]).any():
        reason = "the model gives no such score, or each fold lacks the variety of rows it needs"
        return trial("failed", f"Its {metric} is undefined on every fold: {reason}.")
    notes = [outcome.note for outcome in outcomes if outcome.note][:1]
    status = "not converged" if notes else "ok"
    if candidate.max_rows and most_rows > candidate.max_rows:
        notes.append(f"Fitted on a sample of {candidate.max_rows:,} rows.")
    train_scores = [outcome.train_score for outcome in outcomes]
    return trial(status, " ".join(notes), scores=scores, train_scores=train_scores)
