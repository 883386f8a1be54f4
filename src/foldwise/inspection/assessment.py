"""The predictions by which the winner is judged."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from foldwise.core.prediction import Prediction, concatenate
from foldwise.core.records import HeldOut
from foldwise.core.splits import Split, unpack
from foldwise.search.selection import Selection
from foldwise.search.validate import Runner
from foldwise.workflow.fitting import Fitter
from foldwise.workflow.out_of_fold import FoldRows
from foldwise.workflow.steps import Blend, Workflow


def held_out(selection: Selection, winner: Workflow | Blend, runner: Runner) -> HeldOut:
    """From the test set, from a search of its own in each outer fold, or from the ranking folds."""
    problem = selection.problem
    splits, splitter = problem.splits, problem.fitter.splitter
    outer = unpack(splits.outer)
    if not outer:
        rows = FoldRows(splitter, selection.rows.folds[: len(splits.folds) // splits.repeats])
        first_repeat = selection.predictions[selection.winner].take(slice(len(rows.held.y)))
        return _record("cv", rows, first_repeat)
    chosen = [_chosen_within(selection, unpack(inner), runner) for inner in splits.inner]
    prediction = _predict(chosen or [winner], outer, runner)
    return _record(splits.assessment, FoldRows(splitter, outer), prediction)


def alternative(selection: Selection, winner: Workflow | Blend, runner: Runner) -> HeldOut | None:
    """The winner on the second reading of the splits, if there is one."""
    reading = selection.problem.splits.alternative
    if reading is None:
        return None
    folds = unpack(reading.folds)
    rows = FoldRows(selection.problem.fitter.splitter, folds, groups=reading.groups)
    return _record("cv", rows, _predict([winner] * len(folds), folds, runner))


def _chosen_within(selection: Selection, folds: list[Split], runner: Runner) -> Workflow | Blend:
    """With nothing to go on, a round must not borrow the overall winner: that saw its rows."""
    if folds:
        inner = Selection(selection.problem, folds, 1, runner)
        if inner.has_winner:
            return inner.finalised(inner.winner)
    working = [index for index in selection.predictions if not selection.is_blend(index)]
    candidates = [selection.validation.candidates[index] for index in working]
    return min(candidates, key=lambda candidate: candidate.trial.complexity).workflow


def _predict(chosen: Sequence[Workflow | Blend], folds: list[Split], runner: Runner) -> Prediction:
    tasks = [(n, partial(_fit_and_predict, chosen[n], fold)) for n, fold in enumerate(folds)]
    found = dict(runner.engine.run(tasks))
    return concatenate([found[n] for n in range(len(folds))])


def _fit_and_predict(workflow: Workflow | Blend, split: Split, fitter: Fitter) -> Prediction:
    return fitter.predict(fitter.fit(workflow, split.train), split.test)


def _record(source: Any, rows: FoldRows, prediction: Prediction) -> HeldOut:
    table, subgroups = rows.dataset.subgroups, {}
    for name, column in [] if table is None else table.items():
        codes = column.cat.codes.to_numpy(np.int32)[rows.subset.positions]
        subgroups[str(name)] = (column.cat.categories.tolist(), codes)
    return HeldOut(**dict(rows.held), source=source, prediction=prediction, subgroups=subgroups)
