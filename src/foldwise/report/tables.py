"""The report's tables, as text that is ready to show. Each is cut to a readable length."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.describing import Table
from foldwise.core.formatting import ABSENT, measured, number
from foldwise.core.records import ModelSummary
from foldwise.figures import diagnostics
from foldwise.figures.wording import cv_summary, metric_title, setting
from foldwise.metrics import METRICS, mean_and_std
from foldwise.store.result import Result

MAX_CANDIDATES, MAX_ROWS, MAX_FOLDS, MAX_GAINS, LONGEST_CELL = 1000, 200, 25, 12, 300
HEADINGS = {
    "std_error": "Std. error",
    "low": "Interval from",
    "high": "to",
    "ratio_low": "Interval from",
    "ratio_high": "to",
    "p_value": "p",
    "split_info": "Split information",
}


@dataclass(frozen=True)
class Grid:
    """``numeric`` tells which columns hold numbers, and ``marked`` which row stands out."""

    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    left_out: int
    marked: int | None


def grid(
    headings: Sequence[str],
    rows: Sequence[Sequence[Any]],
    most: int = MAX_ROWS,
    marked: int | None = None,
) -> Grid:
    """Columns that have nothing to say are dropped."""
    shown = rows[:most]
    cells = [[_cell(value) for value in row] for row in shown]
    kept = [k for k in range(len(headings)) if any(row[k] not in ("", ABSENT) for row in cells)]
    return Grid(
        [headings[k] for k in kept],
        [[row[k] for k in kept] for row in cells],
        [not any(isinstance(row[k], str) for row in shown) for k in kept],
        len(rows) - len(shown),
        marked,
    )


def _cell(value: Any) -> str:
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if value is None or isinstance(value, float | np.floating):
        return measured(None if value is None else float(value))
    text = str(value)
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"


def leaderboard(result: Result, shown: Sequence[int]) -> Grid:
    ranks = {index: rank for rank, index in enumerate(result.evaluation.ranking, start=1)}
    rows = []
    for index in shown:
        trial = result.training.trials[index]
        rows.append(
            [
                ranks[index],
                trial.name,
                *cv_summary(result, trial),
                mean_and_std(trial.train_scores)[0],
                result.evaluation.p_values.get(index),
                "; ".join(result.remarks(index)),
            ]
        )
    headings = ["Rank", "Candidate", f"CV {metric_title(result)}", "SD", "Training", "p", "Remarks"]
    winner = result.training.winner
    return grid(headings, rows, MAX_CANDIDATES, shown.index(winner) if winner in shown else None)


def fold_scores(result: Result, shown: Sequence[int]) -> Grid:
    trials = [result.training.trials[index] for index in shown]
    folds = min(len(result.preparation.splits.folds), MAX_FOLDS)
    rows = [
        [trial.name, *[*trial.scores.get(result.training.metric, []), *[math.nan] * folds][:folds]]
        for trial in trials
    ]
    return grid(["Candidate", *(f"Fold {fold + 1}" for fold in range(folds))], rows)


def winner_scores(result: Result) -> Grid:
    rows, test = [], result.evaluation.test
    portrait = result.training.summaries.get(result.training.winner)
    names = [name for name in METRICS if name in result.winner.scores or name in test]
    for name in names:
        held = test.get(name)
        rows.append(
            [
                METRICS[name].title,
                *((held.value, held.low, held.high) if held else (None, None, None)),
                mean_and_std(result.winner.scores.get(name, []))[0],
                portrait.fit.get(name) if portrait else None,
            ]
        )
    headings = ["Metric", "New rows", "Interval from", "to", "Cross-validated", "Training"]
    metric = result.training.metric
    return grid(headings, rows, marked=names.index(metric) if metric in names else None)


def columns(result: Result, left_out: bool) -> Grid:
    chosen = [column for column in result.schema.columns if (column.role == "left out") == left_out]
    chosen.sort(key=lambda column: column.role == "feature")
    rows = [
        [c.name, c.type, "" if left_out else c.role, c.missing, c.distinct, c.reason]
        for c in chosen
    ]
    return grid(["Column", "Type", "Role", "Missing", "Distinct", "Why"], rows)


def classes(result: Result) -> Grid:
    schema, rows = result.schema, []
    if schema.classes and len(result.training.held_out.y):
        scores = diagnostics.class_scores(diagnostics.confusion(result))
        rows = list(zip(schema.classes, *scores, strict=True))
    return grid(["Class", "Precision", "Recall", "F1", "Rows"], rows, marked=schema.positive)


def records(table: Table, most: int = MAX_ROWS) -> Grid:
    keys = list(dict.fromkeys(key for row in table[:most] for key in row))
    keys.sort(key=lambda key: key != "class")
    headings = [HEADINGS.get(key, key.replace("_", " ").capitalize()) for key in keys]
    return grid(headings, [[row.get(key) for key in keys] for row in table], most)


def gains(portrait: ModelSummary) -> list[tuple[str, Grid]]:
    """Each node's table, under the tests that lead to the node."""
    nodes = {node["id"]: node for node in portrait.tree}
    paths: dict[int, list[str]] = {}
    tables = []
    for key, node in nodes.items():
        parent = nodes.get(node["parent"])
        paths[key] = [*paths[parent["id"]], _test(parent, node)] if parent else []
        if table := portrait.gains.get(key):
            # The chosen feature comes first, so that a wide table's cut cannot hide it.
            ordered = sorted(table, key=lambda row: row["feature"] != node["feature"])
            title = f"{' and '.join(paths[key]) or 'Root'} ({number(node['rows'])} rows)"
            tables.append((title, records(ordered, MAX_GAINS)))
    return tables


def _test(parent: dict[str, Any], node: dict[str, Any]) -> str:
    branch = str(node["branch"])
    relation = "" if branch.startswith(("<", ">", "≤", "≥", "=", "in ", "not in ", "is ")) else "= "
    return f"{parent['feature']} {relation}{branch}"


def held(result: Result) -> Grid:
    rows = [[name, setting(value)] for name, value in result.training.grid.held.items()]
    return grid(["Feature", "Held at"], rows)
