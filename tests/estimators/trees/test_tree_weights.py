"""A weight counts as repeated rows, in growing, pruning and describing."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.estimators import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

MODELS = [
    ID3Classifier(),
    C45Classifier(),
    C45Classifier(confidence=0.05, min_samples_leaf=7),
    CARTClassifier(min_samples_leaf=6),
    CARTClassifier(criterion="entropy", min_samples_split=0.05, ccp_alpha=0.003),
    CARTRegressor(min_samples_leaf=0.02),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize(("seed", "holes", "most"), [(0, 0, 3), (1, 0.15, 3), (2, 0.1, 40)])
def test_weights_equal_repeated_rows(model, seed, holes, most, mixed):
    X, y = mixed(seed, 150, holes)
    weights = np.random.default_rng(seed).integers(most + 1, size=150)
    X.loc[weights == 0, "shape"] = "only in rows that do not count"
    y[weights == 0] = 9
    rows, new = np.arange(150).repeat(weights), mixed(9)[0]
    weighted, repeated = clone(model).fit(X, y, weights), clone(model).fit(X.iloc[rows], y[rows])
    assert weighted.get_n_leaves() == repeated.get_n_leaves() > 3
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    np.testing.assert_allclose(*(getattr(fit, method)(new) for fit in (weighted, repeated)))
    gains = (
        weighted.gain_table(X, y, sample_weight=weights),
        repeated.gain_table(X.iloc[rows], y[rows]),
    )
    np.testing.assert_allclose(*(table.iloc[:, 1:] for table in gains), atol=1e-9)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_fractional_weights_of_any_size_agree_with_scikit_learn(criterion, scale):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(400, 3)).astype(np.float32), rng.lognormal(size=400)
    y = np.digitize(X.sum(axis=1) + rng.normal(size=400), [-1, 1])
    ours = CARTClassifier(criterion, max_depth=3).fit(X, y, weights * scale)
    theirs = DecisionTreeClassifier(criterion=criterion, max_depth=3).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    assert CARTClassifier(criterion).fit(X, y, weights * scale).score(X, y) == 1


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_weights_too_light_to_split_are_refused(kind, mixed):
    with pytest.raises(FoldwiseError, match="mean of 1"):
        kind().fit(*mixed(), np.full(300, 1 / 300))


def test_a_summary_gives_gains_only_for_the_weights_of_the_fit(mixed):
    X, y = mixed()
    weights, naming = np.arange(300) % 3, Naming(classes="abc")
    model = CARTClassifier(max_depth=2).fit(X, y, weights)
    assert model.summarize(X, y, naming, False) == {"facts": {"leaves": 4, "depth": 2}}
    assert model.summarize(X, y, naming, True)["gains"] == {}
    summary = model.summarize(X, y, naming, True, weights)
    assert (summary["tree"], summary["rules"]) == (
        model.describe(None, naming),
        model.rules(naming),
    )
    best = min(summary["gains"][0], key=lambda line: line["gini"])
    assert best["feature"] == summary["tree"][0]["feature"]
    assert list(model.fit(X, y).summarize(X, y, naming, True)["gains"]) == [0, 1, 4]
