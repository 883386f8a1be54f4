"""The search of one study: validate all candidates, then choose."""

import time
from dataclasses import dataclass

from foldwise.core.errors import FoldwiseError
from foldwise.core.records import Trial
from foldwise.execution.cache import ScoreCache
from foldwise.execution.engine import Engine
from foldwise.search.options import SelectionOptions
from foldwise.search.plan import list_folds
from foldwise.search.problem import Problem
from foldwise.search.select import choose, eligible, simplest
from foldwise.search.validate import CrossValidation, Progress


@dataclass(frozen=True)
class Choice:
    """``nested`` holds the candidate that each nested round chose from its own inner folds."""

    trials: list[Trial]
    winner: int
    nested: list[int]


def search(
    problem: Problem,
    options: SelectionOptions,
    engine: Engine,
    cache: ScoreCache,
    progress: Progress,
) -> Choice:
    splits, metric = problem.splits, problem.workspace.metric
    deadline = time.monotonic() + (options.time_budget or float("inf"))
    validation = CrossValidation(problem.candidates, list_folds(splits), cache, problem.key)
    validation.run(engine, deadline, progress)
    trials = validation.trials(metric)
    winner = choose(trials, metric, options.rule)
    if winner is None:
        reasons = {trial.note: trial.name for trial in reversed(trials)}
        listed = "\n".join(f"  {name}: {note}" for note, name in list(reasons.items())[-10:])
        raise FoldwiseError(f"Every candidate failed.\n{listed}")

    working = sorted(eligible(trials, metric))
    nested = []
    for outer in range(len(splits.inner)):
        inner = validation.trials(metric, outer)
        chosen = choose([inner[index] for index in working], metric, options.rule)
        # With nothing to go on, a round must not borrow the overall winner: that saw its rows.
        nested.append(simplest(trials, working) if chosen is None else working[chosen])
    return Choice(trials, winner, nested)
