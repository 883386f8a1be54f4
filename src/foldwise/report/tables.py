"""Tables as text that is ready to show, and those of the columns and of a fitted model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.describing import Table
from foldwise.core.formatting import ABSENT, measured, number
from foldwise.core.records import ModelSummary
from foldwise.presentation.wording import setting
from foldwise.store.result import Result

MAX_ROWS, MAX_GAINS, LONGEST_CELL = 200, 12, 300
HEADINGS = {
    "std_error": "Std. error",
    "low": "Interval from",
    "high": "to",
    "ratio_low": "Interval from",
    "ratio_high": "to",
    "p_value": "p",
    "std": "SD",
    "split_info": "Split information",
}


class Numeric(str):
    """Numbers that are already written, and are aligned as numbers."""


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
        [not any(_is_text(row[k]) for row in shown) for k in kept],
        len(rows) - len(shown),
        marked,
    )


def interval(
    low: float | None, high: float | None, write: Callable[[float], str] = measured
) -> Numeric | None:
    return None if low is None or high is None else Numeric(f"{write(low)} to {write(high)}")


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Numeric)


def _cell(value: Any) -> str:
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if value is None or isinstance(value, float | np.floating):
        return measured(None if value is None else float(value))
    text = str(value)
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"


def columns(result: Result, left_out: bool) -> Grid:
    chosen = [column for column in result.schema.columns if (column.role == "left out") == left_out]
    chosen.sort(key=lambda column: column.role == "feature")
    rows = [
        [c.name, c.type, "" if left_out else c.role, c.missing, c.distinct, c.reason]
        for c in chosen
    ]
    return grid(["Column", "Type", "Role", "Missing", "Distinct", "Why"], rows)


def records(table: Table, most: int = MAX_ROWS) -> Grid:
    keys = list(dict.fromkeys(key for row in table[:most] for key in row))
    keys.sort(key=lambda key: key != "class")
    headings = [HEADINGS.get(key, key.replace("_", " ").capitalize()) for key in keys]
    return grid(headings, [[row.get(key) for key in keys] for row in table], most)


def gains(summary: ModelSummary) -> list[tuple[str, Grid]]:
    """Each node's table, under the tests that lead to the node."""
    nodes = {node["id"]: node for node in summary.tree}
    paths: dict[int, list[str]] = {}
    tables = []
    for key, node in nodes.items():
        parent = nodes.get(node["parent"])
        paths[key] = [*paths[parent["id"]], _test(parent, node)] if parent else []
        if table := summary.gains.get(key):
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
