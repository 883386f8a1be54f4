"""The same plan on a real Dask scheduler, and through another Hydra launcher."""

from contextlib import ExitStack

import pandas as pd
from distributed import Client
from support import board, customers, end, free_port, query, serving, shell, start, wait_for

QUIET = ("tracking=off", "figures.dpi=30")


def test_dask_gives_the_local_leaderboard_even_when_a_worker_is_killed(tmp_path):
    customers(300).to_csv(tmp_path / "t.csv", index=False)
    command = ("foldwise", "compare", "t.csv", "--target", "Churn", *QUIET)
    command += ("model.only=[logistic,knn,cart,svm]", "validation.repeats=1")
    shell(*command, "--out", "local", "engine.cache=false", cwd=tmp_path)

    port, loopback = free_port(), ("--host", "127.0.0.1", "--no-dashboard")
    address, scores = f"tcp://127.0.0.1:{port}", tmp_path / ".foldwise/scores.db"
    hidden = ("--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        scheduler = ("dask", "scheduler", "--port", port, *loopback, *hidden)
        stack.enter_context(serving(*scheduler, port=port, cwd=tmp_path))
        workers = []
        for _ in range(2):
            worker = ("dask", "worker", address, "--nthreads", 1, "--no-nanny", *loopback, *hidden)
            workers.append(stack.enter_context(start(*worker, cwd=tmp_path)))
            stack.callback(end, workers[-1])
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        with start(*command, "engine=dask", f"engine.address={address}", cwd=tmp_path) as run:
            stack.callback(end, run)
            wait_for(
                lambda: (
                    run.poll() is not None or (scores.exists() and scores.stat().st_size > 20_000)
                )
            )
            scored = query(scores, "SELECT count(*) FROM folds")
            end(workers[0])
            output = run.communicate(timeout=200)[0]
    assert run.returncode == 0, output
    assert scored < query(scores, "SELECT count(*) FROM folds")
    pd.testing.assert_frame_equal(board(tmp_path / "results"), board(tmp_path / "local"))


def test_another_launcher_ends_with_the_same_one_leaderboard(tmp_path):
    sweep = ("foldwise", "run", "-m", "model=knn,logistic", "model.n_neighbors=1,7", *QUIET)
    shell(*sweep, "out=own", "engine.cache=false", cwd=tmp_path)
    shell(*sweep, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", cwd=tmp_path)
    assert len(board(tmp_path / "results")) == 3
    pd.testing.assert_frame_equal(board(tmp_path / "results"), board(tmp_path / "own"))


def test_it_is_a_real_hydra_application(tmp_path):
    assert "model: additive, all, blend, boosting" in shell(
        "foldwise", "run", "--help", cwd=tmp_path
    )
    assert "C: 10" in shell(
        "foldwise", "run", "model=svm", "model.C=10", "--cfg", "job", cwd=tmp_path
    )
    assert not list(tmp_path.iterdir())
