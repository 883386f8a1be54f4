"""The saved arrays and the kernel give LightGBM's own predictions."""

import lightgbm
import numpy as np
import pytest

from foldwise.estimators import BoostingClassifier, BoostingRegressor
from foldwise.estimators.boosting.ensemble import check_ensemble, read_ensemble
from foldwise.estimators.boosting.prediction import BLOCK, CompiledTrees
from foldwise.estimators.trees.encoding import encode, find_categories

QUIET = {"verbosity": -1, "num_threads": 1, "force_col_wise": True}


@pytest.mark.parametrize("seed", range(24))
def test_random_models_predict_as_in_lightgbm(mixed, seed):
    rng = np.random.default_rng(seed)
    (X, y), (new, _) = mixed(600, seed), mixed(BLOCK + 37, seed + 100)
    categories, outputs = find_categories(X), 1 + 2 * (seed % 3 == 0)
    settings = {
        "objective": "multiclass" if outputs > 1 else "l2",
        "num_class": outputs,
        "num_leaves": rng.choice([2, 7, 300]),
        "min_data_in_leaf": rng.choice([1, 20, 280]),
        "extra_trees": bool(seed % 2),
        "feature_fraction": rng.choice([0.3, 1]),
        "max_bin": rng.choice([7, 1000]),
        "cat_smooth": 1,
        "min_data_per_group": 2,
    }
    labels = np.digitize(y, [0, 1]) if outputs > 1 else y
    data = lightgbm.Dataset(encode(X, categories).T, labels, categorical_feature=[3, 4])
    peer = lightgbm.train(QUIET | settings, data, 8)
    trees = read_ensemble(peer.model_to_string(), np.zeros(outputs), 1.0, np.zeros(6))
    check_ensemble(trees, 6, outputs)

    columns = encode(new, categories)
    columns[:, ::11] = np.nan
    columns[3:5, 1::13] = -1
    for row, split in enumerate(trees["splits"][trees["splits"]["words"] == 0][:200]):
        columns[split["column"], row] = split["threshold"]
    columns[np.abs(columns) < 1e-34] = 0  # as LightGBM does with whatever it reads
    rounds = {1, len(trees["leaves"])}
    for done, scores in CompiledTrees(trees, rounds)(columns).items():
        expected = peer.predict(columns.T, raw_score=True, num_iteration=done, num_threads=1)
        np.testing.assert_allclose(scores, expected.reshape(-1, outputs), atol=1e-12)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_fit_is_lightgbms_with_the_same_settings(mixed, classes):
    X, y = mixed(500)
    weights = np.random.default_rng(0).integers(1, 4, 500)
    shared = {"max_depth": 3, "learning_rate": 0.2}
    ours = {"max_iter": 15, "max_leaf_nodes": 6, "l2_regularization": 2, "path_smoothing": 3}
    theirs = {"n_estimators": 15, "num_leaves": 6, "reg_lambda": 2, "path_smooth": 3}
    theirs |= QUIET | shared | {"min_data_per_group": 20, "cat_l2": 30}
    plain = X.set_axis(list("abcdef"), axis=1)
    if classes:
        y = np.digitize(y, [0, 1][: classes - 1])
        found = BoostingClassifier(**ours, **shared).fit(X, y, weights).predict_proba(X)
        peer = lightgbm.LGBMClassifier(**theirs, max_delta_step=5).fit(plain, y, weights)
        expected = peer.predict_proba(plain)
    else:
        found = BoostingRegressor(**ours, **shared).fit(X, y, weights).predict(X)
        expected = lightgbm.LGBMRegressor(**theirs).fit(plain, y, weights).predict(plain)
    np.testing.assert_allclose(found, expected, atol=1e-5)
