"""Time and peak memory of the commands themselves, up to a million rows."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from commands import COMPARE, run
from measure import timed, watching_memory
from sklearn.datasets import make_classification, make_friedman1

from foldwise.io.write import write_csv

MILLION = 1_000_000


def classes(rows: int, columns: int) -> pd.DataFrame:
    X, y = make_classification(rows, columns, n_informative=10, flip_y=0.05, random_state=0)
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y)


def numbers(rows: int) -> pd.DataFrame:
    """Fifteen numbers and five categories."""
    X, y = make_friedman1(rows, 20, noise=1, random_state=0)
    table = pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y.round(3))
    for name in ("x4", "x16", "x17", "x18", "x19"):
        table[name] = np.array(list("abcdef"))[(table[name] * 5.99).astype(int)]
    return table


def cases() -> Iterator[tuple[str, pd.DataFrame]]:
    yield "150 × 12, classes", classes(150, 12)
    yield "300 × 2,000, classes", classes(300, 2000)
    yield "20,000 × 20, classes", classes(20_000, 20)
    yield "1,000,000 × 20, classes", classes(MILLION, 20)
    yield "1,000,000 × 20, mixed, regression", numbers(MILLION)


def report(label: str, folder: Path, *command: str) -> None:
    with watching_memory(idle=[psutil.Process()]) as peak:
        seconds, _ = timed(lambda: run(folder, *command))
    print(f"| {label} | {seconds:.2f} s | {peak[0]:,.0f} MB |", flush=True)


def main(text: str = "") -> None:
    print("| Command | Time | Peak memory |\n|---|---|---|")
    report("`--help`", Path(), "foldwise", "--help")
    for shape, table in cases():
        if text in shape:
            with tempfile.TemporaryDirectory() as scratch:
                write_csv(table, Path(scratch, "table.csv"))
                report(f"`compare`, {shape}", Path(scratch), *COMPARE)
                predict = ("foldwise", "predict", "results", "table.csv", "--out", "predicted.csv")
                report("`predict` for those rows", Path(scratch), *predict)


if __name__ == "__main__":
    main(*sys.argv[1:])
