"""How numbers and settings are written, alike in figures and pages."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from foldwise.core.formatting import measured, number
from foldwise.core.records import ModelSummary, Trial
from foldwise.metrics import mean_and_std
from foldwise.store.result import Result


def tick_labels(values: Sequence[float]) -> list[str]:
    """The shortest spellings that leave each tick where it is, with decimals aligned."""
    step = min((abs(b - a) for a, b in pairwise(values)), default=0)
    values = [0.0 if abs(value) < step * 1e-9 else value for value in values]
    digits = next(
        (d for d in range(1, 15) if all(_rounds_within(value, d, step) for value in values)), 15
    )
    labels = [number(value, digits) for value in values]
    if any(mark in label for label in labels for mark in "×⁰¹²³⁴⁵⁶⁷⁸⁹"):
        return labels
    decimals = max((len(label.partition(".")[2]) for label in labels), default=0)
    return [f"{value:,.{decimals}f}".replace("-", "−") for value in values]


def _rounds_within(value: float, digits: int, step: float) -> bool:
    return abs(float(f"{value:.{digits}g}") - value) <= min(step, abs(value)) * 1e-3


def setting(value: Any) -> str:
    """A parameter's value, or one at which a feature is held."""
    if value is None:
        return "no limit"
    if isinstance(value, float):
        return "missing" if math.isnan(value) else number(value)
    return str(value)


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def metric_title(result: Result) -> str:
    return result.metric.title


def cv_summary(result: Result, trial: Trial) -> tuple[float, float]:
    return mean_and_std(trial.scores.get(result.training.metric, []))


def cv_score(result: Result, trial: Trial) -> str:
    mean, std = cv_summary(result, trial)
    if math.isnan(mean):
        return ""
    return f"CV {metric_title(result)} {measured(mean, 3)} ± {measured(std, 2)}"


def training_score(result: Result, portrait: ModelSummary) -> str:
    score = portrait.fit.get(result.training.metric, math.nan)
    return "" if math.isnan(score) else f"training {metric_title(result)} {measured(score, 3)}"


def held_out_rows(result: Result) -> str:
    """Say where the predictions behind the diagnostics come from."""
    held_out = result.training.held_out
    source = {
        "test": "test rows",
        "nested": "predictions from nested cross-validation",
        "cv": "predictions from the folds that chose the winner",
    }
    return f"{len(held_out.y):,} {source[held_out.source]}"


def held_out_model(result: Result) -> str:
    """Nested folds each choose a winner of their own, so no one candidate made the predictions."""
    nested = result.training.held_out.source == "nested"
    return "each fold's winner" if nested else result.winner.name


def headline(result: Result, most: int) -> list[int]:
    """Each family's best, and as many of the named candidates as fit, best first."""
    training = result.training
    ranking = [index for index in result.evaluation.ranking if training.trials[index].scored]
    leading = {training.winner, *training.best.values()}
    named = [index for index in ranking if training.trials[index].named and index not in leading]
    chosen = leading.union(named[: max(most - len(leading), 0)])
    return [index for index in ranking if index in chosen]
