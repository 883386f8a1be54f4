"""Reading and typing a CSV against plain pandas, which only reads it.

Run as a script, this also shows how time and memory grow with the number of rows.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Race, timed

from foldwise.core.dataset import Dataset
from foldwise.io.options import DataOptions
from foldwise.io.write import write_csv
from foldwise.schema.load import load_dataset

OPTIONS = DataOptions(target="y")
CITIES = np.array(["Lisbon", "Köln", "New York", "Paris, Texas", "北京"])


def make_table(rows: int, columns: int, mixed: bool) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = {"y": rng.integers(0, 2, rows)}
    for column in range(1, columns):
        if mixed and column % 4 == 0:
            table[f"x{column}"] = pd.Categorical.from_codes(rng.integers(0, 5, rows), CITIES)
        elif mixed and column % 4 == 1:
            table[f"x{column}"] = rng.integers(0, 1000, rows)
        else:
            values = rng.normal(size=rows).round(6)
            table[f"x{column}"] = np.where(mixed & (rng.random(rows) < 0.02), np.nan, values)
    return pd.DataFrame(table)


def agree(ours: Dataset, peer: pd.DataFrame) -> str:
    assert ["y", *ours.X] == list(peer)
    for name, column in ours.X.items():
        if column.dtype == "category":
            assert column.astype("str").equals(peer[name])
        else:
            assert np.allclose(column, peer[name], rtol=1e-12, equal_nan=True)
    np.testing.assert_array_equal(ours.y, peer["y"])
    return "same cells"


def races() -> Iterator[Race]:
    shapes = [(1_000_000, 20, False), (1_000_000, 20, True), (1000, 5000, False)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows, columns, mixed in shapes:
            write_csv(make_table(rows, columns, mixed), path)
            yield Race(
                f"read and type a CSV, {rows:,} × {columns:,}, {'mixed' if mixed else 'numbers'}",
                "pandas.read_csv",
                0.5,
                partial(load_dataset, path, OPTIONS),
                partial(pd.read_csv, path),
                agree,
            )


def peak_megabytes(path: Path) -> tuple[float, float]:
    """Load the file in a new process, and return its seconds and its peak resident memory."""
    import psutil

    child = subprocess.Popen([sys.executable, __file__, path], stdout=subprocess.PIPE, text=True)
    process, peak = psutil.Process(child.pid), 0
    while True:
        try:
            peak = max(peak, process.memory_info().rss)
            output, _ = child.communicate(timeout=0.01)
        except subprocess.TimeoutExpired:
            continue
        return float(output), peak / 1e6


def growth() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows in (250_000, 500_000, 1_000_000, 2_000_000):
            write_csv(make_table(rows, 20, mixed=True), path)
            seconds, peak = peak_megabytes(path)
            print(f"{rows:>9,} rows  {seconds:5.2f} s  {peak:6.0f} MB at the peak")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(timed(partial(load_dataset, Path(sys.argv[1]), OPTIONS))[0])
    else:
        growth()
