import shutil

import pytest
from support import ROOT, board

from foldwise.config.params import is_stale, read_params, write_params
from foldwise.config.studies import load_studies
from foldwise.workflow.fitting import Fitter


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("modle=svm", "Did you mean 'model'"),
        ("model=svn", "Did you mean 'svm'"),
        ("experiment=cosin", "Did you mean 'cosine'"),
        ("validation.fold=3", "Did you mean 'folds'"),
        ("validation.folds=1", "validation.folds=1 is not allowed"),
        ("validation.test_size=2", "less than 1"),
        ("model=knn model.n_neighbours=3", "Did you mean 'n_neighbors'"),
        ("model=knn model.n_neighbors=0", "impossible value"),
        ("model=knn model.preprocess.scales=true", "Did you mean 'scale'"),
        ("model=svm model.kernel=gauss", "impossible value"),
        ("model=svm model.C=[]", "No candidate"),
        ("model=poisson", "the task is classification"),
        ("model.only=[svn]", "Did you mean 'svm'"),
        ("-m model=id3,c45 model.criterion=gini,entropy", "not a parameter of the selected"),
        ("-m model=svm model.C=1,-1", "impossible value"),
        ("-m seed=range(0,1000000000)", "10,000 jobs"),
        ("model=knn model.n_neighbors=1,3", "multirun"),
        ("metric=auc", "Did you mean 'roc_auc'"),
        ("metric=rmse", "does not suit"),
        ("data.target=价格(万元)", "quote"),
        ("data=file", "data.path"),
        ("data=file data.path=nowhere.csv data.target=y", "nowhere.csv"),
        ("selection.slice=[petal]", "Did you mean"),
    ],
)
def test_a_mistake_is_refused_before_any_fitting(cli, monkeypatch, here, words, message):
    fits = []
    monkeypatch.setattr(Fitter, "fit_group", lambda *arguments, **more: fits.append(1))
    printed = cli("run", *words.split(), "tracking=off", code=2)
    assert message in printed.err
    assert "Error executing" not in printed.err
    assert not fits
    assert not (here / "results/leaderboard.csv").exists()


def test_the_committed_params_are_what_conf_composes(tmp_path):
    shutil.copytree(ROOT / "conf", tmp_path / "conf")
    write_params(tmp_path)
    assert not is_stale(ROOT), "conf/ changed: run dvc repro configure, and commit params.yaml"
    assert read_params(tmp_path).keys() == read_params(ROOT).keys()


def test_flags_are_plain_text(here):
    name = "${oc.env:HOME}, 价格 (万元)"
    [settings] = load_studies(["data=file"], {"target": name, "drop": [name]}).values()
    assert (settings.data.target, settings.data.drop) == (name, [name])


def test_jobs_with_different_data_or_folds_are_separate_studies(cli, undrawn):
    cli("run", "-m", "model=knn", "model.n_neighbors=1,3", "seed=1,2", "tracking=off")
    assert list(board("results").study) == ["seed=1"] * 2 + ["seed=2"] * 2
    assert len(board("results/seed=2")) == 2
