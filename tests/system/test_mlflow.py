"""Real MLflow: its store, its server and its model server."""

import json
import shutil
import urllib.request
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
from support import board, customers, free_port, query, runs, serving, shell, start

import foldwise

SMALL = ("figures.dpi=40", "validation.assessment=test", "validation.repeats=1")
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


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
    customers().to_csv(first / "t.csv", index=False)
    command = ("foldwise", "compare", "t.csv", "--target", "Churn", "model.only=[dummy,logistic]")
    shell(*command, *SMALL, cwd=first)
    first.rename(home)
    model = shell("foldwise", "track", "--model-uri", cwd=home).strip()
    assert len(runs(home)) == 2
    assert not first.exists()

    winner = runs(home).set_index("name").loc[board(home / "results").name[0]]
    files = {path.name for path in local(winner.artifacts).iterdir()}
    assert {"boundary.png", "validation.png", "grid.json", "report.html"} <= files
    steps = query(home / "mlflow.db", "SELECT DISTINCT step FROM metrics WHERE key = 'cv_roc_auc'")
    assert sorted(steps) == [(0,), (1,), (2,), (3,), (4,)]
    [(best,)] = query(
        home / "mlflow.db", "SELECT max(value) FROM metrics WHERE key = 'cv_roc_auc_mean'"
    )
    assert best == board(home / "results").cv_mean[0]

    rows, port = customers(20, seed=5).astype(object), free_port()
    rows.loc[0, "plan"], rows.loc[1, "tenure"], rows.loc[2, "tenure"] = "unheard of", None, " "
    serve = ("mlflow", "models", "serve", "-m", model, "-p", port, "--env-manager", "local")
    with serving(*serve, port=port, cwd=home):
        body = {"dataframe_records": json.loads(rows.to_json(orient="records"))}
        served = json.loads(fetch(port, "invocations", body))["predictions"]
    expected = foldwise.load(home / "results").table(rows)
    assert [row["prediction"] for row in served] == list(expected.prediction)
    np.testing.assert_allclose([row["p_Yes"] for row in served], expected.p_Yes)

    (home / "mlflow.db").unlink()
    shutil.rmtree(home / "mlartifacts")
    shell("foldwise", "track", cwd=home)
    assert len(runs(home)) == len(list(home.glob("mlartifacts/*/artifacts/boundary.png"))) == 2


def test_an_unreachable_server_loses_nothing_and_is_filled_later(tmp_path):
    port, server = free_port(), tmp_path / "server"
    remote = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1"}
    said = shell("foldwise", "run", "model=knn", *SMALL, cwd=tmp_path, **remote)
    assert "foldwise track results" in said
    assert len(board(tmp_path / "results")) == 1

    server.mkdir()
    command = ("mlflow", "server", "--backend-store-uri", "sqlite:///mlflow.db", "--workers", 1)
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    with serving(*command, "--host", "127.0.0.1", "--port", port, port=port, cwd=server, **quiet):
        assert "as 1 run" in shell("foldwise", "track", "results", cwd=tmp_path, **remote)
    assert list(runs(server).status) == ["FINISHED"]
    assert list(server.rglob("boundary.png"))
    assert not (tmp_path / "mlflow.db").exists()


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
        assert link.strip().endswith("/#/experiments/1/runs?workflowType=machine_learning")
        [(run,)] = query(tmp_path / "mlflow.db", "SELECT run_uuid FROM runs LIMIT 1")
        assert fetch(port, f"get-artifact?path=boundary.png&run_uuid={run}").startswith(b"\x89PNG")
