"""Every family through compare, a multirun and dvc repro, on 4,000 mixed rows, with tracking."""

import tempfile

import numpy as np
import pandas as pd
from commands import COMPARE, Start, mixed_table, run
from measure import timed

SWEEPS = {
    "classification": {
        "logistic": "C=0.1,1,10",
        "linear_svm": "C=0.1,1,10",
        "svm": "C=0.1,1,10",
        "knn": "n_neighbors=5,15,45",
        "cart": "max_depth=2,4,8",
        "c45": "confidence=0.05,0.25,0.5",
        "id3": "max_depth=2,4,8",
    },
    "regression": {"linear": "alpha=0,1,100", "polynomial": "alpha=0.1,1,100"},
    "count": {"poisson": "alpha=0,0.1,1", "negative_binomial": "alpha=0,0.1,1"},
}


def table_for(task: str) -> pd.DataFrame:
    table, generator = mixed_table(4000, seed=1), np.random.default_rng(0)
    level = table.y + 0.2 * table.x0 + generator.normal(0, 0.5, len(table))
    targets = {"regression": level, "count": generator.poisson(np.exp(level))}
    return table.assign(y=targets.get(task, table.y))


def time_family(start: Start, task: str, family: str, sweep: str) -> list[float]:
    data = ("data=file", "data.path=table.csv", "data.target=y", f"data.task={task}")
    config = start.folder / "conf/config.yaml"
    original = config.read_text("utf-8")
    seconds = [
        timed(lambda: start(*COMPARE, "--task", task, f"model.only=[{family}]"))[0],
        timed(lambda: start("foldwise", "run", "-m", f"model={family}", f"model.{sweep}", *data))[
            0
        ],
    ]
    config.write_text(original.replace("model: all", f"model: {family}"), "utf-8")
    seconds.append(timed(lambda: start("dvc", "repro"))[0])
    config.write_text(original, "utf-8")
    return seconds


def main() -> None:
    print("| Family | `compare`, tuned | `run -m`, 3 jobs | `dvc repro` |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for task, families in SWEEPS.items():
            start = Start(scratch, table_for(task))
            run(start.folder, "foldwise", "init", ".", "table.csv", "--target", "y", "--task", task)
            for family, sweep in families.items():
                cells = " | ".join(f"{s:.1f} s" for s in time_family(start, task, family, sweep))
                print(f"| {family} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
