"""After the choice: refit, assess and describe, as one batch of tasks."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from foldwise.core.candidate import Candidate
from foldwise.core.errors import FoldwiseError
from foldwise.core.records import ModelSummary, PredictionGrid, Training
from foldwise.core.splits import Split, unpack
from foldwise.execution.engine import Engine, Work
from foldwise.execution.together import describe
from foldwise.inspection import assess
from foldwise.inspection.summaries import portray
from foldwise.search.plan import group
from foldwise.search.problem import Problem
from foldwise.search.search import Choice
from foldwise.search.select import best_of_each_family
from foldwise.search.validate import Progress, score_group
from foldwise.search.workspace import Workspace
from foldwise.workflow.model import Model

MAX_DETAILED_IN_A_FAMILY = 3
Tasks = Iterator[tuple[tuple[str, Any], Work]]


def _refit(candidate: Candidate, workspace: Workspace) -> Model:
    return workspace.fit_one(candidate, np.arange(len(workspace.dataset.y)), calibrated=True)


def _attempt(work: Work, workspace: Workspace) -> Any:
    """Hand an error back as the result, so that one family's trouble stops no other."""
    try:
        return work(workspace)
    except Exception as error:
        return error


class Refit:
    def __init__(
        self, choice: Choice, problem: Problem, plane: PredictionGrid, association: dict[str, float]
    ) -> None:
        splits, workspace, self.candidates = problem.splits, problem.workspace, problem.candidates
        self.choice, self.splits, self.workspace = choice, splits, workspace
        self.plane, self.association = plane, association
        self.trials = list(choice.trials)
        self.winner = self.candidates[choice.winner]
        self.best = best_of_each_family(choice.trials, workspace.metric, choice.winner)
        self.folds = unpack(splits.folds[: len(splits.folds) // splits.repeats])
        self.rounds = unpack(splits.outer) or self.folds
        self.shuffled = list(association)[: assess.MAX_COLUMNS_SHUFFLED]

    def run(self, engine: Engine, progress: Progress) -> tuple[Training, dict[str, Model]]:
        tasks = [*self._refits(), *self._portraits(), *self._probes()]
        results = {}
        for label, result in engine.run((label, partial(_attempt, work)) for label, work in tasks):
            results[label] = result
            progress("Refitting and explaining", len(results), len(tasks))
        found: dict[str, dict[Any, Any]] = defaultdict(dict)
        for (kind, key), _ in tasks:
            found[kind][key] = results[kind, key]
        return self._assemble(found)

    def _refits(self) -> Tasks:
        for index in self.best.values():
            yield ("model", index), partial(_refit, self.candidates[index])

    def _portraits(self) -> Tasks:
        shown = [
            index
            for index, trial in enumerate(self.trials)
            if trial.scored and (trial.named or index in self.best.values())
        ]
        families = [self.trials[index].model for index in shown]
        detailed = [
            index
            for index in shown
            if index in self.best.values()
            or families.count(self.trials[index].model) <= MAX_DETAILED_IN_A_FAMILY
        ]
        # Alone, a fit starts from nothing, so its loss curve tells the whole story.
        groups: list[tuple[int, ...]] = [(index,) for index in detailed]
        groups += group(self.candidates, [index for index in shown if index not in detailed])
        rows = self.splits.development
        for members in groups:
            candidates = [self.candidates[index] for index in members]
            work = partial(portray, candidates, members[0] in detailed, rows, self.plane)
            yield ("portraits", members), work

    def _probes(self) -> Tasks:
        chosen = self.choice.nested or [self.choice.winner] * len(self.rounds)
        for number, (index, split) in enumerate(zip(chosen, self.rounds, strict=True)):
            work = partial(assess.predict_held_out, self.candidates[index], split)
            yield ("held out", number), work
        for number, split in enumerate(self.rounds[:10]):
            yield (
                ("losses", number),
                partial(assess.permutation_importance, self.winner, split, self.shuffled),
            )
        folds = self.folds[-3:]
        for size in assess.learning_sizes(self.winner, folds):
            for number, (train, test) in enumerate(folds):
                sample = self.workspace.splitter.sample
                smaller = Split(sample(train, size), sample(test, 5_000))
                yield (
                    ("learning", (size, number)),
                    partial(score_group, [self.winner], smaller, True),
                )

    def _assemble(self, found: dict[str, dict[Any, Any]]) -> tuple[Training, dict[str, Model]]:
        needed = [found[kind].values() for kind in ("held out", "losses", "learning")]
        for result in (found["model"][self.choice.winner], *(r for rs in needed for r in rs)):
            if isinstance(result, Exception):
                raise FoldwiseError(
                    f"{self.winner.trial.name} won, but refitting or testing failed: "
                    f"{describe(result)} Leave that model out, or look for extreme values."
                ) from result
        models = {
            self.trials[index].model: model
            for index, model in found["model"].items()
            if self._succeeded(index, model, "Not saved")
        }
        portraits: dict[int, ModelSummary] = {}
        for members, drawn in found["portraits"].items():
            each: Any = [drawn] * len(members) if isinstance(drawn, Exception) else drawn
            for index, portrait in zip(members, each, strict=True):
                if self._succeeded(index, portrait, "Not drawn"):
                    portraits[index] = portrait
        learning: dict[int, list[Any]] = defaultdict(list)
        for (size, _), outcomes in found["learning"].items():
            learning[size] += outcomes
        predictions = list(found["held out"].values())
        training = Training(
            metric=self.workspace.metric,
            trials=self.trials,
            winner=self.choice.winner,
            best=self.best,
            held_out=assess.gather(predictions, self.rounds, self.splits, self.workspace),
            slice=self.plane,
            portraits=dict(sorted(portraits.items())),
            importance=assess.importance_table(self.shuffled, list(found["losses"].values())),
            learning_curve=assess.learning_table(learning, self.workspace.metric),
            association=self.association,
        )
        return training, models

    def _succeeded(self, index: int, result: Any, otherwise: str) -> bool:
        if isinstance(result, Exception):
            note = f"{self.trials[index].note} {otherwise}: {describe(result)}".strip()
            self.trials[index] = self.trials[index].model_copy(update={"note": note})
        return not isinstance(result, Exception)
