"""The default winner against a careful GridSearchCV script, on rows that neither has seen.

Each table is split 70/30 several times. Public tables other than scikit-learn's are read from
FOLDWISE_REFERENCE_DATA, if it is set. Arguments name the only tables to run.
"""

import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldwise
from foldwise.core.dataset import Dataset, Schema
from foldwise.core.prediction import Prediction
from foldwise.io.options import DataOptions
from foldwise.metrics import METRICS, choose_metric, score
from foldwise.schema.load import load_dataset

SPLITS = 4
FILES = {
    "tables/titanic_train.csv": {"target": "Survived"},
    "tables/Telco-Customer-Churn.csv": {"target": "Churn"},
    "tables/bank.csv": {"target": "y"},
    "tables/winequality-red.csv": {"target": "quality"},
    "tables/auto-mpg.data": {"target": "1"},
    "tables/ENB2012_data.xlsx": {"target": "Y1", "drop": ["Y2"]},
    "tables/watermelon_3_gbk.csv": {"target": "好瓜"},
    "counts/quine.csv": {"target": "Days"},
}
SCORING = {"rmse": "neg_root_mean_squared_error", "deviance": "neg_mean_poisson_deviance"}
TREE = {"model__max_depth": [2, 3, 5, 8, None], "model__min_samples_leaf": [1, 5, 20]}
NEIGHBOURS = {
    "model__n_neighbors": [1, 3, 5, 11, 21, 51],
    "model__weights": ["uniform", "distance"],
}


def tables() -> Iterator[tuple[str, Dataset]]:
    for name in ("iris", "wine", "breast_cancer", "digits", "diabetes"):
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        yield name, load_dataset(frame, DataOptions(target="target"))
    if folder := os.environ.get("FOLDWISE_REFERENCE_DATA"):
        for file, options in FILES.items():
            yield Path(file).stem, load_dataset(Path(folder, file), DataOptions(**options))


def grids(schema: Schema, columns: int) -> list[dict]:
    Cs, gammas, alphas = [0.1, 1, 10, 100], ["scale", 0.01, 0.1], np.logspace(-3, 3, 7)
    if schema.classes:
        weights = {"model__class_weight": [None, "balanced"][: 1 + (len(schema.classes) > 2)]}
        return [
            {"model": [LogisticRegression(max_iter=2000)], "model__C": alphas, **weights},
            {"model": [SVC()], "model__C": Cs, "model__gamma": gammas, **weights},
            {"model": [KNeighborsClassifier()], **NEIGHBOURS},
            {"model": [DecisionTreeClassifier(random_state=0)], **TREE},
        ]
    svr = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
    curved = make_pipeline(PolynomialFeatures(), Ridge())
    degrees = {"model__polynomialfeatures__degree": [1, 2, 3][: 2 + (columns <= 12)]}
    linear = {"model": [curved], "model__ridge__alpha": alphas, **degrees}
    return [
        {"model": [PoissonRegressor()], "model__alpha": alphas}
        if schema.task == "count"
        else linear,
        {"model": [svr], "model__regressor__C": Cs, "model__regressor__gamma": gammas},
        {"model": [KNeighborsRegressor()], **NEIGHBOURS},
        {"model": [DecisionTreeRegressor(random_state=0)], **TREE},
    ]


def peer_score(dataset: Dataset, metric: str, train: np.ndarray, test: np.ndarray) -> float:
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=50)
    encode = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=levels
    )
    X, y, schema = dataset.X, dataset.y, dataset.schema
    folds = (StratifiedKFold if schema.classes else KFold)(5, shuffle=True, random_state=0)
    scorer = get_scorer(SCORING.get(metric, metric))
    pipeline = Pipeline([("encode", encode), ("model", Ridge())])
    found = GridSearchCV(pipeline, grids(schema, X.shape[1]), scoring=scorer, cv=folds, n_jobs=2)
    with warnings.catch_warnings(action="ignore"):  # k exceeds the rows of the smallest tables
        model = found.fit(X.take(train), y[train]).best_estimator_
    return METRICS[metric].sign * scorer(model, X.take(test), y[test])


def our_score(dataset: Dataset, metric: str, train: np.ndarray, test: np.ndarray) -> float:
    X, y, schema = dataset.X, dataset.y, dataset.schema
    table = X.assign(target=y).take(train)
    result = foldwise.compare(table, "target", task=schema.task, verbose=False)
    chances = result.predict_proba(X.take(test)) if metric == "roc_auc" else None
    return score(metric, y[test], Prediction(result.predict(X.take(test)), chances), schema)


def main(only: list[str]) -> None:
    print("| Table | Metric | Foldwise | Script | Lead, in standard errors |\n" + "|---" * 5 + "|")
    leads = []
    for name, dataset in tables():
        if only and name not in only:
            continue
        metric = choose_metric("auto", dataset.schema)
        # Copies would reward memorising, so only distinct rows take part.
        rows = np.flatnonzero(~dataset.X.assign(target=dataset.y).duplicated())
        rows = np.arange(len(dataset.y)) if dataset.schema.task == "count" else rows
        strata = dataset.y[rows] if dataset.schema.classes else None
        splits = [
            train_test_split(rows, test_size=0.3, stratify=strata, random_state=seed)
            for seed in range(SPLITS)
        ]
        ours, peer = (
            np.array([side(dataset, metric, *split) for split in splits])
            for side in (our_score, peer_score)
        )
        # The standard error of a score on one such test set.
        error = np.sqrt((ours.var(ddof=1) + peer.var(ddof=1)) / 2)
        leads.append(METRICS[metric].sign * (ours - peer).mean() / (error or 1))
        print(
            f"| {name} | {metric} | {ours.mean():.4g} | {peer.mean():.4g} | {leads[-1]:+.2f} |",
            flush=True,
        )
    print(f"Mean lead {np.mean(leads):+.2f}, worst {min(leads):+.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
