"""Users' own estimators work all the way, and none of their results outlives their code."""

import shutil
import sys

import pytest
from support import ROOT, board, customers

import foldwise

QUICK = ("t.csv", "--target", "Churn", "tracking=off", "validation.folds=2", "figures.dpi=30")
SOURCE = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Cut(ClassifierMixin, BaseEstimator):
    def __init__(self, column, at=0.0):
        self.column, self.at = column, at

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        X[:] = 0
        return self

    def decision_function(self, X):
        from own_direction import SIGN
        return SIGN * (X[:, self.column] - self.at)

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)
"""


@pytest.fixture
def project(here, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    shutil.copytree(ROOT / "conf", here / "conf")
    customers(120).to_csv("t.csv", index=False)
    yield here
    for name in ("own_cut", "own_direction"):
        sys.modules.pop(name, None)


def family(project, name, path, rest=""):
    text = f"name: {name}\nestimator: {{classification: {path}}}\n{rest}"
    (project / f"conf/model/{name}.yaml").write_text(text)


def test_list_parameters_convergence_and_drawing(cli, project):
    sizes = "hidden_layer_sizes: [[2], [3, 3], [4]]\nmax_iter: 5\n"
    family(project, "mlp", "sklearn.neural_network.MLPClassifier", sizes)
    family(project, "bayes", "sklearn.naive_bayes.GaussianNB")
    cli("compare", *QUICK, "model=mlp,bayes")
    status = board("results").groupby("model").status.unique()
    assert (list(status["mlp"]), list(status["bayes"])) == (["not converged"], ["ok"])
    assert (project / "results/figures/boundary_bayes.png").is_file()
    assert foldwise.load("results", "mlp").predict("t.csv").shape == (120,)


def test_a_module_in_the_projects_root_with_a_required_argument(cli, project, undrawn):
    (project / "own_cut.py").write_text(SOURCE)
    (project / "own_direction.py").write_text("SIGN = -1\n")
    family(project, "cut", "own_cut.Cut")
    assert "needs a value for column" in cli("compare", *QUICK, "model=cut", code=2).err
    result = foldwise.compare(
        "t.csv", "Churn", out="results", overrides=["model=cut,dummy", "model.column=0"]
    )
    assert result.metrics["cv"]["roc_auc"] > 0.8
    assert (result.predict("t.csv") == customers(120).Churn).mean() > 0.7
    assert "own_cut.Cut" in cli("predict", "results", "t.csv", code=2).err
    cli("predict", "results", "t.csv", "--trust", "own_cut.Cut")

    (project / "own_direction.py").write_text("SIGN = +1\n")
    del sys.modules["own_direction"]
    assert (
        "code has changed"
        in cli("predict", "results", "t.csv", "--trust", "own_cut.Cut", code=2).err
    )
    again = foldwise.compare(
        "t.csv", "Churn", out="results", overrides=["model=cut,dummy", "model.column=0"]
    )
    assert again.leaderboard.set_index("model").cv_mean["cut"] == pytest.approx(
        1 - result.metrics["cv"]["roc_auc"]
    )
