"""Real MLflow: its store, its server and its model server."""

import json
import shutil
import sqlite3
import sys
import urllib.request
from contextlib import closing
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import ROOT, board, customers, free_port, query, runs, serving, shell, start

import foldwise
from foldwise.api import serving as served_by_mlflow
from foldwise.core.libraries import Library, with_requirements
from foldwise.tracking.tracker import FlatRun, Tracker

SMALL = ("figures.dpi=40", "validation.assessment=test", "validation.repeats=1")
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))
OWN_MODEL = """
from sklearn.linear_model import LogisticRegression

class Own(LogisticRegression):
    def decision_function(self, X):
        from own_parts.sign import SIGN
        return SIGN * super().decision_function(X)
"""
LOAD = """
import sys, mlflow, pandas as pd
model = mlflow.pyfunc.load_model(sys.argv[1])
labels = model.predict(pd.read_csv(sys.argv[2])).prediction.tolist()
print(model.metadata.get_output_schema().input_types()[0].name, labels, sep="\\n")
"""
COMPARE = """
import foldwise
assert "own_model" not in sys.modules and "mlartifacts" not in foldwise.__file__
quick = ["model=knn", "figures.dpi=30", "validation.assessment=test", "validation.repeats=1"]
print(foldwise.compare("t.csv", "Churn", overrides=quick, verbose=False).metrics["winner"])
"""


def only_requirements(model, folder):
    """Link into a folder the libraries that a logged model asks for, and no Foldwise."""
    names = [line.split("==")[0] for line in (model / "requirements.txt").read_text().split()]
    folder.mkdir()
    for library in with_requirements([Library("", "", "", tuple(names))]):
        if library.name:
            found = distribution(library.name)
            for top in {
                line.split(",")[0].split("/")[0] for line in found.read_text("RECORD").split()
            }:
                if top != ".." and not (folder / top).is_symlink():
                    (folder / top).symlink_to(found.locate_file(top))
    return folder


def fetch(port, path, body=None):
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/{path}",
        body and json.dumps(body).encode(),
        {"Content-Type": "application/json"},
    )
    with LOOPBACK.open(request, timeout=60) as response:
        return response.read()


def local(uri):
    return Path(url2pathname(urlparse(uri).path))


def test_a_search_is_logged_served_moved_and_logged_again(tmp_path):
    first, home = tmp_path / "first", tmp_path / "moved 50% 项目"
    first.mkdir()
    table = customers()
    table.assign(Churn=(table.Churn == "Yes") * 7).to_csv(first / "t.csv", index=False)
    command = ("foldwise", "compare", "t.csv", "--target", "Churn", "model.only=[dummy,logistic]")
    shell(*command, *SMALL, cwd=first)
    first.rename(home)
    model = shell("foldwise", "track", "--model-uri", cwd=home).strip()
    assert len(runs(home)) == 2
    assert not first.exists()

    winner = runs(home).set_index("name").loc[board(home / "results").name[0]]
    files = {path.name for path in local(winner.artifacts).iterdir()}
    assert {"boundary.png", "validation.png", "grid.json", "report.html"} <= files
    with (
        Image.open(local(winner.artifacts) / "side_by_side.png") as both,
        Image.open(local(winner.artifacts) / "boundary.png") as one,
    ):
        assert both.size == (2 * one.width, one.height)
        assert both.crop((one.width, 0, *both.size)).tobytes() == one.convert("RGB").tobytes()
    steps = query(
        home / "mlflow.db", "SELECT DISTINCT step FROM metrics WHERE key = 'fold_roc_auc'"
    )
    assert sorted(steps) == [(0,), (1,), (2,), (3,), (4,)]
    [(best,)] = query(
        home / "mlflow.db", "SELECT max(value) FROM metrics WHERE key = 'cv_roc_auc_mean'"
    )
    assert best == board(home / "results").cv_mean[0]
    assert not query(home / "mlflow.db", "SELECT * FROM metrics WHERE key = 'cv_roc_auc'")
    [(name, score)] = query(
        home / "mlflow.db",
        "SELECT name, metric_value FROM logged_models JOIN logged_model_metrics USING (model_id) "
        "WHERE metric_name = 'cv_roc_auc_mean'",
    )
    assert (name, score) == (winner.name.replace(".", "_"), best)

    rows, port = customers(20, seed=5).astype(object), free_port()
    rows.loc[0, "plan"], rows.loc[1, "tenure"], rows.loc[2, "tenure"] = "unheard of", None, " "
    serve = ("mlflow", "models", "serve", "-m", model, "-p", port, "--env-manager", "local")
    with serving(*serve, port=port, cwd=home):
        body = {"dataframe_records": json.loads(rows.to_json(orient="records"))}
        served = json.loads(fetch(port, "invocations", body))["predictions"]
    with pytest.warns(UserWarning, match="unlike the training rows"):
        expected = foldwise.load(home / "results").table(rows)
    assert "plan" in served[0]["warning"]
    assert "'warning'" in (local(model) / "MLmodel").read_text().replace('"', "'")
    assert [row["prediction"] for row in served] == list(expected.prediction)
    assert {row["prediction"] for row in served} == {0, 7}
    np.testing.assert_allclose([row["p_7"] for row in served], expected.p_7)


