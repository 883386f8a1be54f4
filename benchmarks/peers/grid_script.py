"""A plain script with the grid and the outputs of the default ``foldwise compare``.

It reads the table, the splits and the candidates that Foldwise used. scikit-learn has no ID3 or
C4.5, so its entropy tree stands in for them, with as many candidates.
"""

import base64
import json
from pathlib import Path

import matplotlib.pyplot as plt
import mlflow
import numpy as np
import pandas as pd
import skops.io
from sklearn import metrics
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV, CalibrationDisplay
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LearningCurveDisplay, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, plot_tree

ENTROPY = DecisionTreeClassifier(criterion="entropy", random_state=0)
MODELS = {
    "dummy": DummyClassifier(),
    "logistic": LogisticRegression(max_iter=1000),
    "linear_svm": LinearSVC(),
    "cart": DecisionTreeClassifier(random_state=0),
    "c45": ENTROPY,
    "id3": ENTROPY,
    "knn": KNeighborsClassifier(),
    "svm": SVC(),
    "boosting": HistGradientBoostingClassifier(),
}


def pipeline(model):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    levels = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    encode = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=levels
    )
    return Pipeline([("encode", encode), ("model", model)])


def grid(model, candidates):
    known = {key for params in candidates for key in params if params[key] is not None}
    known &= model.get_params().keys() - {"solver", "multi_class"}
    return [
        {f"model__{key}": [value] for key, value in params.items() if key in known}
        for params in candidates
    ]


def save(name):
    plt.savefig(f"{name}.png")
    plt.close()
    mlflow.log_artifact(f"{name}.png")


def draw_boundary(model, X, y):
    first, second = X.select_dtypes("number").columns[:2]
    xx, yy = np.meshgrid(*(np.linspace(X[c].min(), X[c].max(), 100) for c in (first, second)))
    probes = X.iloc[[0] * xx.size].assign(**{first: xx.ravel(), second: yy.ravel()})
    plt.contourf(xx, yy, model.predict(probes).reshape(xx.shape), alpha=0.3)
    plt.scatter(X[first][:600], X[second][:600], c=y[:600])


def tune(name, candidates, X, y, folds):
    """Search, draw and log one family, and save its best refitted on all rows."""
    model, train = MODELS[name], folds >= 0
    search = GridSearchCV(
        pipeline(model),
        grid(model, candidates),
        scoring="roc_auc",
        cv=PredefinedSplit(folds[train]),
        n_jobs=2,
    ).fit(X[train], y[train])
    results = pd.DataFrame(search.cv_results_).assign(model=name)
    with mlflow.start_run(run_name=name):
        mlflow.log_params(search.best_params_)
        mlflow.log_metric("cv_mean", search.best_score_)
        mlflow.log_table(results[["mean_test_score", "std_test_score"]], "grid.json")
        draw_boundary(search.best_estimator_, X[train], y[train])
        save(f"boundary_{name}")
        if len(results) > 1:
            results.mean_test_score.plot(yerr=results.std_test_score)
            save(f"validation_{name}")
        if isinstance(model, DecisionTreeClassifier):
            plot_tree(search.best_estimator_[-1], max_depth=3, filled=True)
            save(f"tree_{name}")
    skops.io.dump(with_probabilities(search.best_estimator_).fit(X, y), f"{name}.skops")
    return search, results


def with_probabilities(model):
    if hasattr(model, "predict_proba"):
        return clone(model)
    return CalibratedClassifierCV(clone(model), cv=3, ensemble=False, n_jobs=2)


def examine(winner, X, y, folds):
    train = folds >= 0
    model, test = with_probabilities(winner).fit(X[train], y[train]), (X[~train], y[~train])
    displays = (
        metrics.ConfusionMatrixDisplay,
        metrics.RocCurveDisplay,
        metrics.PrecisionRecallDisplay,
        CalibrationDisplay,
    )
    for display in displays:
        display.from_estimator(model, *test)
        save(display.__name__)
    options = {"scoring": "roc_auc", "n_jobs": 2}
    LearningCurveDisplay.from_estimator(winner, X[train], y[train], cv=3, **options)
    save("learning")
    lost = permutation_importance(winner, test[0][:500], test[1][:500], n_repeats=3, **options)
    plt.barh(X.columns, lost.importances_mean)
    save("importance")
    mlflow.log_metric("test", metrics.roc_auc_score(test[1], model.predict_proba(test[0])[:, 1]))
    mlflow.sklearn.log_model(
        model, name="model", pip_requirements=["scikit-learn"], serialization_format="cloudpickle"
    )


def main():
    table, folds = pd.read_csv("table.csv"), np.load("folds.npy")
    X, y = table.drop(columns="y"), table.y
    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    candidates = json.loads(Path("candidates.json").read_text())
    found = {name: tune(name, params, X, y, folds) for name, params in candidates.items()}
    board = pd.concat([results for _, results in found.values()])
    board.sort_values("mean_test_score", ascending=False).to_csv("leaderboard.csv")
    best = {name: search.best_score_ for name, (search, _) in found.items()}
    winner = max(best.keys() - {"boosting"}, key=best.get)
    with mlflow.start_run(run_name="winner"):
        plt.barh(list(best), list(best.values()))
        save("leaderboard")
        examine(found[winner][0].best_estimator_, X, y, folds)
    pictures = (base64.b64encode(path.read_bytes()).decode() for path in Path().glob("*.png"))
    images = "".join(f'<img src="data:image/png;base64,{data}">' for data in pictures)
    Path("report.html").write_text(board[["model", "mean_test_score"]].to_html() + images)
    print("best", json.dumps(best))


if __name__ == "__main__":
    main()
