"""Predicting with a saved model: one row in Python, and a million through the command."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import autogluon_python
from commands import COMPARE, PEERS, mixed_table, run
from measure import Race
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import foldwise
from foldwise.io.write import write_csv

SEEN, MILLION, CALLS = 4000, 1_000_000, 100
FAMILIES = {
    "logistic": (StandardScaler(), LogisticRegression()),
    "additive": (SplineTransformer(), LogisticRegression()),
    "cart": ("passthrough", DecisionTreeClassifier(max_depth=6)),
}
READ_AND_WRITE = """
import pandas as pd
rows = pd.read_csv("unseen.csv")
chance = 1 / (1 + rows.x0.abs())
pd.DataFrame({"prediction": chance > 0.5, "p_0": 1 - chance, "p_1": chance}).to_csv("pandas.csv")
"""


def one_by_one(model, rows: list[pd.DataFrame]) -> np.ndarray:
    return np.array([model.predict_proba(row)[0, 1] for row in rows])


def aucs(y: pd.Series, ours: np.ndarray, theirs: np.ndarray) -> str:
    return f"AUC {roc_auc_score(y, ours):.3f} against {roc_auc_score(y, theirs):.3f}"


def one_row_races() -> Iterator[Race]:
    X = mixed_table(SEEN + CALLS)
    y, rows = X.pop("y"), [X[n : n + 1] for n in range(SEEN, SEEN + CALLS)]
    for family, (scaler, estimator) in FAMILIES.items():
        ours = foldwise.compare(X[:SEEN], y[:SEEN], models=[family], verbose=False).model
        encode = make_column_transformer(
            (make_pipeline(SimpleImputer(), scaler), make_column_selector(dtype_include="number")),
            (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        )
        peer = make_pipeline(encode, estimator).fit(X[:SEEN], y[:SEEN])
        yield Race(
            f"{CALLS} single rows of 16 mixed columns through a loaded {family} model",
            "a scikit-learn Pipeline",
            3,
            partial(one_by_one, ours, rows),
            partial(one_by_one, peer, rows),
            partial(aucs, y[SEEN:]),
        )


def million_races(folder: Path) -> Iterator[Race]:
    table = mixed_table(SEEN + MILLION)
    write_csv(table[:SEEN], folder / "table.csv")
    write_csv(table[SEEN:].drop(columns="y"), folder / "unseen.csv")
    run(folder, *COMPARE, "tracking=off")
    winner = foldwise.load(folder / "results").name
    work = f"predict with the default winner ({winner}), 1,000,000 mixed rows"
    ours = partial(run, folder, "foldwise", "predict", "results", "unseen.csv", "--out", "ours.csv")
    plain = partial(run, folder, "python", "-c", READ_AND_WRITE)
    yield Race(work, "a read and write by pandas", 0.2, ours, plain, lambda *_: "")

    def agree(*_: object) -> str:
        chances = (pd.read_csv(folder / name).p_1 for name in ("ours.csv", "default.csv"))
        return aucs(table.y[SEEN:], *chances)

    if python := autogluon_python():
        shutil.copy(folder / "table.csv", folder / "train.csv")
        script = partial(run, folder, python, PEERS / "autogluon_script.py")
        script("fit", "default", "y", "roc_auc")
        yield Race(work, "AutoGluon", 2, ours, partial(script, "predict", "default"), agree)


def races() -> Iterator[Race]:
    yield from one_row_races()
    with tempfile.TemporaryDirectory() as scratch:
        yield from million_races(Path(scratch))
