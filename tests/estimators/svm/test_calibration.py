import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss

from foldwise.estimators import LandmarkSVMClassifier, LinearSVMClassifier, SVMClassifier
from foldwise.estimators.svm.calibration import probabilities, stratified_folds

KINDS = [SVMClassifier, LinearSVMClassifier, LandmarkSVMClassifier]


def table(n_rows, intercepts):
    """Return rows, labels, and the true probabilities that the labels were drawn from."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, len(intercepts)))
    truth = softmax(1.5 * X + intercepts, axis=1)
    return X, (rng.random((n_rows, 1)) > truth.cumsum(axis=1)).sum(axis=1), truth


@pytest.mark.parametrize("intercepts", [(0, 0), (0, -3.5), (0, -1, -2.5)], ids=str)
@pytest.mark.parametrize(
    "model",
    [SVMClassifier(kernel="linear"), LinearSVMClassifier(), LandmarkSVMClassifier(n_landmarks=30)],
    ids=repr,
)
def test_probabilities_mean_what_they_say(model, intercepts):
    X, y, truth = table(6000, intercepts)
    platt = CalibratedClassifierCV(model, ensemble=False).fit(X[:1500], y[:1500])
    model = clone(model).set_params(probability=True).fit(X[:1500], y[:1500])
    X, y, truth = X[1500:], y[1500:], truth[1500:]
    predicted = model.predict_proba(X)
    assert log_loss(y, predicted) < log_loss(y, platt.predict_proba(X)) + 0.01
    fifths = predicted.argsort(axis=0).reshape(5, -1, len(intercepts))
    errors = [np.take_along_axis(predicted - truth, fifth, 0).mean(axis=0) for fifth in fifths]
    # Against the rest, a rare class's hinge margin is nearly flat, and varies from fold to fold.
    flat = isinstance(model, LandmarkSVMClassifier) and len(intercepts) == 3
    assert np.abs(errors).mean() < (0.04 if flat else 0.03)


def test_an_overfitted_model_is_not_confident_on_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 20)), rng.random(400) < 0.2
    model = SVMClassifier(C=100, probability=True).fit(X[:300], y[:300])
    assert model.score(X[:300], y[:300]) == 1
    assert log_loss(y[300:], model.predict_proba(X[300:])) < 0.62


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("counts", [(1, 1), (30, 1), (30, 2), (20, 1, 1), (20, 9, 2, 1)], ids=str)
def test_rare_classes_calibrate_and_the_label_stands(kind, counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X, queries = np.split(np.random.default_rng(0).normal(size=(len(y) + 200, 2)), [len(y)])
    model = kind(probability=True, class_weight="balanced").fit(X, y)
    predicted = model.predict_proba(queries)
    np.testing.assert_allclose(predicted.sum(axis=1), 1)
    plain = kind(class_weight="balanced").fit(X, y)
    np.testing.assert_array_equal(predicted.argmax(axis=1), plain.predict(queries))
    np.testing.assert_array_equal(model.predict(queries), plain.predict(queries))


@pytest.mark.parametrize("kind", KINDS)
def test_given_folds_may_lack_classes_and_leave_rows_out(kind):
    X, y, _ = table(120, (0, 0, 0, 0))
    X, y, rows = X[y.argsort()], np.sort(y), np.arange(120)
    folds = [(rows[:end], rows[end : end + 20]) for end in (5, 40, 70, 120)]
    model = kind(probability=True).fit(X, y, calibration_folds=folds)
    predicted = model.predict_proba(X)
    assert np.all(predicted > 0)
    np.testing.assert_array_equal(predicted.argmax(axis=1), model.predict(X))


def test_folds_that_keep_subjects_whole_remove_false_confidence():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 5)
    X, y = rng.normal(size=(60, 8))[subjects] + rng.normal(0, 0.01, (300, 8)), subjects % 2
    folds = [
        (np.flatnonzero(subjects % 5 != k), np.flatnonzero(subjects % 5 == k)) for k in range(5)
    ]
    leaky, honest = (
        SVMClassifier(C=100, probability=True).fit(X, y, calibration_folds=f) for f in (None, folds)
    )
    strangers = rng.normal(size=(200, 8))
    assert leaky.predict_proba(strangers).max(axis=1).mean() > 0.8
    assert honest.predict_proba(strangers).max(axis=1).mean() < 0.65


@given(st.integers(0, 1000), st.sampled_from([1, 3, 5]), st.sampled_from([1e-300, 1, 1e6]))
def test_no_calibration_can_contradict_the_margins(seed, width, scale):
    rng = np.random.default_rng(seed)
    margins = rng.integers(-3, 4, (200, width)) * scale
    lines = np.vstack([rng.random((2, width)) * 20, rng.normal(size=width) * 20])
    expected = margins[:, 0] > 0 if width == 1 else margins.argmax(axis=1)
    np.testing.assert_array_equal(probabilities(margins, lines).argmax(axis=1), expected)


def test_default_folds_train_on_every_class_and_test_each_row_once():
    y = np.repeat([0, 1, 2], [20, 2, 1])
    folds = stratified_folds(y)
    assert all(set(y[train]) == {0, 1, 2} and not {*train} & {*test} for train, test in folds)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(22))
