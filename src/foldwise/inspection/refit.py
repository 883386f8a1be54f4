"""After the choice: refit on all rows, check the refits, and describe them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from foldwise.core.describing import Table
from foldwise.core.errors import FoldwiseError
from foldwise.core.records import Effect, ModelSummary, PredictionGrid, Training
from foldwise.execution.engine import Work
from foldwise.execution.together import describe
from foldwise.inspection import assessment, importance, learning
from foldwise.inspection.effects import effect
from foldwise.inspection.refit_check import RefitCheck, checked_refit
from foldwise.inspection.summaries import View, refit_and_summarise, summarise_blend
from foldwise.search.select import best_of_each_family, best_readable
from foldwise.search.selection import Selection
from foldwise.search.validate import Runner
from foldwise.workflow.fitting import Fitter, group
from foldwise.workflow.model import FittedBlend, Model
from foldwise.workflow.steps import Blend

MAX_DETAILED_IN_A_FAMILY = 3
MAX_EFFECTS = 4
# The winner is probed on as many folds as it takes to hold out this many rows.
PROBED_ROWS, PROBED_ROWS_IF_COSTLY, MAX_PROBED_FOLDS = 500, 300, 10
Tasks = Iterator[tuple[tuple[str, Any], Work]]


def _attempt(work: Work, fitter: Fitter) -> Any:
    """Hand an error back as the result, so that one family's trouble stops no other."""
    try:
        return work(fitter)
    except Exception as error:
        return error


