"""Time and peak memory of the commands themselves, up to a million rows."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from commands import COMPARE, run
from measure import timed, watching_memory
from sklearn.datasets import make_blobs, make_classification, make_friedman1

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


def many_classes(count: int) -> pd.DataFrame:
    X, y = make_blobs(2400, 20, centers=count, cluster_std=7, random_state=0)
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(y=[f"c{label}" for label in y])


# A table, and any flags.
CASES = {
    "150 × 12": (lambda: classes(150, 12),),
    "4,000 × 20": (lambda: classes(4000, 20),),
    "300 × 2,000": (lambda: classes(300, 2000),),
    "2,400 × 20, 12 classes": (lambda: many_classes(12),),
    "2,400 × 20, 120 classes": (lambda: many_classes(120),),
    "216,000 × 20, `--time-budget 20`": (lambda: classes(216_000, 20), "--time-budget", "20"),
    "1,000,000 × 20": (lambda: classes(MILLION, 20),),
    "1,000,000 × 20, mixed, regression": (lambda: numbers(MILLION),),
}


def report(label: str, folder: Path, *command: str) -> None:
    with watching_memory(idle=[psutil.Process()]) as peak:
        seconds, _ = timed(lambda: run(folder, *command))
    print(f"| {label} | {seconds:.2f} s | {peak[0]:,.0f} MB |", flush=True)


def main(*texts: str) -> None:
    """Run the cases that mention any of the texts, or all."""
    print("| Command | Time | Peak memory |\n|---|---|---|")
    report("`--help`", Path(), "foldwise", "--help")
    for shape, (make, *flags) in CASES.items():
        if any(text in shape for text in texts or [""]):
            with tempfile.TemporaryDirectory() as scratch:
                write_csv(make(), Path(scratch, "table.csv"))
                report(f"`compare`, {shape}", Path(scratch), *COMPARE, *flags)
                predict = ("foldwise", "predict", "results", "table.csv", "--out", "predicted.csv")
                report("`predict` for those rows", Path(scratch), *predict)


if __name__ == "__main__":
    main(*sys.argv[1:])
