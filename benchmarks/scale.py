"""Time and peak memory of the default, tracked compare: ``scale.py [TEXT]...``.

Each TEXT keeps the cases that mention it. Without one, all but the ten million rows run.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from commands import COMPARE, PEERS, environment, run
from measure import watching_memory
from sklearn.datasets import make_blobs, make_classification, make_friedman1
from sklearn.metrics import roc_auc_score

from foldwise.io.write import write_csv

MILLION, UNSEEN, TUNING_SECONDS = 1_000_000, 200_000, 300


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


def many_classes(count: int, rows: int = 2400) -> pd.DataFrame:
    X, y = make_blobs(rows, 20, centers=count, cluster_std=7, random_state=0)
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(y=[f"c{label}" for label in y])


# A table, and any flags.
CASES = {
    "150 × 12": (lambda: classes(150, 12),),
    "4,000 × 20": (lambda: classes(4000, 20),),
    "300 × 2,000": (lambda: classes(300, 2000),),
    "2,400 × 20, 12 classes": (lambda: many_classes(12),),
    "2,400 × 20, 120 classes": (lambda: many_classes(120),),
    "10,000 × 20, 1,000 classes": (lambda: many_classes(1000, 10_000),),
    "216,000 × 20, `--time-budget 20`": (lambda: classes(216_000, 20), "--time-budget", "20"),
    "1,000,000 × 20, mixed, regression": (lambda: numbers(MILLION),),
}
LARGEST = {
    "10,000,000 × 20, threads": (lambda: classes(10 * MILLION, 20),),
    "10,000,000 × 20, Dask": (lambda: classes(10 * MILLION, 20), "engine=dask"),
}
AGAINST_LIGHTGBM = "1,000,000 × 20, two classes"


def compare(shape: str, folder: Path, table: pd.DataFrame, *flags: str) -> None:
    """The verdict is the first thing that the command prints to its output."""
    write_csv(table, folder / "table.csv")
    del table
    with watching_memory(idle=[psutil.Process()]) as peak, (folder / "log").open("w") as log:
        start, pipes = time.perf_counter(), {"stdout": subprocess.PIPE, "stderr": log}
        with subprocess.Popen(
            [*COMPARE, *flags], cwd=folder, env=environment(), **pipes
        ) as command:
            command.stdout.readline()
            verdict = time.perf_counter() - start
            command.stdout.read()
        seconds = time.perf_counter() - start
    if command.returncode:
        raise RuntimeError((folder / "log").read_text("utf-8"))
    print(f"| {shape} | {verdict:.1f} s | {seconds:.1f} s | {peak[0]:,.0f} MB |", flush=True)


def against_lightgbm(folder: Path) -> None:
    table = classes(MILLION + UNSEEN, 20)
    write_csv(table[MILLION:].drop(columns="y"), folder / "unseen.csv")
    compare(AGAINST_LIGHTGBM, folder, table[:MILLION])
    run(folder, "foldwise", "predict", "results", "unseen.csv", "--out", "ours.csv")
    tried = int(run(folder, "python", PEERS / "lightgbm_script.py", TUNING_SECONDS))
    ours, theirs = (
        roc_auc_score(table.y[MILLION:], pd.read_csv(folder / name).p_1)
        for name in ("ours.csv", "lightgbm.csv")
    )
    print(f"\nAUC of its winner: {ours:.5f}. Of the best of {tried} LightGBMs: {theirs:.5f}.")


def main(*texts: str) -> None:
    def is_wanted(shape: str) -> bool:
        return any(text in shape for text in texts) if texts else shape not in LARGEST

    print("| Table | Verdict after | Whole command | Peak memory |\n|---|---|---|---|")
    for shape, (make, *flags) in (CASES | LARGEST).items():
        if is_wanted(shape):
            with tempfile.TemporaryDirectory() as scratch:
                compare(shape, Path(scratch), make(), *flags)
    if is_wanted(AGAINST_LIGHTGBM):
        with tempfile.TemporaryDirectory() as scratch:
            against_lightgbm(Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
