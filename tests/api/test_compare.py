"""``compare`` takes scikit-learn's objects, and gives scikit-learn's scores for them."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, median_absolute_error
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import customers

import foldwise

pytestmark = pytest.mark.usefixtures("undrawn", "here")
GROUPS = np.arange(442) // 7


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (KFold(4, shuffle=True, random_state=1), None),
        (TimeSeriesSplit(3), None),
        (GroupKFold(3), GROUPS),
    ],
)
def test_arrays_a_splitter_a_scorer_and_an_estimator(cv, groups):
    X, y = load_diabetes(return_X_y=True)
    scorer = make_scorer(median_absolute_error, greater_is_better=False)
    result = foldwise.compare(X, y, cv=cv, metric=scorer, group=groups, models=[Ridge(50), "dummy"])
    peer = make_pipeline(StandardScaler(), Ridge(50))
    expected = cross_val_score(peer, X, y, cv=cv, groups=groups, scoring=scorer).mean()
    found = result.metrics
    assert (found["winner"], found["metric"]) == ("ridge", "neg_median_absolute_error")
    assert found["cv"][found["metric"]] == pytest.approx(expected)
    assert (
        1.4 * expected
        < found["interval"]["low"]
        < expected
        < found["interval"]["high"]
        < 0.6 * expected
    )
    np.testing.assert_allclose(result.predict(X), peer.fit(X, y).predict(X))


def test_out_of_fold_predictions_carry_the_users_row_numbers():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    y[[0, 5]] = np.nan
    known = y.notna()
    found = foldwise.compare(X, y, cv=KFold(3), models=[Ridge(), Ridge(900)]).out_of_fold("ridge_2")
    peer = cross_val_predict(
        make_pipeline(StandardScaler(), Ridge(900)), X[known], y[known], cv=KFold(3)
    )
    assert list(found.row) == list(np.flatnonzero(known) + 1)
    np.testing.assert_allclose(found[["actual", "predicted"]], np.column_stack([y[known], peer]))


def test_a_pipeline_gets_the_columns_by_name():
    frame = customers()
    columns = make_column_transformer((OneHotEncoder(), ["plan"]), (StandardScaler(), ["tenure"]))
    pipeline, cv = make_pipeline(columns, LogisticRegression()), KFold(3)
    result = foldwise.compare(frame.drop(columns="Churn"), frame.Churn, cv=cv, models=[pipeline])
    expected = cross_val_score(pipeline, frame, frame.Churn, cv=cv, scoring="roc_auc").mean()
    assert result.metrics["cv"]["roc_auc"] == pytest.approx(expected)
    assert set(result.predict(frame)) == {"Yes", "No"}
    assert list(result.out_of_fold().columns[-2:]) == ["p_No", "p_Yes"]


def test_a_scorer_may_be_named_as_in_scikit_learn():
    X, y = load_wine(return_X_y=True)
    found = foldwise.compare(X, y, metric="neg_log_loss", cv=3, models=["logistic"]).metrics["cv"]
    assert found["neg_log_loss"] == pytest.approx(-found["log_loss"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": [Ridge()]}, "does not suit a classification task"),
        ({"models": [LogisticRegression]}, "no estimator"),
        ({"cv": GroupKFold(3)}, "give group="),
        ({"cv": KFold(3), "group": np.arange(178) // 2}, "would ignore the groups"),
        ({"cv": [(np.arange(100), np.arange(90, 178))]}, "both sides"),
        ({"weight": np.ones(3)}, "one value for each row"),
        ({"costs": (1, 2)}, "two classes"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(foldwise.FoldwiseError, match=message):
        foldwise.compare(*load_wine(return_X_y=True), **arguments)
