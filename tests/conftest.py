import os
from pathlib import Path

import pytest
from hypothesis import settings

# The tests run side by side, and threads that wait for each other's cores crawl.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["DVC_NO_ANALYTICS"] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's data files, which the project may not ship."""
    folder = ROOT / os.environ.get("FOLDWISE_REFERENCE_DATA", "../shared/reference")
    if not folder.is_dir():
        pytest.skip("no reference data: set FOLDWISE_REFERENCE_DATA to its folder")
    return folder.resolve()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder, outside any project."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(here, capfd, monkeypatch):
    """Run a command in this process, check its exit code, and give what it printed."""
    from foldwise.cli import run

    monkeypatch.setattr("sys.argv", ["foldwise"])
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")

    def command(*words, code=0):
        capfd.readouterr()
        actual = run([str(word) for word in words])
        printed = capfd.readouterr()
        assert actual == code, printed.err
        return printed

    return command


@pytest.fixture
def undrawn(monkeypatch):
    """Skip the pictures, in tests that are about the numbers."""
    monkeypatch.setattr("foldwise.stages.plot.draw_all", lambda *arguments: [])
