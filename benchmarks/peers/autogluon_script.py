"""AutoGluon at its defaults, or bagged over five folds, in the current folder.

``fit MODE TARGET METRIC`` learns from train.csv. ``predict MODE`` writes MODE.csv for
unseen.csv, with the column names of ``foldwise predict``. MODE is ``default`` or ``bagged``.
"""

import sys

import pandas as pd
from autogluon.tabular import TabularPredictor


def fit(mode: str, target: str, metric: str) -> None:
    kind = "regression" if metric == "rmse" else None
    predictor = TabularPredictor(target, kind, metric, path=mode, verbosity=0)
    bagging = {"num_bag_folds": 5} if mode == "bagged" else {}
    predictor.fit(pd.read_csv("train.csv"), **bagging)


def predict(mode: str) -> None:
    predictor, rows = TabularPredictor.load(mode), pd.read_csv("unseen.csv")
    if predictor.can_predict_proba:
        table = predictor.predict_proba(rows).add_prefix("p_")
    else:
        table = predictor.predict(rows).to_frame("prediction")
    table.to_csv(f"{mode}.csv", index=False)


if __name__ == "__main__":
    {"fit": fit, "predict": predict}[sys.argv[1]](*sys.argv[2:])