class Refit:
    """``models`` holds, by trial, the best of each family and the best readable model."""

    def __init__(
        self,
        selection: Selection,
        runner: Runner,
        grid: PredictionGrid,
        association: dict[str, float],
    ) -> None:
        self.selection, self.runner, self.association = selection, runner, association
        self.metric, self.rows, self.trials = (
            selection.metric,
            selection.rows,
            list(selection.trials),
        )
        self.view = View(grid, self.metric, self.rows.held.rare)
        self.best = best_of_each_family(self.trials, self.metric, selection.winner)
        self.readable = best_readable(self.trials, self.metric, selection.winner)
        self.saved = [*self.best.values(), *[self.readable] * (self.readable is not None)]
        self.winner = selection.finalised(selection.winner)
        self.shuffled = list(association)[: importance.MAX_COLUMNS]
        self.models: dict[Any, Model] = {}
        self.summaries: dict[int, ModelSummary] = {}

    def run(self) -> Training:
        found = self._run([*self._probes(), *self._refits()])
        for members, results in found["refit"].items():
            each = [results] * len(members) if isinstance(results, Exception) else results
            for index, result in zip(members, each, strict=True):
                self._record_refit(index, result)
        self._join_blend()
        for result in found["importance"].values():
            self._require(result)
        ranked = importance.importance_table(self.shuffled, list(found["importance"].values()))
        effects = self._describe_winner(ranked)
        selection, problem = self.selection, self.selection.problem
        decision = self.winner.post.decision
        try:
            held_out = assessment.held_out(selection, self.winner, self.runner)
            alternative = assessment.alternative(selection, self.winner, self.runner)
        except (ValueError, ArithmeticError) as error:
            raise self._failure(error) from error
        self.models = {index: self.models[index] for index in self.saved if index in self.models}
        return Training(
            metric=self.metric.name,
            trials=self.trials,
            winner=selection.winner,
            best=self.best,
            held_out=held_out,
            grid=self.view.grid,
            summaries=dict(sorted(self.summaries.items())),
            importance=ranked,
            learning_curve=self._learning_curve(found["learning"]),
            association=self.association,
            about={one.trial.model: one.origin.family.about for one in problem.candidates},
            rule=problem.rule,
            readable=self.readable,
            members=selection.members,
            decision=problem.decision_for(self.trials[selection.winner]),
            threshold=decision.threshold if decision else None,
            effects=effects,
            alternative=alternative,
        )

    def _run(self, tasks: Iterable[tuple[tuple[str, Any], Work]]) -> dict[str, dict[Any, Any]]:
        attempts, results = [(label, partial(_attempt, work)) for label, work in tasks], {}
        for label, result in self.runner.engine.run(attempts):
            results[label] = result
            self.runner.progress("Refitting and explaining", len(results), len(attempts))
        found: dict[str, dict[Any, Any]] = defaultdict(dict)
        for (kind, key), _ in attempts:
            found[kind][key] = results[kind, key]
        return found

    def _refits(self) -> Tasks:
        needed = {*self.saved, *self.selection.members}
        shown = [
            index
            for index, trial in enumerate(self.trials)
            if trial.scored
            and (trial.named or index in needed)
            and not self.selection.is_blend(index)
        ]
        counts = Counter(self.trials[index].model for index in shown)
        workflows = {index: self.selection.finalised_single(index) for index in shown}
        everything = np.arange(len(self.rows.dataset.y))
        # The slowest first. Alone, a fit starts from nothing, so its loss curve is whole.
        for index in sorted(shown, key=lambda index: -self.trials[index].complexity[0]):
            if index in needed or counts[self.trials[index].model] <= MAX_DETAILED_IN_A_FAMILY:
                check = RefitCheck.of(self.rows, self.selection.predictions.get(index))
                yield (
                    ("refit", (index,)),
                    partial(checked_refit, workflows.pop(index), check, self.view),
                )
        for members in group(workflows):
            variants = [workflows[index] for index in members]
            yield (
                ("refit", members),
                partial(refit_and_summarise, variants, everything, False, self.view),
            )

    def _probes(self) -> Tasks:
        folds, rare = self.rows.folds, self.view.rare
        # The last folds, since with time order they have the most to learn from.
        numbers = list(range(len(folds) // self.rows.repeats))[::-1][:MAX_PROBED_FOLDS]
        held = np.cumsum([len(folds[number].test) for number in numbers])
        is_costly = self.trials[self.selection.winner].needs_lead
        numbers = numbers[
            : held.searchsorted(PROBED_ROWS_IF_COSTLY if is_costly else PROBED_ROWS) + 1
        ]
        variance = None if self.rows.dataset.schema.classes else float(np.var(self.rows.held.y))
        for n in numbers:
            shuffle = importance.permutation_importance
            yield (
                ("importance", n),
                partial(shuffle, self.winner, folds[n], self.shuffled, self.metric, rare),
            )
        for size in learning.learning_sizes(learning.full_size(self.winner, folds), is_costly):
            for n in numbers:
                work = partial(learning.score_with_fewer_rows, self.winner, folds[n], size)
                yield ("learning", (size, n)), partial(work, self.metric, rare, variance)

    def _learning_curve(self, results: dict[tuple[int, int], Any]) -> Table:
        """A size that the model refuses, as k-NN does fewer rows than k, is left out."""
        found: dict[int, dict[int, Any]] = defaultdict(dict)
        failed = {size for (size, _), result in results.items() if isinstance(result, Exception)}
        for (size, fold), result in results.items():
            if size not in failed:
                found[size][fold] = result
        full = learning.full_size(self.winner, self.rows.folds)
        return learning.learning_table(found, self.trials[self.selection.winner], self.metric, full)

    def _record_refit(self, index: int, result: Any) -> None:
        winner = self.selection.winner
        if index == winner or (index in self.selection.members and self.selection.is_blend(winner)):
            self._require(result)
        if isinstance(result, Exception):
            self._note(index, f"Not saved or drawn: {describe(result)}")
            return
        self.models[index], summary, *remarks = result
        if self.trials[index].named or index in self.saved:
            self.summaries[index] = summary
        for remark in remarks:
            self._note(index, remark)

    def _join_blend(self) -> None:
        """Its members are refitted already."""
        members, index = self.selection.members, len(self.trials) - 1
        if members and self.trials[index].scored and members.keys() <= self.models.keys():
            blend = (
                self.winner if isinstance(self.winner, Blend) else self.selection.finalised(index)
            )
            fitted: Any = [self.models[member] for member in members]
            self.models[index] = FittedBlend(fitted, list(members.values()), blend.post)

    def _describe_winner(self, ranked: Table) -> list[Effect]:
        model = self.models[self.selection.winner]
        drivers = [row["feature"] for row in ranked if row["mean"] > row["std"]][:MAX_EFFECTS]
        tasks: list[Any] = [(("effect", name), partial(effect, model, name)) for name in drivers]
        blends = {n: one for n, one in self.models.items() if isinstance(one, FittedBlend)}
        tasks += [
            (("blend", n), partial(summarise_blend, one, self.view)) for n, one in blends.items()
        ]
        found = self._run(tasks[::-1])
        self.summaries |= {n: self._require(result) for n, result in found["blend"].items()}
        return [one for name in drivers if (one := self._require(found["effect"][name]))]

    def _require(self, result: Any) -> Any:
        if isinstance(result, Exception):
            raise self._failure(result) from result
        return result

    def _failure(self, error: Exception) -> FoldwiseError:
        return FoldwiseError(
            f"{self.trials[self.selection.winner].name} won, but refitting or testing failed: "
            f"{describe(error)} Leave that model out, or look for extreme values."
        )

    def _note(self, index: int, text: str) -> None:
        note = f"{self.trials[index].note} {text}".strip()
        self.trials[index] = self.trials[index].model_copy(update={"note": note})
