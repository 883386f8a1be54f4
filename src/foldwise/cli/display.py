"""Tables and verdicts for the terminal."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from foldwise.metrics import METRICS
from foldwise.store.result import Result

MAX_ROWS = 25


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
    return "" if value is None or math.isnan(value) else f"{value:#.4g}".rstrip(".")


def show_result(result: Result, folder: Path | None) -> None:
    board, training = result.leaderboard(), result.training
    shown = result.featured()
    print()
    show_table(
        ["rank", "candidate", f"CV {METRICS[training.metric].title}", "± sd", ""],
        (
            [row["rank"], row["name"], number(row["cv_mean"]), number(row["cv_std"]), _remarks(row)]
            for row in board.loc[shown[:MAX_ROWS]].to_dict("records")
        ),
        right=(0, 2, 3),
    )
    if len(board) > len(shown[:MAX_ROWS]):
        print(f"All {len(board)} candidates are in leaderboard.csv.")
    print("", *result.evaluation.verdict, sep="\n")
    for finding in result.evaluation.findings:
        print(f"! {finding}")
    if folder:
        print(f"\nReport: {folder / 'report.html'}\n", flush=True)


def _remarks(row: dict[str, object]) -> str:
    remarks = [row["role"]] if row["role"] != "contender" else []
    if row["tied_with_best"] and row["role"] != "winner":
        remarks.append("not shown to be worse")
    if row["status"] != "ok":
        remarks.append(row["status"])
    return "; ".join(str(remark) for remark in [*remarks, str(row["note"])[:120]] if remark)
