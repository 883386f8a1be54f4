"""Real DVC and git, in a copy of this repository and in a project made by init."""

import shutil

import pandas as pd
import pytest
from support import ROOT, board, customers, metrics, runs, shell

import foldwise


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def ran(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "clone"
    for name in shell("git", "ls-files", cwd=ROOT).splitlines():
        if not name.startswith(("tests/", "docs/")) and (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, folder / name)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        shell("git", *command, cwd=folder)
    return folder


def test_repro_does_only_what_an_edit_calls_for(clone):
    edit(clone / "conf/config.yaml", "model: all", "model: knn")
    assert ran(shell("dvc", "repro", cwd=clone)) == [
        "configure",
        "prepare",
        "train",
        "evaluate",
        "plot",
    ]
    assert list(board(clone / "results").model) == ["knn"]
    assert ran(shell("dvc", "repro", cwd=clone)) == []

    edit(clone / "conf/config.yaml", "dpi: 110", "dpi: 40")
    assert ran(shell("dvc", "repro", cwd=clone)) == ["configure", "plot"]
    assert len(runs(clone)) == 1

    shell("foldwise", "run", "out=direct", "tracking=off", "engine.cache=false", cwd=clone)
    pd.testing.assert_frame_equal(board(clone / "results"), board(clone / "direct"))
    assert metrics(clone / "results") == metrics(clone / "direct")

    edit(clone / "conf/model/knn.yaml", "n_neighbors: 5", "n_neighbors: 9")
    assert "older than conf/" in shell("foldwise", "stage", "train", cwd=clone, code=2)


def test_a_project_with_awkward_names_is_restored_in_another_clone(tmp_path):
    target, project, other = "${oc.env:HOME} 流失, (%)", tmp_path / "my 项目", tmp_path / "other"
    frame = customers().rename(columns={"Churn": target})
    frame.to_csv(tmp_path / "my 表.csv", index=False)
    shell(
        "foldwise", "init", project, "my 表.csv", "--target", target, "figures.dpi=40", cwd=tmp_path
    )
    assert shell("git", "status", "--porcelain", cwd=project) == ""
    edit(project / "conf/config.yaml", "model: all", "model: logistic")
    edit(project / "conf/config.yaml", "tracking: mlflow", "tracking: 'off'")
    shell("dvc", "repro", cwd=project)
    shell("dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf", cwd=project)
    shell("dvc", "push", cwd=project)
    shell("git", "add", ".", cwd=project)
    shell("git", "commit", "-qm", "Results", cwd=project)

    shell("git", "clone", "-q", project, other, cwd=tmp_path)
    shell("dvc", "pull", cwd=other)
    restored = foldwise.Comparison(other / "results")
    assert restored.model.schema.target == target
    assert list(restored.predict(frame)) == list(foldwise.load(project / "results").predict(frame))
    assert "train" not in ran(shell("dvc", "repro", cwd=other))
