"""On a small table the command fits and draws in processes, which must change nothing."""

import sys

import pandas as pd
import pytest
from support import board, customers, shell, start, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
COMPARE = ("foldwise", "compare", "t.csv", "--target", "Churn", "tracking=off", "engine.jobs=2")
ODD = """
import os, time
from sklearn.naive_bayes import GaussianNB

class Odd(GaussianNB):
    def fit(self, X, y):
        open(f"{os.getpid()}.pid", "w").close()
        %s
"""
WITH_ODD = (
    "model.only=[dummy,logistic,cart,odd]",
    "+model.families.odd={name:odd,estimator:{classification:odd.Odd}}",
)


@pytest.fixture(autouse=True)
def table(tmp_path):
    customers(120).to_csv(tmp_path / "t.csv", index=False)


def test_processes_and_threads_give_the_same_scores_and_pictures(tmp_path):
    few = "model.only=[dummy,logistic,cart,knn,blend]"
    for engine in ("auto", "threads"):
        shell(
            *COMPARE, few, f"engine={engine}", "engine.cache=false", "--out", engine, cwd=tmp_path
        )
    pd.testing.assert_frame_equal(board(tmp_path / "auto"), board(tmp_path / "threads"))
    forked, threaded = (
        {file.name: file.read_bytes() for file in (tmp_path / name / "figures").iterdir()}
        for name in ("auto", "threads")
    )
    assert forked == threaded


def test_a_crash_in_a_worker_is_a_clear_error(tmp_path):
    (tmp_path / "odd.py").write_text(ODD % "os._exit(1)")
    assert "A worker process ended" in shell(*COMPARE, *WITH_ODD, cwd=tmp_path, code=2)


def test_busy_workers_end_with_a_killed_command(tmp_path):
    (tmp_path / "odd.py").write_text(ODD % "time.sleep(600)")
    with start(*COMPARE, *WITH_ODD, cwd=tmp_path) as command:
        wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        command.kill()
        command.communicate(timeout=30)  # The workers hold its output open while they live.
    assert not (tmp_path / f"{command.pid}.pid").exists()
