"""Real processes that are stopped, starved of disk or cut off from the network."""

import os
import signal
import sys

import pandas as pd
import psutil
import pytest
from support import ROOT, board, metrics, runs, shell, start, wait_for

import foldwise

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
SMALL = ("model=knn", "figures.dpi=40", "validation.assessment=test")
SWEEP = ("foldwise", "run", "-m", "model.n_neighbors=range(1,16)", *SMALL)


def stop(folder, when, number, whole_group=False):
    with start(*SWEEP, cwd=folder) as process:
        wait_for(lambda: when() or process.poll() is not None)
        children = psutil.Process(process.pid).children(recursive=True)
        (os.killpg if whole_group else os.kill)(process.pid, number)
        output = process.communicate(timeout=60)[0]
    wait_for(lambda: not any(map(is_alive, children)), seconds=10)
    assert process.returncode in (128 + number, -number), output
    assert "Traceback" not in output


def is_logging(folder):
    return (folder / "mlflow.db").exists() and len(runs(folder)) > 2


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_signals_lose_nothing_and_running_again_finishes(tmp_path):
    shell(*SWEEP, "tracking=off", "engine.cache=false", "out=undisturbed", cwd=tmp_path)
    shell("foldwise", "run", *SMALL, "tracking=off", "engine.cache=false", cwd=tmp_path)
    out, draft = tmp_path / "results", tmp_path / "results/.foldwise/draft"
    earlier = metrics(out)
    for when, number, whole_group in (
        ((draft / "prepared").exists, signal.SIGINT, True),
        ((draft / "trained").exists, signal.SIGTERM, False),
        ((draft / "figures").exists, signal.SIGKILL, False),
    ):
        stop(tmp_path, when, number, whole_group)
        assert foldwise.Comparison(out).metrics == metrics(out) == earlier

    (tmp_path / "mlflow.db").unlink(missing_ok=True)
    stop(tmp_path, lambda: is_logging(tmp_path), signal.SIGKILL, whole_group=True)
    shell(*SWEEP, cwd=tmp_path)
    pd.testing.assert_frame_equal(board(out), board(tmp_path / "undisturbed"))
    found = runs(tmp_path)
    assert list(found.status) == ["FINISHED"] * 15
    assert found.name.is_unique


def test_a_write_that_fails_leaves_the_earlier_results(tmp_path):
    command = ("run", *SMALL, "tracking=off", "engine.cache=false")
    shell("foldwise", *command, cwd=tmp_path)
    earlier = metrics(tmp_path / "results")
    # A limit on file size fails a write as a full disk does, and needs no privileges.
    limited = (
        "import resource, foldwise.cli as cli;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)); cli.main()"
    )
    said = shell(
        sys.executable, "-Bc", limited, *command, "model.n_neighbors=1", cwd=tmp_path, code=2
    )
    assert "free space" in said
    assert "Traceback" not in said
    assert foldwise.Comparison(tmp_path / "results").metrics == earlier


def test_a_whole_default_run_opens_no_connection(tmp_path):
    """Each of the run's Python processes refuses sockets from within, and records any attempt."""
    (tmp_path / "guard").mkdir()
    (tmp_path / "guard/sitecustomize.py").write_text(
        "import pathlib, sys\n"
        "log = pathlib.Path(__file__).with_name('log').open('a', buffering=1)\n"
        "log.write('guarded\\n')\n"
        "def refuse(event, arguments):\n"
        "    if event in ('socket.connect', 'socket.sendto', 'socket.getaddrinfo',\n"
        "                 'socket.gethostbyname'):\n"
        "        log.write(f'{event} {arguments}\\n')\n"
        "        raise OSError('sockets are refused')\n"
        "sys.addaudithook(refuse)\n"
    )
    # With these unset, MLflow would call home unless Foldwise stops it.
    defaults = dict.fromkeys(("MLFLOW_DISABLE_TELEMETRY", "CI", "PYTEST_CURRENT_TEST"))
    shell("foldwise", "run", cwd=tmp_path, PYTHONPATH=str(tmp_path / "guard"), **defaults)
    lines = (tmp_path / "guard/log").read_text().splitlines()
    assert set(lines) == {"guarded"}
    assert len(lines) >= 2
    # The command imports skops in its own way, so load the most intricate model through it.
    flowers = ROOT / "data/iris.csv"
    said = shell("foldwise", "predict", "results", flowers, "--model", "boosting", cwd=tmp_path)
    assert said.count("\nsetosa,") == 50
    assert len(runs(tmp_path)) == board(tmp_path / "results").model.nunique() >= 10