def test_a_users_own_winner_is_logged_again_after_losses_and_loads_anywhere(here, monkeypatch):
    table = customers()
    table.assign(Churn=table.Churn == "Yes").to_csv("t.csv", index=False)
    shutil.copytree(ROOT / "conf", "conf")
    Path("conf/model/own.yaml").write_text("name: own\nestimator: {classification: own_model.Own}")
    Path("own_model.py").write_text(OWN_MODEL)
    Path("own_parts").mkdir()
    Path("own_parts/sign.py").write_text("SIGN = 1\n")
    monkeypatch.syspath_prepend(here)
    own = foldwise.compare("t.csv", "Churn", out="results", overrides=["model=own", *SMALL])
    expected = foldwise.load("results", trusted=["own_model.Own"]).predict("t.csv").tolist()
    for name in ("own_model", "own_parts", "own_parts.sign"):
        del sys.modules[name]

    database = here / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{database}?timeout=30")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "ours")
    with Tracker(here) as tracker:
        first = tracker.log(own.folder, None)
        assert "“ours”" in first.message, first.message
        assert tracker.log(own.folder, None) == first
        assert [path.name for path in here.glob("mlflow.db*")] == ["mlflow.db"]

        shutil.rmtree("mlartifacts")
        assert (local(tracker.log(own.folder, None).model) / "MLmodel").is_file()
        assert len(runs(here)) == len(list(here.glob("mlartifacts/*/artifacts/boundary.png"))) == 1

        with closing(sqlite3.connect(database)) as connection, connection:
            connection.execute("UPDATE experiments SET lifecycle_stage = 'deleted'")
        logged = tracker.log(own.folder, None)
        assert "“ours (2)”. “ours” was deleted" in logged.message
        active = "SELECT name FROM experiments WHERE lifecycle_stage = 'active'"
        assert query(database, active) == [("ours (2)",)]

        flat = FlatRun("k'", "March", {"a": "b"}, {"drift (%)": 0.5, "no": np.nan}, [], ["t.csv"])
        assert all(tracker.log_run(flat, "study", "scores").succeeded for _ in range(2))
    [march] = runs(here).query("name == 'March' and status == 'FINISHED'").artifacts
    assert (local(march) / "t.csv").is_file()
    assert query(database, "SELECT value FROM metrics WHERE key LIKE 'drift%'") == [(0.5,)]

    Path("own_parts/sign.py").write_text("SIGN = -1\n")
    model = local(logged.model)
    libraries = str(only_requirements(model, here / "libraries"))
    bare = (sys.executable, "-S", "-P", "-c", LOAD, model, "t.csv")
    assert shell(*bare, cwd=here, PYTHONPATH=libraries).endswith(f"boolean\n{expected}\n")
    said = shell(sys.executable, "-c", LOAD + COMPARE, model, "t.csv", cwd=here)
    assert said.endswith(f"{expected}\nknn\n")


