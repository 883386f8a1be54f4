"""PyCaret's untuned comparison of the same families, on five folds and two cores."""

import pandas as pd
from pycaret.classification import compare_models, pull, setup

setup(
    pd.read_csv("table.csv"),
    target="y",
    train_size=0.8,
    fold=5,
    n_jobs=2,
    session_id=0,
    verbose=False,
)
families = ["dummy", "lr", "svm", "dt", "knn", "rbfsvm", "gbc"]
compare_models(include=families, sort="AUC", turbo=False, verbose=False)
print("best", pull().drop(index="gbc")["AUC"].max())
