"""Tables of the winner's held-out predictions: by class, by cut-off and by subgroup."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from foldwise.core.formatting import measured, percent, rounded
from foldwise.presentation.confusion import class_scores, confusion_matrix
from foldwise.presentation.rare_levels import MIN_ROWS
from foldwise.presentation.wording import sentence_case
from foldwise.report.tables import Grid, Numeric, grid, interval
from foldwise.store.result import Result

MEASURES_ACROSS = 4


def _distinct(rows: np.ndarray) -> int:
    """Repeated cross-validation lists each row several times."""
    return len(np.unique(rows))


def classes(result: Result) -> Grid:
    schema, held, rows = result.schema, result.training.held_out, []
    if schema.classes and len(held.y):
        scores = zip(schema.classes, *class_scores(confusion_matrix(result)), strict=True)
        first = np.unique(held.rows, return_index=True)[1]
        counts = np.bincount(held.y[first].astype(np.intp), minlength=len(schema.classes))
        for label, (name, *own) in enumerate(scores):
            rows.append([name, counts[label], *own, "too few rows to judge" * (label in held.rare)])
    headings = ["Class", "Rows", "Pooled precision", "Pooled recall", "Pooled F1", "Remarks"]
    return grid(headings, rows, marked=schema.positive)


def cutoffs(result: Result) -> Grid:
    table = result.evaluation.cutoffs
    rows = [
        [
            Numeric("chosen: " * row["chosen"] + rounded(row["cutoff"])),
            *(_share(row[key]) for key in ("flagged", "found", "right")),
            Numeric(measured(row["lift"], 3)),
            row.get("cost"),
        ]
        for row in table
    ]
    headings = ["Cut-off", "Flags", "Finds", "Right when flagged", "Lift", "Pooled cost a row"]
    return grid(headings, rows, marked=next((n for n, r in enumerate(table) if r["chosen"]), None))


def _share(value: float | None) -> Numeric | None:
    return None if value is None or np.isnan(value) else Numeric(percent(value))


def subgroups(result: Result) -> list[tuple[str, list[Grid], int]]:
    """For each column: tables with a row a level, and how many levels are too small to show."""
    held, found = result.training.held_out, []
    cells: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for row in result.evaluation.subgroups:
        cells[row["column"]][row["level"]][row["measure"]] = _estimate(row, result)
    for column, by_level in cells.items():
        levels, codes = held.subgroups[column]
        sizes = {level: _distinct(held.rows[codes == levels.index(level)]) for level in by_level}
        shown = [level for level in by_level if sizes[level] >= MIN_ROWS]
        measures = list(dict.fromkeys(name for level in shown for name in by_level[level]))
        tables = []
        for first in range(0, len(measures), MEASURES_ACROSS):
            some = measures[first : first + MEASURES_ACROSS]
            rows = [[level, sizes[level], *map(by_level[level].get, some)] for level in shown]
            tables.append(grid([column, "Rows", *map(sentence_case, some)], rows))
        found.append((column, tables, len(by_level) - len(shown)))
    return found


def _estimate(row: dict[str, Any], result: Result) -> Numeric:
    """With classes, every measure but the ranking metric is a share of the rows."""
    is_share = result.schema.classes and row["measure"] != result.metric.title
    write: Callable[[float], str] = percent if is_share else partial(measured, digits=3)
    ends = interval(row["low"], row["high"], write)
    return Numeric(write(row["value"]) + (f"\n({ends})" if ends else ""))
