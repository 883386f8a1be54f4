"""How a result's scores and settings are written, alike in figures and pages.

Each quantity has a label of its own, which the glossary explains.
"""

import math
from typing import Any

from foldwise.core.formatting import measured, number
from foldwise.core.records import ModelSummary, Trial
from foldwise.metrics import mean_and_std
from foldwise.store.result import Result

EXPECTED, IN_FOLDS, OWN_ROWS = "expected on new rows", "training folds", "on its own rows"


def setting(value: Any) -> str:
    """A parameter's value, or one at which a feature is held."""
    if value is None:
        return "no limit"
    if isinstance(value, float):
        return "missing" if math.isnan(value) else number(value, largest=1e12)
    return str(value)


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def cv_summary(result: Result, trial: Trial) -> tuple[float, float]:
    """The mean and SD over the folds. One that was dropped on the way has neither."""
    return mean_and_std(trial.scores.get(result.training.metric, []) if trial.scored else [])


def training_folds_score(trial: Trial) -> float:
    return mean_and_std(trial.train_scores if trial.scored else [])[0]


def cv_score(result: Result, trial: Trial) -> str:
    mean, std = cv_summary(result, trial)
    if math.isnan(mean):
        return ""
    return f"CV {result.metric.title} {measured(mean)} ± {measured(std, 2)}"


def own_rows_score(result: Result, summary: ModelSummary) -> str:
    score = summary.fit.get(result.training.metric, math.nan)
    return "" if math.isnan(score) else f"{OWN_ROWS} {measured(score)}"


def held_out_rows(result: Result) -> str:
    """Say where the predictions behind the diagnostics come from."""
    held = result.training.held_out
    rows = len(set(held.rows.tolist()))
    source = {
        "test": "test rows",
        "nested": "rows held out in nested cross-validation",
        "cv": "rows held out in cross-validation",
    }
    repeated = ", each more than once" * (rows < len(held.rows))
    return f"{rows:,} {'weighted ' * (held.weights is not None)}{source[held.source]}{repeated}"


def held_out_model(result: Result) -> str:
    """Nested folds each choose a winner of their own, so no one candidate made the predictions."""
    nested = result.training.held_out.source == "nested"
    return "each fold's winner" if nested else result.winner.name


def shortlist(result: Result, most: int) -> list[int]:
    """The featured candidates, less the lowest of those that lead nothing if there are too many."""
    training, featured = result.training, result.featured()
    kept = {training.winner, result.evaluation.reference, training.readable}
    kept |= set(training.best.values())
    others = [index for index in featured if index not in kept]
    chosen = kept.union(others[: max(most - len(featured) + len(others), 0)])
    return [index for index in featured if index in chosen]
