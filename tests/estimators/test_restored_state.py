"""A damaged tree, k-NN or SVM is refused, or else predicts without leaving its arrays."""

import copy
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from foldwise import estimators as e

MODELS = [
    e.ID3Classifier(max_depth=4),
    e.C45Classifier(),
    e.CARTClassifier(max_depth=4),
    e.CARTRegressor(max_depth=4),
    e.KNNClassifier(),
    e.KNNRegressor(),
    e.SVMClassifier(probability=True),
    e.SVMClassifier(kernel="linear"),
    e.SVMRegressor(kernel="poly"),
    e.LinearSVMClassifier(probability=True),
    e.LandmarkSVMClassifier(n_landmarks=10),
]
INDICES = {"feature", "child", "children", "subset_start", "subset_stop", "subsets", "n_support_"}


def fitted(model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 3)), columns=list("abc"))
    y = np.digitize(X.sum(axis=1), [-1, 1])
    if hasattr(model, "rules"):
        X["b"] = pd.cut(X["b"], 5, labels=list("vwxyz"))
        X = X.mask(rng.random(X.shape) < 0.1)
    return copy.deepcopy(model).fit(X, y, np.arange(120) % 4), X


def holders(model):
    """Yield each dict of the model's state with the name of an array in it."""
    for state in (vars(model), getattr(model, "tree_", {})):
        yield from ((state, name) for name in state if isinstance(state[name], np.ndarray))


def damaged_cells(array, rng):
    """Yield the field, whether the value is far out of range, and a copy with one cell changed."""
    for field in array.dtype.names or [None]:
        kind = (array[field] if field else array).dtype.kind
        values = {"i": [-(2**31), 2**31 - 1, -2, -1, 0, 1, 2, 7], "f": [np.nan, np.inf]}
        for value in values.get(kind, []) * (3 if field else 1) if array.size else []:
            changed = array.copy()
            cells = changed[field] if field else changed
            live = np.flatnonzero(array["feature"] >= 0) if field == "child" else range(cells.size)
            cells.flat[rng.choice(live)] = value
            yield field, kind == "i" and abs(value) > 99, changed


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_damaged_cell_is_refused_or_harmless(model):
    model, X = fitted(model)
    model.check_state()
    rng, refused = np.random.default_rng(0), 0
    for state, name in holders(model):
        sound = state[name]
        for field, wild, state[name] in damaged_cells(sound, rng):
            try:
                model.check_state()
            except ValueError:
                refused += 1
                continue
            assert not (wild and (field or name) in INDICES | {"targets_"})
            with np.errstate(invalid="ignore"):
                assert len(model.predict(X[:30])) == len(model.explain(X[:30])) == 30
        state[name] = sound
    assert refused >= 6


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_an_array_of_another_shape_or_type_is_refused(model):
    model, _ = fitted(model)
    for state, name in holders(model):
        sound = state[name]
        wrong = [sound[None], sound.tolist(), np.concatenate([sound, sound]), sound[1:], sound[:0]]
        if name != "classes_":
            wrong.append(np.zeros(sound.shape, np.float16))
        if name == "classes_" and hasattr(model, "kneighbors"):
            del wrong[2]  # classes with no rows get no votes
        for state[name] in wrong if sound.size else wrong[:2]:
            with pytest.raises(ValueError, match="is damaged"):
                model.check_state()
        state[name] = sound
    model.check_state()


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (MODELS[2], {"n_features_in_": 1}),
        (MODELS[2], {"categories_": [None, ["v"], None]}),
        (MODELS[1], {"categories_": [None, None, None]}),
        (MODELS[4], {"n_neighbors": 10**12}),
        (MODELS[4], {"n_neighbors": 0}),
        (MODELS[8], {"kernel_": {"name": "poly", "gamma": 1.0, "degree": 10**15, "coef0": 0.0}}),
        (MODELS[10], {"gamma_": "1"}),
    ],
    ids=str,
)
def test_other_damage_is_refused(model, change):
    model, _ = fitted(model)
    vars(model).update(change)
    with pytest.raises(ValueError, match=r"is damaged|n_neighbors"):
        model.check_state()


def test_predicting_needs_no_folder_for_compiled_code(tmp_path):
    """Numba may use only one folder, which cannot be made because a file is in its way."""
    model, X = fitted(e.SVMRegressor())
    saved = tmp_path / "model"
    saved.write_bytes(pickle.dumps((model, X[:2])))
    settings = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(saved / "cache"),
    }
    script = (
        "import pickle, sys; model, X = pickle.load(open(sys.argv[1], 'rb'));"
        "from foldwise.estimators.svm.gram import _exponents;"
        "print(*model.predict(X), _exponents.stats.cache_path)"
    )
    run = [sys.executable, "-c", script, saved]
    *found, cache = subprocess.check_output(run, env=os.environ | settings, text=True).split()
    assert cache == "None"
    np.testing.assert_allclose(np.array(found, float), model.predict(X[:2]))