def test_a_model_that_the_first_release_logged_is_served(tmp_path, monkeypatch):
    stored = ROOT / "tests/fixtures/format-1/classification"
    shutil.copytree(stored, tmp_path / "data/results")
    monkeypatch.syspath_prepend(tmp_path / "code")
    model = served_by_mlflow._load_pyfunc(str(tmp_path / "data/results"))
    assert str(tmp_path / "code") not in sys.path
    served = model.predict(pd.read_csv(f"{stored}-rows.csv"))
    assert list(served.prediction) == list(foldwise.load(stored).predict(f"{stored}-rows.csv"))


def test_an_unreachable_server_loses_nothing_and_gets_rows_only_if_asked(here, monkeypatch):
    port, server = free_port(), here / "server"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    customers().to_csv("t.csv", index=False)
    said = shell("foldwise", "compare", "t.csv", "--target", "Churn", "model=knn", *SMALL, cwd=here)
    assert "foldwise track results" in said
    assert len(board(here / "results")) == 1

    def sent():
        return {path.name for path in server.rglob("*")}

    with_rows = {"boundary.png", "report.html", "MLmodel"}
    server.mkdir()
    command = ("mlflow", "server", "--backend-store-uri", "sqlite:///mlflow.db", "--workers", 1)
    # Nobody reads the server's output, so a line for each upload would fill the pipe.
    command += ("--uvicorn-opts", "--log-level warning")
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    quiet["MLFLOW_TRACKING_URI"] = None
    with serving(*command, "--host", "127.0.0.1", "--port", port, port=port, cwd=server, **quiet):
        said = shell("foldwise", "track", "--model-uri", cwd=here, code=2)
        assert "holds training rows" in said
        assert "tracking.send_rows=true" in said
        assert "roc.png" in sent()
        assert not with_rows & sent()

        config = Path(shutil.copytree(ROOT / "conf", "conf"), "config.yaml")
        config.write_text(config.read_text().replace("send_rows: false", "send_rows: true"))
        assert "as 1 run" in shell("foldwise", "track", cwd=here)
    assert list(runs(server).status) == ["FINISHED"]
    assert with_rows <= sent()
    assert not (here / "mlflow.db").exists()


def test_four_commands_start_together_and_the_ui_shows_their_runs(tmp_path):
    jobs = [("a", 1), ("b", 3), ("same", 5), ("same", 7)]
    started = [
        start(
            "foldwise",
            "run",
            "model=knn",
            f"model.n_neighbors={k}",
            f"out={out}",
            *SMALL,
            cwd=tmp_path,
        )
        for out, k in jobs
    ]
    for process in started:
        with process:
            output = process.communicate(timeout=300)[0]
        assert process.returncode == 0, output
    assert list(runs(tmp_path).status) == ["FINISHED"] * 4
    shared = foldwise.Comparison(tmp_path / "same")
    k = json.loads(shared.leaderboard.params[0])["n_neighbors"]
    assert shared.model.estimator.n_neighbors == k
    assert len(list(tmp_path.glob("same/figures/boundary*"))) == 1

    port = free_port()
    with serving("foldwise", "ui", "--port", port, port=port, cwd=tmp_path) as ui:
        link = next(line for line in ui.stdout if line.startswith("iris: "))
        assert "/#/experiments/1/runs?workflowType=machine_learning&viewStateShareKey=" in link
        key = "mlflow.sharedViewState." + link.strip().rpartition("=")[2]
        [(view,)] = query(
            tmp_path / "mlflow.db", "SELECT value FROM experiment_tags WHERE key = ?", key
        )
        columns = {"metrics.`cv_balanced_accuracy_mean`", "tags.`role`"}
        assert columns <= set(json.loads(view)["selectedColumns"])
        [(run,)] = query(tmp_path / "mlflow.db", "SELECT run_uuid FROM runs LIMIT 1")
        assert fetch(port, f"get-artifact?path=boundary.png&run_uuid={run}").startswith(b"\x89PNG")
