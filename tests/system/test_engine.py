"""The engine's deadline, and a Dask cluster that loses the table."""

import sys
import threading
import time

import psutil
from distributed import get_client
from support import wait_for

from foldwise.core.project import allow_local_imports
from foldwise.execution.engine import open_engine
from foldwise.execution.options import EngineOptions


def test_a_deadline_leaves_running_tasks_behind_and_starts_no_more():
    release, started = threading.Event(), []

    def stuck(shared):
        started.append(shared)
        assert release.wait(60)

    tasks = [("quick", len), *[("stuck", stuck)] * 5]
    with open_engine(EngineOptions(jobs=1), "abc") as engine:
        assert list(engine.run(tasks, time.monotonic() + 1)) == [("quick", 3)]
        assert list(engine.run([("later", len)], float("inf"))) == [("later", 3)]
        assert list(engine.run(tasks, time.monotonic())) == []
    release.set()
    time.sleep(0.05)
    assert started == ["abc"]


def test_local_workers_import_the_project_and_outlive_the_only_copy(here, monkeypatch):
    (here / "own_work.py").write_text(
        "import os\ndef work(shared):\n    return sum(shared), os.getpid()\n"
    )
    monkeypatch.setattr(sys, "path", list(sys.path))
    allow_local_imports()
    from own_work import work

    with open_engine(EngineOptions(name="dask", jobs=1), [1, 2, 3]) as engine:
        [(_, (total, holder))] = engine.run([(0, work)])
        psutil.Process(holder).kill()
        wait_for(lambda: not any(get_client().who_has().values()))
        [(_, (again, successor))] = engine.run([(0, work)])
    assert total == again == 6
    assert successor != holder
