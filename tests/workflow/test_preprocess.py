import numpy as np
import pandas as pd
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler, StandardScaler
from support import customers, dataset_of

from foldwise.resampling.splits import ValidationOptions, make_splitter
from foldwise.workflow.encoder import MAX_ONE_HOT_LEVELS, Encoder
from foldwise.workflow.preprocessor import Preprocessor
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


def preprocessed(frame, recipe, **options):
    dataset = dataset_of(frame, "y", **{"group": "none", "time": "none"} | options)
    rows = np.arange(len(frame))
    groups = rows if dataset.groups is None else dataset.groups
    return dataset, *Preprocessor.learn(
        recipe, rows, make_splitter(dataset, groups, ValidationOptions(), 0)
    )


def test_robust_and_rank_scaling_match_scikit_learns():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"x": generator.lognormal(size=400), "y": generator.normal(size=400)})
    robust = preprocessed(frame, Recipe(scale=True, center=True, scaler="robust"))[2]
    np.testing.assert_allclose(
        robust, RobustScaler(unit_variance=True).fit_transform(frame[["x"]]), rtol=1e-4
    )
    ranked = preprocessed(frame, Recipe(scaler="rank"))[2]
    np.testing.assert_allclose(
        ranked[:, 0], stats.norm.ppf((frame.x.rank() - 0.5) / 400), atol=0.03
    )


def test_rounding_is_not_scaled_up_into_a_signal():
    X = pd.DataFrame({"x": np.arange(6.0), "rate": [0.3, 0.1 + 0.2] * 3})
    encoder = Encoder.learn(X, Recipe(scale=True, center=True))
    first, second = encoder.transform(pd.DataFrame({"x": [1.0, 1.0], "rate": [0.3, 0.31]}))
    np.testing.assert_array_equal(first, second)


def levels_of_five(spread):
    generator = np.random.default_rng(0)
    level = generator.permutation(np.arange(3000) // 5)
    effect = generator.normal(0, spread, 600)[level]
    return pd.DataFrame(
        {"c": [f"v{n}" for n in level], "y": effect + generator.normal(size=3000)}
    ), effect


def test_level_means_are_shrunk_as_the_true_variances_call_for():
    frame, _ = levels_of_five(spread=1)
    dataset, preprocessor, _ = preprocessed(
        frame, Recipe(many_levels="target"), types={"c": "category"}
    )
    best = frame.groupby("c").y.transform("mean") * 5 / (5 + 1)
    np.testing.assert_allclose(preprocessor.transform(dataset.X)[:, 0], best, atol=0.07)
    unseen = pd.DataFrame({"c": pd.Categorical(["new", None])})
    np.testing.assert_allclose(preprocessor.transform(unseen), frame.y.mean())
    assert preprocessor.notes() == ["Target-encoded: c."]


def test_no_training_row_is_encoded_by_its_own_target():
    frame, _ = levels_of_five(spread=1)
    before = preprocessed(frame, Recipe(categories="target"), types={"c": "category"})[2]
    frame.loc[7, "y"] += 3
    after = preprocessed(frame, Recipe(categories="target"), types={"c": "category"})[2]
    assert after[7] == before[7]
    assert (after != before).any()
