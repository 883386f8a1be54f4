"""Tables of the candidates, and of the winner's scores."""

import math
from collections.abc import Sequence

from foldwise.core.formatting import percent
from foldwise.core.records import Contrast
from foldwise.metrics import METRICS, mean_and_std, metric_named
from foldwise.presentation.wording import (
    EXPECTED,
    IN_FOLDS,
    OWN_ROWS,
    cv_summary,
    sentence_case,
    training_folds_score,
)
from foldwise.report.tables import Grid, Numeric, grid, interval
from foldwise.store.result import Result

MAX_CANDIDATES, MAX_FOLDS, FOLDS_ACROSS = 1000, 30, 5


def leaderboard(result: Result, shown: Sequence[int], brief: bool = False) -> Grid:
    """The remarks stand beside the name, where no narrow screen can hide them."""
    ranks = {index: rank for rank, index in enumerate(result.evaluation.ranking, start=1)}
    rows = []
    for index in shown:
        trial = result.training.trials[index]
        rows.append(
            [
                ranks[index],
                trial.name,
                "; ".join(result.remarks(index)),
                *cv_summary(result, trial),
                training_folds_score(trial),
                result.evaluation.p_values.get(index),
            ]
        )
    scores = [f"CV {result.metric.title}", "SD", *[sentence_case(IN_FOLDS), "p"] * (not brief)]
    winner = result.training.winner
    marked = shown.index(winner) if winner in shown else None
    return grid(["Rank", "Candidate", "Remarks", *scores], rows, MAX_CANDIDATES, marked)


def fold_scores(result: Result, shown: Sequence[int]) -> list[Grid]:
    """As many tables as it takes for each to fit across a page."""
    trials = [result.training.trials[index] for index in shown]
    count = min(len(result.preparation.splits.folds), MAX_FOLDS)
    scores = [[*one.scores.get(result.training.metric, []), *[math.nan] * count] for one in trials]
    tables = []
    for first in range(0, count, FOLDS_ACROSS):
        folds = range(first, min(first + FOLDS_ACROSS, count))
        rows = [[t.name, *(own[n] for n in folds)] for t, own in zip(trials, scores, strict=True)]
        tables.append(grid(["Candidate", *(f"Fold {fold + 1}" for fold in folds)], rows))
    return tables


def winner_metrics(result: Result) -> list[str]:
    """Those on which it was scored, the one that ranks first."""
    known = {*result.winner.scores, *result.evaluation.test}
    names = dict.fromkeys([result.training.metric, *METRICS, *sorted(known)])
    return [name for name in names if name in known]


def winner_scores(result: Result) -> Grid:
    rows, summary = [], result.training.summaries.get(result.training.winner)
    for name in winner_metrics(result):
        expected = result.evaluation.test.get(name)
        rows.append(
            [
                metric_named(name).title,
                expected.value if expected else None,
                interval(expected.low, expected.high) if expected else None,
                mean_and_std(result.winner.scores.get(name, []))[0],
                summary.fit.get(name) if summary else None,
            ]
        )
    headings = ["Metric", sentence_case(EXPECTED), "95% interval", "CV", sentence_case(OWN_ROWS)]
    return grid(headings, rows, marked=0)


def readings(result: Result) -> Grid:
    """The expected score under each sensible way to split the rows."""
    reading, evaluation = result.preparation.splits.alternative, result.evaluation
    usual, other = evaluation.test.get(result.training.metric), evaluation.alternative
    found = {reading.usual: usual, reading.label: other} if reading and other else {}
    rows = [[name, one.value, interval(one.low, one.high)] for name, one in found.items() if one]
    return grid(["For", f"Expected {result.metric.title}", "95% interval"], rows)


def readability(result: Result) -> Grid:
    """The best readable model beside the winner and the best score, with its price."""
    training, evaluation = result.training, result.evaluation
    rows = []
    if training.readable is not None and evaluation.readability:
        for index in dict.fromkeys([training.winner, evaluation.reference, training.readable]):
            trial, remarks = training.trials[index], [result.standing(index)]
            remarks += ["best readable"] * (index == training.readable)
            price = _extra_error(evaluation.contrasts.get(index))
            rows.append([trial.name, "; ".join(remarks), cv_summary(result, trial)[0], *price])
    score = f"CV {result.metric.title}"
    return grid(["Model", "Remarks", score, "Extra error", "95% interval"], rows, marked=0)


def _extra_error(contrast: Contrast | None) -> list[Numeric | None]:
    if contrast is None or (excess := contrast.excess) is None:
        return [None, None]
    return [Numeric(percent(excess.value)), interval(excess.low, excess.high, percent)]


def members(result: Result, index: int) -> Grid:
    """Empty unless the trial is the blend, which comes last."""
    trials = result.training.trials
    weights = result.training.members if index == len(trials) - 1 else {}
    rows = [
        [trials[n].name, Numeric(percent(weight)), cv_summary(result, trials[n])[0]]
        for n, weight in sorted(weights.items(), key=lambda item: -item[1])
    ]
    return grid(["Member", "Weight", f"CV {result.metric.title}"], rows)
