"""Tables and verdicts for the terminal."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from foldwise.core.formatting import measured
from foldwise.store.result import Result

MAX_ROWS = 25
LONGEST_REMARK = 140


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], right: Iterable[int]
) -> None:
    """Cells are plain text, whatever brackets or control characters they hold."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, title in enumerate(header):
        table.add_column(
            Text(title), justify="right" if place in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else 160
    console.print(table)


def number(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else measured(value)


def show_result(result: Result) -> None:
    board, shown = result.leaderboard(), result.featured()[:MAX_ROWS]
    print()
    show_table(
        ["rank", "candidate", f"CV {result.metric.title}", "± sd", ""],
        (
            [
                row["rank"],
                row["name"],
                number(row["cv_mean"]),
                number(row["cv_std"]),
                _remarks(result, n),
            ]
            for n, row in zip(shown, board.loc[shown].to_dict("records"), strict=True)
        ),
        right=(0, 2, 3),
    )
    if len(board) > len(shown):
        print(f"All {len(board)} candidates are in leaderboard.csv.")
    for paragraph in (result.evaluation.verdict, result.evaluation.summary):
        if paragraph:
            print("", *paragraph, sep="\n")
    for finding in result.evaluation.findings:
        print(f"! {finding}")
    print(flush=True)


def show_report(folder: Path) -> None:
    print(f"Report: {folder / 'report.html'}", flush=True)


def _remarks(result: Result, index: int) -> str:
    text = "; ".join(result.remarks(index))
    return text if len(text) <= LONGEST_REMARK else text[: LONGEST_REMARK - 1] + "…"
