"""The primal solvers against LIBLINEAR."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_iris, make_circles, make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC

from foldwise.estimators import LandmarkSVMClassifier, LinearSVMClassifier
from foldwise.estimators.svm import landmark


def objective(model, features, y, C, power):
    shortfalls = 1 - (2 * y - 1) * (features @ model.coef_[0] + model.intercept_)
    penalty = (model.coef_**2).sum() + (model.intercept_**2).sum()
    return C * (np.maximum(shortfalls, 0) ** power).sum() + penalty / 2


@pytest.mark.parametrize("shape", [(300, 6), (40, 200)])
@pytest.mark.parametrize(("n_classes", "class_weight"), [(2, None), (2, "balanced"), (3, None)])
def test_the_linear_svm_agrees_with_liblinear(shape, n_classes, class_weight):
    X, y = make_classification(*shape, n_informative=4, n_classes=n_classes, random_state=0)
    y[:10] = 0
    ours = LinearSVMClassifier(class_weight=class_weight).fit(X, y)
    theirs = LinearSVC(class_weight=class_weight, dual=False, tol=1e-10).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)


def test_unscaled_and_repeated_columns_reach_an_optimum_no_worse_than_liblinears():
    X, y = load_breast_cancer(return_X_y=True)
    X = np.c_[X, X[:, 3] * 1e6, X[:, 3] * 1e6]
    ours, theirs = LinearSVMClassifier().fit(X, y), LinearSVC(dual=False).fit(X, y)
    assert objective(ours, X, y, 1, 2) <= objective(theirs, X, y, 1, 2)
    assert ours.score(X, y) > 0.96


@given(st.integers(6, 120), st.sampled_from([0.01, 1, 10]), st.sampled_from([0.3, 3]))
def test_the_landmark_svm_minimises_its_stated_objective(n_rows, C, gamma):
    X, y = make_circles(n_rows, noise=0.2, factor=0.5, random_state=n_rows)
    ours = LandmarkSVMClassifier(C=C, gamma=gamma, n_landmarks=40).fit(X, y)
    features = rbf_kernel(X, X[ours.landmark_rows_], gamma=gamma)
    theirs = LinearSVC(loss="hinge", C=C, tol=1e-6, max_iter=10**7, random_state=0).fit(features, y)
    best = objective(theirs, features, y, C, 1)
    assert objective(ours, features, y, C, 1) == pytest.approx(best, rel=2e-5)
    expected = features @ ours.coef_[0] + ours.intercept_
    np.testing.assert_allclose(ours.decision_function(X), expected, atol=1e-4)


def test_landmarks_are_all_distinct_rows_or_a_seeded_sample():
    X, y = load_iris(return_X_y=True)
    every = LandmarkSVMClassifier(n_landmarks=None).fit(X, y).landmarks_
    np.testing.assert_array_equal(every, np.delete(X, 142, axis=0))  # a copy of row 101
    fits = [LandmarkSVMClassifier(n_landmarks=20, random_state=s).fit(X, y) for s in (0, 0, 1)]
    same, again, other = (set(fit.landmark_rows_) for fit in fits)
    assert same == again != other
    assert len(same) == 20
    assert fits[0].score(X, y) > 0.9


def test_landmark_variants_share_their_features(monkeypatch):
    sizes, real = [], landmark.Similarities
    monkeypatch.setattr(landmark, "Similarities", lambda *a: sizes.append(len(a[0])) or real(*a))
    X, y = make_circles(80, noise=0.1, random_state=0)
    variants, queries = [LandmarkSVMClassifier(C=C, probability=True) for C in (1, 10)], X[:7]
    LandmarkSVMClassifier.fit_together(variants, X, y)
    for variant in variants:
        variant.predict(queries), variant.predict_proba(queries)
    assert sizes == [80, 7]
