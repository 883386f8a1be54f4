"""Real DVC and git: in a copy of this repository, in a new project, and in an old one."""

import shutil
import tarfile

import pandas as pd
import pytest
from support import ROOT, board, customers, metrics, runs, shell

import foldwise
from foldwise.config import stage_code
from foldwise.config.params import read_params
from foldwise.config.stage_code import STAGES
from foldwise.store.studies import read_training

# Makes each stage's processes list the modules that they really imported.
WITNESS = """
import atexit, os, sys
def tell():
    if "stage" in sys.argv:
        with open(os.path.join(os.path.dirname(__file__), sys.argv[-1]), "w") as file:
            file.write(" ".join(sys.modules))
atexit.register(tell)
"""
OWN_MODEL = """
from sklearn.neighbors import KNeighborsClassifier

class Own(KNeighborsClassifier):
    def fit(self, X, y):
        from own_helper import ROWS
        return super().fit(X[:ROWS], y[:ROWS])
"""


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def add_own_model(project):
    (project / "own_model.py").write_text(OWN_MODEL)
    (project / "own_helper.py").write_text("ROWS = 1000\n")
    (project / "conf/model/own.yaml").write_text(
        "name: own\nestimator: {classification: own_model.Own}\n"
    )


def ran(output):
    """The real stages that ran: configure always does."""
    names = [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]
    return [name for name in names if name != "configure"]


def commit(folder):
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        shell("git", *command, cwd=folder)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "clone"
    for name in shell("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if not name.startswith(("tests/", "docs/")) and (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, folder / name)
    commit(folder)
    return folder


def test_repro_does_only_what_an_edit_calls_for(clone, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITNESS)
    edit(clone / "conf/config.yaml", "model: all", "model: knn")
    watched = {"PYTHONPATH": f"{ROOT / 'src'}:{tmp_path}"}
    assert ran(shell("dvc", "repro", cwd=clone, **watched)) == list(STAGES)
    assert list(board(clone / "results").model) == ["knn"]
    for stage in STAGES:
        imported = (tmp_path / stage).read_text().split()
        ours = {name for name in imported if name.partition(".")[0] == "foldwise"}
        assert ours - stage_code.stage_code(stage, read_params(clone)).files.keys() == set(), stage
    assert "benchmarks" not in shell("dvc", "status", cwd=clone)
    changed = shell("git", "status", "--porcelain", cwd=clone).split()[1::2]
    assert sorted(changed) == ["conf/config.yaml", "dvc.lock", "params.yaml"]
    assert ran(shell("dvc", "repro", cwd=clone)) == []

    edit(clone / "conf/config.yaml", "dpi: 110", "dpi: 40")
    assert ran(shell("dvc", "repro", cwd=clone)) == ["plot"]
    assert len(runs(clone)) == 1

    shell("foldwise", "run", "out=direct", "tracking=off", "engine.cache=false", cwd=clone)
    pd.testing.assert_frame_equal(board(clone / "results"), board(clone / "direct"))
    assert metrics(clone / "results") == metrics(clone / "direct")

    edit(clone / "conf/model/knn.yaml", "n_neighbors: 5", "n_neighbors: 9")
    assert "older than conf/" in shell("foldwise", "stage", "train", cwd=clone, code=2)


def test_each_stage_watches_its_source_its_templates_and_its_libraries(clone, tmp_path):
    def hashes():
        shell("foldwise", "stage", "configure", cwd=clone, PYTHONPATH=f"{clone / 'src'}:{tmp_path}")
        return {stage: (clone / ".foldwise/code" / stage).read_text() for stage in STAGES}

    def affected(path, text):
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(text)
        seen.append(hashes())
        return [stage for stage in STAGES if seen[-1][stage] != seen[-2][stage]]

    add_own_model(clone)
    edit(clone / "conf/config.yaml", "model: all", "model: own")
    seen, source = [hashes()], clone / "src/foldwise"
    assert affected(clone / "own_model.py", "\n") == ["train"]
    assert affected(next(source.glob("report/templates/*.html")), "\n") == ["plot"]
    assert "train" in affected(source / "core/prediction.py", "\n")
    assert {"prepare", "train"} <= set(affected(source / "resampling/splits.py", "\n"))
    upgraded = tmp_path / "numpy-9.0.dist-info/METADATA"
    assert affected(upgraded, "Name: numpy\nVersion: 9.0\n") == list(STAGES)


def test_a_project_with_awkward_names_and_its_own_estimator(tmp_path):
    target, project, other = "${oc.env:HOME} 流失, (%)", tmp_path / "my 项目", tmp_path / "other"
    frame = customers().rename(columns={"Churn": target})
    frame.to_csv(tmp_path / "my 表.csv", index=False)
    flags = ("--target", target, "figures.dpi=40", "model.only=[logistic]", "validation.repeats=1")
    shell("foldwise", "init", project, "my 表.csv", *flags, cwd=tmp_path)
    assert shell("git", "status", "--porcelain", cwd=project) == ""
    edit(project / "conf/config.yaml", "tracking: mlflow", "tracking: 'off'")
    shell("dvc", "repro", cwd=project)
    assert set(board(project / "results").model) == {"logistic"}
    shell("dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf", cwd=project)
    shell("dvc", "push", cwd=project)
    commit(project)

    shell("git", "clone", "-q", project, other, cwd=tmp_path)
    shell("dvc", "pull", cwd=other)
    restored = foldwise.Comparison(other / "results")
    assert restored.model.schema.target == target
    assert list(restored.predict(frame)) == list(foldwise.load(project / "results").predict(frame))
    assert ran(shell("dvc", "repro", cwd=other)) == []

    add_own_model(other)
    shell("git", "add", ".", cwd=other)
    shell("dvc", "exp", "run", "-S", "model=own", "train", cwd=other)
    before = read_training(other / "results")[0].trials[0].scores
    (other / "own_helper.py").write_text("ROWS = 30\n")
    assert ran(shell("dvc", "repro", "train", cwd=other)) == ["train"]
    assert read_training(other / "results")[0].trials[0].scores["roc_auc"] != before["roc_auc"]


def test_a_project_of_the_first_release_runs_and_is_updated(tmp_path, cli):
    with tarfile.open(ROOT / "tests/fixtures/format-1/project.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    commit(tmp_path)
    edit(tmp_path / "conf/config.yaml", "tracking: mlflow", "tracking: 'off' # mine")
    assert "foldwise init ." in shell("dvc", "repro", cwd=tmp_path)
    families = {"dummy", "logistic", "svm", "cart", "boosting"}
    assert set(board(tmp_path / "results").model) >= families
    assert len(cli("predict", "results", "data/customers.csv").out.splitlines()) == 61

    stamp = tmp_path / ".foldwise/last-run/train"
    current = stamp.read_text()
    stamp.write_text("trained by another release")
    cli("stage", "evaluate")
    assert stamp.read_text() == current

    edit(tmp_path / "dvc.yaml", "stages:\n", "stages:\n  mine: {cmd: echo mine}\n")
    assert "dvc.yaml" in cli("init", ".").out
    assert "up to date" in cli("init", ".").out
    assert "tracking: 'off' # mine" in (tmp_path / "conf/config.yaml").read_text()
    said = shell("dvc", "exp", "run", "-S", "model=knn", "prepare", "mine", cwd=tmp_path)
    assert sorted(ran(said)) == ["mine", "prepare"]
    assert "only" not in read_params(tmp_path)["model"]
    assert "foldwise init ." not in said
