import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import customers, dataset_of

from foldwise.workflow.encoder import MAX_ONE_HOT_LEVELS, Encoder
from foldwise.workflow.steps import Recipe


def test_it_matches_scikit_learns_transformers():
    X = dataset_of(customers(), "Churn").X
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    peer = make_column_transformer(
        (numbers, ["tenure", "charge"]), (OneHotEncoder(drop="first"), ["plan"])
    ).fit(X[:150])
    encoder = Encoder.learn(X[:150], Recipe("reference", scale=True, center=True))
    encoded = encoder.transform(X[150:])
    np.testing.assert_allclose(np.delete(encoded, 2, axis=1), peer.transform(X[150:]))
    np.testing.assert_array_equal(encoded[:, 2], X.charge[150:].isna())
    names = ["tenure", "charge", "charge (missing)", "plan = plus", "plan = pro"]
    assert encoder.naming([], np.arange(150)).features == names


def test_a_level_seen_only_in_held_out_rows_is_not_learned_and_favours_no_level():
    X = pd.DataFrame({"c": pd.Categorical(["a", "b", "b", "c", "new", None])})
    np.testing.assert_allclose(
        Encoder.learn(X[:4], Recipe()).transform(X[4:]), [[0.25, 0.5, 0.25]] * 2
    )
    native = Encoder.learn(X[:4], Recipe("native")).transform(X[3:])
    assert list(native.c.cat.categories) == ["a", "b", "c"]
    assert native.c.isna().tolist() == [False, True, True]


def test_thousands_of_levels_give_few_columns():
    X = pd.DataFrame({"c": pd.Categorical([f"v{n % 5000}" for n in range(20_000)])})
    encoded = Encoder.learn(X, Recipe()).transform(X)
    assert encoded.shape[1] == MAX_ONE_HOT_LEVELS + 1
    assert (encoded.sum(axis=1) == 1).all()
