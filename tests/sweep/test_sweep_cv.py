import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from foldwise import SweepCV
from foldwise.estimators import (
    CARTClassifier,
    CountRegressor,
    KNNClassifier,
    LeastSquaresRegressor,
    LogisticClassifier,
    SVMClassifier,
)

WINE, DIABETES = load_wine(return_X_y=True), load_diabetes(return_X_y=True)
TIED = np.round(StandardScaler().fit_transform(WINE[0])[:, :3]), WINE[1]


def scaled(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def assert_same(ours, peer, tolerance=0):
    assert list(ours.cv_results_) == list(peer.cv_results_)
    for key, expected in peer.cv_results_.items():
        if key.startswith(("split", "mean_t", "std_t")):
            np.testing.assert_allclose(ours.cv_results_[key], expected, rtol=tolerance, atol=1e-12)
        elif "time" not in key:
            assert list(map(str, ours.cv_results_[key])) == list(map(str, expected)), key


@pytest.mark.parametrize(
    ("estimator", "grid", "data", "tolerance"),
    [
        (KNNClassifier(), {"n_neighbors": [1, 2, 9], "weights": ["uniform", "distance"]}, TIED, 0),
        (CARTClassifier(), {"max_depth": [1, 3, None], "criterion": ["gini", "entropy"]}, TIED, 0),
        (scaled(SVMClassifier()), {"model__C": [0.1, 10], "model__gamma": [0.01, 0.3]}, WINE, 0),
        (LeastSquaresRegressor(), {"degree": [1, 2], "alpha": [0.01, 1]}, DIABETES, 1e-7),
        (Ridge(), {"alpha": [0.01, 1]}, DIABETES, 0),
        (
            scaled(LogisticClassifier()),
            [
                {"scale": [MinMaxScaler(), "passthrough"], "model__C": [0.01, 0.1]},
                {"model": [KNNClassifier()], "model__n_neighbors": [1, 5]},
            ],
            WINE,
            0,
        ),
    ],
)
def test_it_stands_in_for_grid_search(estimator, grid, data, tolerance):
    ours = SweepCV(estimator, grid, cv=3, n_jobs=2).fit(*data)
    peer = GridSearchCV(estimator, grid, cv=3).fit(*data)
    assert_same(ours, peer, tolerance)
    assert ours.best_index_ == peer.best_index_
    np.testing.assert_array_equal(ours.predict(data[0]), peer.predict(data[0]))


def test_several_scorers_groups_fit_parameters_and_training_scores():
    X, y = DIABETES
    extra = {"groups": np.arange(len(y)) // 20, "model__exposure": 1 + np.arange(len(y)) % 3}
    options = {"cv": GroupKFold(3), "scoring": ["r2", "neg_mean_absolute_error"], "refit": "r2"}
    ours, peer = (
        kind(scaled(CountRegressor()), {"model__alpha": [0, 5]}, return_train_score=True, **options)
        for kind in (SweepCV, GridSearchCV)
    )
    assert_same(ours.fit(X, y, **extra), peer.fit(X, y, **extra), 1e-5)


@pytest.mark.parametrize("estimator", [KNNClassifier(), LogisticClassifier(), SVMClassifier()])
def test_the_quick_scorers_equal_scikit_learns(estimator):
    X, y = TIED[0], np.where(TIED[1] == 1, "no", "yes")
    names = ["accuracy", "balanced_accuracy", "roc_auc", "f1_macro"]
    names += ["neg_log_loss"] * hasattr(estimator, "predict_proba")
    ours, peer = (k(estimator, {}, scoring=names, refit=False) for k in (SweepCV, GridSearchCV))
    assert_same(ours.fit(X, y), peer.fit(X, y))


def test_sample_weights_reach_the_fit_and_the_score():
    weights = 1.0 + np.arange(len(DIABETES[1])) % 5
    ours, peer = (kind(Ridge(), {"alpha": [0.1, 1]}) for kind in (SweepCV, GridSearchCV))
    assert_same(*(search.fit(*DIABETES, sample_weight=weights) for search in (ours, peer)))


def test_a_failing_candidate_stops_no_other():
    with pytest.warns(FitFailedWarning, match="3 of 9"):
        sweep = SweepCV(KNNClassifier(), {"n_neighbors": [1, 1000, 5]}, cv=3).fit(*WINE)
    assert np.isnan(sweep.cv_results_["mean_test_score"]).tolist() == [False, True, False]
    assert sweep.cv_results_["rank_test_score"][1] == 3
    with pytest.raises(ValueError, match="All the 3 fits failed"):
        SweepCV(KNNClassifier(), {"n_neighbors": [1000]}, cv=3).fit(*WINE)


def test_earlier_steps_are_fitted_once_a_fold():
    fits = []

    class Counted(StandardScaler):
        def fit(self, X, y=None):
            fits.append(len(X))
            return super().fit(X)

    pipeline = Pipeline([("scale", Counted()), ("model", Ridge())])
    SweepCV(pipeline, {"model__alpha": [1, 2, 3, 4]}, cv=3, refit=False).fit(*DIABETES)
    assert len(fits) == 3


def test_it_nests_inside_scikit_learn():
    sweep = clone(SweepCV(scaled(KNNClassifier()), {"model__n_neighbors": [1, 9]}, cv=3))
    assert cross_val_score(sweep, *WINE, cv=3).mean() > 0.9
